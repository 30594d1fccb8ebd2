{{- if and (hasPrefix "system-" .Values.priorityClassName) (ne .Release.Namespace "kube-system") -}}
# Outside kube-system, GKE admits a pod of a system class only under a quota for that class.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: {{ include "roceguard.name" . }}
  labels: {{- include "roceguard.labels" . | nindent 4 }}
spec:
  hard: {pods: 100k}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ quote .Values.priorityClassName }}]}
{{- end }}
