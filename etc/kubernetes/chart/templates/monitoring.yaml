{{- if .Values.podMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "roceguard.name" . }}
  labels: {{ merge (include "roceguard.labels" . | fromYaml) .Values.podMonitor.labels | toJson }}
spec:
  selector:
    matchLabels: {{- include "roceguard.labels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: {{ .Values.podMonitor.interval }}
      {{- with .Values.tlsSecret }}
      scheme: https
      tlsConfig:
        serverName: roceguard
        ca: {secret: {name: {{ quote . }}, key: ca.crt}}
      {{- end }}
      relabelings:
        # The rules join the daemons and the fabric service by their job.
        - {action: replace, targetLabel: job, replacement: {{ include "roceguard.name" . }}}
        - {action: replace, targetLabel: node, sourceLabels: [__meta_kubernetes_pod_node_name]}
        # A new pod is not a new host, and in our series `pod` is a job's.
        - {action: labeldrop, regex: pod|container|endpoint}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
{{- $groups := list }}
{{- range list "recording" "alerts" | concat (ternary (list "service") list .Values.fabric.enabled) }}
{{- $groups = concat $groups ($.Files.Get (printf "files/%s.yml" .) | fromYaml).groups }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "roceguard.name" . }}
  labels: {{ merge (include "roceguard.labels" . | fromYaml) .Values.prometheusRule.labels | toJson }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "roceguard.name" . }}-dashboard
  labels: {{ merge (include "roceguard.labels" . | fromYaml) .Values.dashboard.labels | toJson }}
data:
  roceguard.json: | {{- .Files.Get "files/roceguard.json" | trim | nindent 4 }}
{{- end }}
