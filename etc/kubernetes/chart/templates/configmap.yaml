{{- $policy := deepCopy .Values.policy }}
{{- if ne (get $policy "mode" | default .Values.mode) .Values.mode }}
{{- fail "set the chart's value mode, not the policy's: the pod's rights depend on it" }}
{{- end }}
{{- if and (eq .Values.mode "enforce") (not $policy) }}
{{- range list "" "-enforce" }}
{{- $earlier := lookup "v1" "ConfigMap" $.Release.Namespace (print (include "roceguard.name" $) .) }}
{{- if dig "metadata" "annotations" "roceguard/stated-policy" "" $earlier }}
{{- fail "this would enforce the built-in profile in place of the release's policy: add --reuse-values, or ask for that with --set policy.profile=lossless" }}
{{- end }}
{{- end }}
{{- end }}
{{- if eq .Values.mode "enforce" }}{{ $_ := set $policy "mode" "enforce" }}{{ end }}
{{- if .Values.tlsSecret }}
{{- if not $policy }}
{{- fail "tlsSecret needs a policy, or the nodes would be held to the built-in profile: draft one with roceguard init" }}
{{- end }}
{{- $_ := set $policy "tls" (dict "cert_file" "/etc/roceguard-tls/tls.crt" "key_file" "/etc/roceguard-tls/tls.key" "ca_file" "/etc/roceguard-tls/ca.crt") }}
{{- end }}
{{- if and $policy .Values.tokenSecret }}{{ $_ := set $policy "token_file" "/etc/roceguard-token/token" }}{{ end }}
{{- range $key, $ignore := include "roceguard.left" . | fromJson }}
{{- $_ := set $policy $key $ignore }}
{{- range get $policy "overrides" | default list }}{{ $_ := unset . $key }}{{ end }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "roceguard.configMap" . }}
  labels: {{- include "roceguard.labels" . | nindent 4 }}
  {{- if .Values.policy }}
  annotations: {roceguard/stated-policy: "true"}
  {{- end }}
{{- /* Even {} would ask for the built-in profile. */}}
{{- with $policy }}
data:
  policy.json: | {{- toPrettyJson . | nindent 4 }}
{{- end }}
