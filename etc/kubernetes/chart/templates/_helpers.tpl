{{/* The alert rules know a job by a name that starts so. */}}
{{- define "roceguard.name" -}}
{{- ternary .Release.Name (print "roceguard-" .Release.Name) (hasPrefix "roceguard" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{/* One for each mode, or pods that only observe would follow it and all enforce at once. */}}
{{- define "roceguard.configMap" -}}
{{ include "roceguard.name" . }}{{ if eq .Values.mode "enforce" }}-enforce{{ end }}
{{- end }}

{{- define "roceguard.labels" -}}
app.kubernetes.io/name: roceguard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "roceguard.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{- define "roceguard.peers" -}}
dns+{{ include "roceguard.name" . }}.{{ .Release.Namespace }}.svc:{{ .Values.port }}
{{- end }}

{{- define "roceguard.health" -}}
httpGet: {path: /healthz, port: http, scheme: {{ if .Values.tlsSecret }}HTTPS{{ else }}HTTP{{ end }}}
{{- end }}

{{/* Whole volumes, since the kubelet renews no subPath. */}}
{{- define "roceguard.configMounts" -}}
- {name: policy, mountPath: /etc/roceguard, readOnly: true}
{{- if .Values.tokenSecret }}
- {name: token, mountPath: /etc/roceguard-token, readOnly: true}
{{- end }}
{{- if .Values.tlsSecret }}
- {name: tls, mountPath: /etc/roceguard-tls, readOnly: true}
{{- end }}
{{- end }}

{{- define "roceguard.configVolumes" -}}
- {name: policy, configMap: {name: {{ include "roceguard.configMap" . }}}}
{{- with .Values.tokenSecret }}
- {name: token, secret: {secretName: {{ quote . }}, defaultMode: 288}} # 0440
{{- end }}
{{- with .Values.tlsSecret }}
- {name: tls, secret: {secretName: {{ quote . }}, defaultMode: 288}} # 0440
{{- end }}
{{- end }}

{{/* The policy's keys that are left to an operator, as a JSON object. */}}
{{- define "roceguard.left" -}}
{{- $operators := dict
  "sriov" (dict "api" "sriovnetwork.openshift.io/v1" "keys" (list "mtu"))
  "nicConfiguration" (dict "api" "configuration.net.nvidia.com/v1alpha1" "keys" (list
    "dcbx" "dscp_map" "pfc" "pause" "ets" "buffers" "cable_length" "tos" "ecn" "cnp" "dcqcn" "recovery")) }}
{{- $left := dict }}
{{- range $name, $operator := $operators }}
{{- $choice := toString (get $.Values.leaveToOperators $name) }}
{{- if and (eq $.Values.mode "enforce") (or (eq $choice "true") (and (eq $choice "auto") ($.Capabilities.APIVersions.Has $operator.api))) }}
{{- range $operator.keys }}{{ $_ := set $left . "ignore" }}{{ end }}
{{- end }}
{{- end }}
{{- toJson $left }}
{{- end }}
