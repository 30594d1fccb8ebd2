{{- if .Values.fabric.enabled -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "roceguard.name" . }}-fabric
  labels: {{- include "roceguard.labels" . | nindent 4 }}
spec:
  replicas: 1
  selector:
    matchLabels: {{- include "roceguard.labels" . | nindent 6 }}
      app.kubernetes.io/component: fabric
  template:
    metadata:
      labels: {{- include "roceguard.labels" . | nindent 8 }}
        app.kubernetes.io/component: fabric
      # It stores nothing, so a new policy simply restarts it.
      annotations:
        checksum/policy: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum | quote }}
    spec:
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: fabric
          {{- include "roceguard.image" . | nindent 10 }}
          args:
            - fabric
            - --hosts={{ include "roceguard.peers" . }}
            - {{ printf "--serve=%s:%v" .Values.fabric.address .Values.fabric.port | quote }}
            {{- if .Values.tokenSecret }}
            - --token-file=/etc/roceguard-token/token
            {{- end }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          ports:
            - {name: http, containerPort: {{ .Values.fabric.port }}}
          readinessProbe:
            {{- include "roceguard.health" . | nindent 12 }}
            timeoutSeconds: 10
          resources: {{ toJson .Values.fabric.resources }}
          volumeMounts: {{- include "roceguard.configMounts" . | nindent 12 }}
      volumes: {{- include "roceguard.configVolumes" . | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "roceguard.name" . }}-fabric
  labels: {{- include "roceguard.labels" . | nindent 4 }}
spec:
  selector: {{- include "roceguard.labels" . | nindent 4 }}
    app.kubernetes.io/component: fabric
  ports:
    - {name: http, port: {{ .Values.fabric.port }}}
{{- end }}
