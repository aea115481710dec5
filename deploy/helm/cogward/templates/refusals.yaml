{{- /* Values that are each valid, and together unsafe. It renders nothing. */}}
{{- $v := .Values }}
{{- $name := include "cogward.name" . }}
{{- if not (regexMatch "^[a-z][a-z0-9-]{0,35}$" $name) }}
{{- fail (printf "%s cannot begin the names of Services and Jobs; use a release name of at most 28 letters, digits and dashes that starts with a letter" $name) }}
{{- end }}

{{- /* Config */}}
{{- $instead := dict "sandbox" "use sandbox.enabled; there is no waiver of the sandbox in a cluster" "sandboxes.image" "use sandbox.image" "sandboxes.kubernetes" "use the values under sandbox" "executor" "use services.executor.replicas" "policy" "put the file's text in the value policy" "drain" "use the value drain" "database_url" "use postgres.url" "nats_url" "use nats.urls" "nats_ca" "use nats.caSecret" "audit.checkpoints" "use storage.checkpoints" }}
{{- range concat (keys $instead | sortAlpha) (list "data" "listen" "secrets_dir" "migrate" "telemetry.listen") }}
{{- $path := splitList "." . }}
{{- if hasKey (eq (len $path) 1 | ternary $v.config (get $v.config (first $path) | default dict)) (last $path) }}
{{- fail (printf "the chart sets config.%s; %s" . (get $instead . | default "remove it")) }}
{{- end }}
{{- end }}
{{- with ($v.config.audit | default dict).path }}
{{- if not (hasPrefix "/audit/" (clean .)) }}
{{- fail "config.audit.path would be lost with its pod; put it below /audit/, which is the checkpoints' volume" }}
{{- end }}
{{- end }}

{{- /* Postgres and NATS */}}
{{- with $v.postgres.url }}
{{- if regexMatch "^[a-z]+://[^/@]*:[^/]*@|[?&]password=" . }}
{{- fail "postgres.url holds a password, which every service would get; put it in secrets.existing as postgres_password" }}
{{- end }}
{{- if not (or $v.postgres.allowPlaintext (regexMatch "[?&]sslmode=verify-(full|ca)(&|$)" .)) }}
{{- fail "postgres.url does not verify the server; add ?sslmode=verify-full, or set postgres.allowPlaintext" }}
{{- end }}
{{- end }}
{{- range $v.nats.urls }}
{{- if contains "@" . }}
{{- fail "nats.urls holds a login, which every service would share; each has its own in secrets.existing" }}
{{- end }}
{{- if not (or $v.nats.allowPlaintext (hasPrefix "tls://" .)) }}
{{- fail (printf "%s would carry logins and prompts in the clear; use tls://, or set nats.allowPlaintext" .) }}
{{- end }}
{{- end }}
{{- if and (or $v.postgres.url $v.nats.urls) (not $v.secrets.existing) }}
{{- fail "an external Postgres or NATS cannot know generated passwords; set secrets.existing" }}
{{- end }}
{{- if or (and $v.postgres.caSecret (not $v.postgres.url)) (and $v.nats.caSecret (not $v.nats.urls)) }}
{{- fail "the bundled Postgres and NATS have no TLS; a caSecret needs postgres.url or nats.urls" }}
{{- end }}

{{- /* Replicas */}}
{{- $pods := 0 }}
{{- range $service := include "cogward.services" . | splitList " " }}
{{- with include "cogward.service" (list $ $service) | fromYaml }}
{{- if .autoscaling.enabled }}
{{- if eq $service "executor" }}
{{- fail "executor shards hold workspaces' files and cannot autoscale; set services.executor.autoscaling.enabled to false" }}
{{- end }}
{{- if not (dig "requests" "cpu" "" .resources) }}
{{- fail (printf "autoscaling %s needs resources.requests.cpu" $service) }}
{{- end }}
{{- if gt (int .autoscaling.minReplicas) (int .autoscaling.maxReplicas) }}
{{- fail (printf "autoscaling.minReplicas of %s is above its maxReplicas" $service) }}
{{- end }}
{{- end }}
{{- if ne $service "executor" }}
{{- $pods = add $pods 2 (.autoscaling.enabled | ternary .autoscaling.maxReplicas .replicas) }}
{{- else }}
{{- $shards := dig "metadata" "annotations" "cogward/shards" "0" (lookup "apps/v1" "StatefulSet" $.Release.Namespace (printf "%s-executor" $name)) }}
{{- if lt (int .replicas) (int $shards) }}
{{- fail (printf "workspaces live on %s executor shards, and fewer would strand some; keep services.executor.replicas at %s or more" $shards $shards) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- $connections := mul $pods ($v.config.database_connections | default 8) | add 10 }}
{{- if and (not $v.postgres.url) (gt $connections (int64 $v.postgres.bundled.maxConnections)) }}
{{- fail (printf "these replicas can open %d connections during an upgrade; raise postgres.bundled.maxConnections, or use an external Postgres" $connections) }}
{{- end }}

{{- /* Sandbox */}}
{{- if and $v.sandbox.enabled (not $v.sandbox.admissionPolicy) (eq (include "cogward.sandboxNamespace" .) .Release.Namespace) }}
{{- fail "without the admission policy, the executor's Jobs could mount every service's secrets; keep sandbox.admissionPolicy, or set sandbox.namespace" }}
{{- end }}
{{- if and $v.config.terminal (not $v.sandbox.enabled) }}
{{- fail "terminals need a sandbox; set sandbox.enabled" }}
{{- end }}

{{- /* The way in */}}
{{- if and $v.ingress.enabled (not $v.ingress.host) }}
{{- fail "the gateway answers only hosts that it knows; set ingress.host" }}
{{- end }}
{{- if and $v.ingress.enabled (not (or $v.ingress.tlsSecret $v.tlsElsewhere)) }}
{{- fail "an Ingress with no TLS would carry tokens in the clear; set ingress.tlsSecret or tlsElsewhere" }}
{{- end }}
{{- if and (ne $v.service.type "ClusterIP") (not $v.tlsElsewhere) }}
{{- fail (printf "a %s Service would carry tokens in the clear; use the Ingress, or set tlsElsewhere" $v.service.type) }}
{{- end }}
{{- if and $v.maintenance.alone (not $v.maintenance.enabled) }}
{{- fail "maintenance.alone would leave nothing running; set maintenance.enabled too" }}
{{- end }}
