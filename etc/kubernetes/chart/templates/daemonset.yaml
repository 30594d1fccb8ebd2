{{- $enforcing := eq .Values.mode "enforce" }}
{{- $hasArmorField := semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "roceguard.name" . }}
  labels: {{- include "roceguard.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "roceguard.labels" . | nindent 6 }}
      app.kubernetes.io/component: daemon
  {{- if $enforcing }}
  # A first apply can bounce links.
  updateStrategy: {rollingUpdate: {maxUnavailable: 1}}
  minReadySeconds: 30
  {{- else }}
  updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}
  {{- end }}
  template:
    metadata:
      labels: {{- include "roceguard.labels" . | nindent 8 }}
        app.kubernetes.io/component: daemon
      {{- if not $hasArmorField }}
      annotations: {container.apparmor.security.beta.kubernetes.io/roceguard: unconfined}
      {{- end }}
    spec:
      nodeSelector: {{ toJson .Values.nodeSelector }}
      affinity: {{ toJson .Values.affinity }}
      tolerations: {{ toJson .Values.tolerations }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The ports are the host's.
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      # To see which pod uses a port, and whether lldpad or irqbalance runs.
      hostPID: true
      # Time to finish the port in hand.
      terminationGracePeriodSeconds: 120
      containers:
        - name: roceguard
          {{- include "roceguard.image" . | nindent 10 }}
          args:
            - daemon
            - --follow
            - --listen=:{{ .Values.port }}
            {{- if not .Values.policy.peers }}
            - --peers={{ include "roceguard.peers" . }}
            {{- end }}
            {{- if .Values.tokenSecret }}
            - --token-file=/etc/roceguard-token/token
            {{- end }}
          securityContext:
            readOnlyRootFilesystem: true
            {{- if or $enforcing .Values.privileged }}
            # Nothing less writes /sys and /proc/irq, or opens a device that no plugin gave.
            privileged: true
            {{- else }}
            privileged: false
            allowPrivilegeEscalation: false
            seccompProfile: {type: RuntimeDefault}
            # The runtimes' profiles bar configfs, and other pods' variables.
            {{- if $hasArmorField }}
            appArmorProfile: {type: Unconfined}
            {{- end }}
            seLinuxOptions: {type: spc_t}
            capabilities:
              drop: [ALL]
              add:
                - SETUID # the watcher gives up root
                - SETGID # and root's groups
                - KILL # the keeper ends the watcher
                - SYS_RESOURCE # locked memory for the probes' queues
                - IPC_LOCK # or its own limit on that would be judged as a job's
                - NET_RAW # LLDP
                - NET_ADMIN # the kernel asks for it to read modules, and who has queue pairs
                - SYS_PTRACE # the RDMA variables of a job that runs as root
            {{- end }}
          ports:
            - {name: http, containerPort: {{ .Values.port }}}
          # Not the verdict: a bad switch must neither restart pods nor hold up a rollout.
          readinessProbe:
            {{- include "roceguard.health" . | nindent 12 }}
            timeoutSeconds: 10
          # Three minutes, since a firmware read can hang for one.
          livenessProbe:
            {{- include "roceguard.health" . | nindent 12 }}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 6
          {{- $resources := deepCopy .Values.resources }}
          {{- range .Values.rdmaResources }}{{ $_ := merge $resources (dict "limits" (dict . 1)) }}{{ end }}
          resources: {{ toJson $resources }}
          volumeMounts:
            {{- include "roceguard.configMounts" . | nindent 12 }}
            - {name: run, mountPath: /run/roceguard}
            - {name: state, mountPath: /var/lib/roceguard}
            - {name: verbs, mountPath: /dev/infiniband}
            - {name: configfs, mountPath: /sys/kernel/config}
            - {name: debugfs, mountPath: /sys/kernel/debug, readOnly: {{ not $enforcing }}}
      volumes:
        {{- include "roceguard.configVolumes" . | nindent 8 }}
        # Its locks and findings are shared with commands that run on the host.
        - {name: run, hostPath: {path: /run/roceguard, type: DirectoryOrCreate}}
        # The history and the journal must outlive the pod.
        - {name: state, hostPath: {path: /var/lib/roceguard, type: DirectoryOrCreate}}
        # The host's own, where devices come back after a driver reload.
        - {name: verbs, hostPath: {path: /dev/infiniband, type: DirectoryOrCreate}}
        # rdma_cm shows its defaults only in a directory that the reader makes.
        - {name: configfs, hostPath: {path: /sys/kernel/config}}
        # Congestion control's settings.
        - {name: debugfs, hostPath: {path: /sys/kernel/debug}}
