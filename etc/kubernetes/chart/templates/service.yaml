# Its name gives every daemon's address, which is how they find each other.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "roceguard.name" . }}
  labels: {{- include "roceguard.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # A node that is in trouble must stay on the list, to be reported.
  publishNotReadyAddresses: true
  selector: {{- include "roceguard.labels" . | nindent 4 }}
    app.kubernetes.io/component: daemon
  ports:
    - {name: http, port: {{ .Values.port }}}
