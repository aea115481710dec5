{{- define "cogward.name" -}}
{{- contains "cogward" .Release.Name | ternary .Release.Name (printf "%s-cogward" .Release.Name) -}}
{{- end }}

{{/* These take (list $ COMPONENT). */}}
{{- define "cogward.selector" -}}
app.kubernetes.io/name: cogward
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "cogward.labels" -}}
{{ include "cogward.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "cogward.metadata" -}}
name: {{ include "cogward.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "cogward.labels" . | nindent 2 }}
{{- end }}

{{/* A Service's host, for a container's env. */}}
{{- define "cogward.host" -}}
{{- $name := printf "%s-%s" (include "cogward.name" (first .)) (last .) -}}
{{- (first .).Values.dns | ternary $name (printf "$(%s_SERVICE_HOST)" ($name | upper | replace "-" "_")) -}}
{{- end }}

{{/* A service's values, over the defaults. */}}
{{- define "cogward.service" -}}
{{- $values := (first .).Values -}}
{{- mergeOverwrite (deepCopy $values.defaults) (deepCopy (get $values.services (last .) | default dict)) | toYaml -}}
{{- end }}

{{- define "cogward.image" -}}
{{- regexMatch "[:@][^/]+$" (last .) | ternary (last .) (printf "%s:%s" (last .) (first .).Chart.AppVersion) -}}
{{- end }}

{{- define "cogward.services" -}}
gateway registry runner policy executor context egress
{{- end }}

{{- define "cogward.secretName" -}}
{{- .Values.secrets.existing | default (printf "%s-secrets" (include "cogward.name" .)) -}}
{{- end }}

{{- define "cogward.sandboxNamespace" -}}
{{- .Values.sandbox.namespace | default .Release.Namespace -}}
{{- end }}

{{- define "cogward.checkpointsClaim" -}}
{{- .Values.storage.checkpoints.existingClaim | default (printf "%s-checkpoints" (include "cogward.name" .)) -}}
{{- end }}

{{/* Which secrets each pod is given. */}}
{{- define "cogward.shares" -}}
gateway:
  needed: [nats_gateway, postgres_gateway, admin_token, session_key]
  optional: [oidc_client_secret]
registry: {needed: [nats_registry, postgres_registry]}
runner: {needed: [nats_runner, postgres_runner, sealing_key]}
policy:
  needed: [nats_policy, postgres_policy, audit_key]
  optional: [approvals_webhook_secret]
executor: {needed: [nats_executor]}
context: {needed: [nats_context, postgres_context]}
egress:
  needed: [nats_egress, postgres_egress]
  optional: [brave_api_key, duckduckgo_api_key, echopage_api_key, searxng_api_key]
migrate:
  needed: [postgres_gateway, postgres_registry, postgres_runner, postgres_policy, postgres_context, postgres_egress]
maintenance: {needed: [admin_token, session_key, sealing_key, audit_key]}
nats:
  needed: [nats_gateway, nats_registry, nats_runner, nats_policy, nats_executor, nats_context, nats_egress]
postgres: {needed: [postgres_password]}
{{- end }}
