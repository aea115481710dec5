{{- if not .Values.secrets.existing }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace (include "cogward.secretName" .)).data | default dict }}
{{- range include "cogward.shares" . | fromYaml }}
{{- range .needed }}
{{- if not (hasKey $data .) }}
{{- $_ := printf "%s%s" (hasSuffix "_token" . | ternary "cgw_" "") (randBytes 32 | sha256sum) | b64enc | set $data . }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "cogward.metadata" (list . "secrets") | nindent 2 }}
  annotations:
    # The volumes outlast an uninstall, and are of no use without these.
    helm.sh/resource-policy: keep
data: {{- toYaml $data | nindent 2 }}
{{- end }}
