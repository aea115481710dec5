{{/* The part of config.yaml that the chart sets. */}}
{{- define "cogward.ownConfig" -}}
{{- $executor := include "cogward.service" (list . "executor") | fromYaml -}}
data: /data
listen: 0.0.0.0:8710
secrets_dir: /secrets
migrate: false
drain: {{ .Values.drain }}
audit: {checkpoints: /audit/checkpoints.jsonl}
executor: {shards: {{ $executor.replicas }}}
telemetry: {listen: "0.0.0.0:8711"}
{{- if .Values.nats.caSecret }}
nats_ca: /etc/cogward/nats/ca.crt
{{- end }}
{{- if .Values.policy }}
policy: {path: /etc/cogward/policy.yaml}
{{- end }}
{{- with .Values.sandbox }}
sandbox: {{ .enabled | ternary "kubernetes" "auto" }}
sandboxes:
  image: {{ include "cogward.image" (list $ .image) | quote }}
  kubernetes:
    name: {{ include "cogward.name" $ }}-sandbox
    namespace: {{ include "cogward.sandboxNamespace" $ | quote }}
    {{- with .runtimeClassName }}
    runtime_class: {{ . | quote }}
    {{- end }}
    pull_policy: {{ $.Values.imagePullPolicy }}
    pull_secrets: {{ toJson $.Values.imagePullSecrets }}
    node_selector: {{ toJson .nodeSelector }}
    tolerations: {{ toJson .tolerations }}
    start_timeout: {{ .startTimeout }}
    probe_port: 8712
    allow_unenforced_network: {{ .allowUnenforcedNetwork }}
{{- end }}
{{- end }}

{{- define "cogward.config" -}}
{{- $gateway := printf "%s-gateway" (include "cogward.name" .) }}
{{- $local := printf "%s.%s" $gateway .Release.Namespace }}
{{- $config := dict "telemetry" (dict "log_format" "json") }}
{{- $hosts := list $gateway $local (printf "%s.svc" $local) (printf "%s.svc.cluster.local" $local) }}
{{- if .Values.ingress.enabled }}
{{- $_ := set $config "public_url" (printf "https://%s" .Values.ingress.host) }}
{{- $hosts = append $hosts .Values.ingress.host }}
{{- end }}
{{- $config = mergeOverwrite $config (deepCopy .Values.config) (include "cogward.ownConfig" . | fromYaml) }}
{{- set $config "allowed_hosts" (concat $hosts ($config.allowed_hosts | default list)) | toYaml }}
{{- end }}
