{{/* The restricted Pod Security profile. Takes (list $ UID). */}}
{{- define "cogward.podBasics" -}}
enableServiceLinks: {{ not (first .).Values.dns }}
{{- with (first .).Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: {{ last . }}
  runAsGroup: {{ last . }}
  fsGroup: {{ last . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* Takes (list $ IMAGE). */}}
{{- define "cogward.containerBasics" -}}
image: {{ last . | quote }}
imagePullPolicy: {{ (first .).Values.imagePullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "cogward.container" -}}
{{ include "cogward.containerBasics" (list . (include "cogward.image" (list . .Values.image))) }}
{{- end }}

{{/* For the pods that are not a service's. */}}
{{- define "cogward.placement" -}}
automountServiceAccountToken: false
nodeSelector: {{ toJson .Values.defaults.nodeSelector }}
tolerations: {{ toJson .Values.defaults.tolerations }}
{{- end }}

{{- define "cogward.claim" -}}
accessModes: [{{ .accessMode }}]
{{- with .storageClass }}
storageClassName: {{ . | quote }}
{{- end }}
resources: {requests: {storage: {{ .size }}}}
{{- end }}

{{/* The rest take (list $ COMPONENT). */}}
{{- define "cogward.secretsVolume" -}}
{{- $root := first . }}
{{- $share := get (include "cogward.shares" $root | fromYaml) (last .) -}}
- name: secrets
  projected:
    defaultMode: 288 # 0440
    sources:
      - secret:
          name: {{ include "cogward.secretName" $root }}
          items:
            {{- range $share.needed }}
            - {key: {{ . }}, path: {{ . }}}
            {{- end }}
      {{- with $share.optional }}
      - secret:
          name: {{ $root.Values.secrets.optional | default (include "cogward.secretName" $root) }}
          optional: true
          items:
            {{- range . }}
            - {key: {{ . }}, path: {{ . }}}
            {{- end }}
      {{- end }}
{{- end }}

{{- define "cogward.volumes" -}}
{{- $root := first . }}
{{- $name := last . -}}
{{ include "cogward.secretsVolume" . }}
- {name: config, configMap: {name: {{ include "cogward.name" $root }}-config}}
- {name: tmp, emptyDir: {}}
{{- if ne $name "executor" }}
- {name: data, emptyDir: {}}
{{- end }}
{{- if has $name (list "policy" "maintenance") }}
- {name: checkpoints, persistentVolumeClaim: {claimName: {{ include "cogward.checkpointsClaim" $root }}}}
{{- end }}
{{- range $server := list "postgres" "nats" }}
{{- with (get $root.Values $server).caSecret }}
- {name: {{ $server }}-ca, secret: {secretName: {{ . }}, items: [{key: ca.crt, path: ca.crt}]}}
{{- end }}
{{- end }}
{{- end }}

{{/* By subPath, so that a pod keeps the config that it started with. */}}
{{- define "cogward.volumeMounts" -}}
{{- $root := first . -}}
- {name: secrets, mountPath: /secrets, readOnly: true}
- {name: config, mountPath: /etc/cogward/config.yaml, subPath: config.yaml, readOnly: true}
- {name: config, mountPath: /etc/cogward/policy.yaml, subPath: policy.yaml, readOnly: true}
- {name: tmp, mountPath: /tmp}
- {name: data, mountPath: /data}
{{- if has (last .) (list "policy" "maintenance") }}
- {name: checkpoints, mountPath: /audit}
{{- end }}
{{- range $server := list "postgres" "nats" }}
{{- if (get $root.Values $server).caSecret }}
- {name: {{ $server }}-ca, mountPath: /etc/cogward/{{ $server }}, readOnly: true}
{{- end }}
{{- end }}
{{- end }}

{{- define "cogward.env" -}}
{{- $root := first . }}
{{- $name := last . }}
{{- $postgres := $root.Values.postgres -}}
- {name: COGWARD_CONFIG, value: /etc/cogward/config.yaml}
- name: COGWARD_NATS_URL
  value: {{ join "," $root.Values.nats.urls | default (printf "nats://%s:4222" (include "cogward.host" (list $root "nats"))) | quote }}
{{- if ne $name "executor" }}
- name: COGWARD_DATABASE_URL
  value: {{ $postgres.url | default (printf "postgresql://cogward@%s:5432/cogward?sslmode=disable" (include "cogward.host" (list $root "postgres"))) | quote }}
{{- if $postgres.url }}
- name: PGSSLROOTCERT
  value: {{ empty $postgres.caSecret | ternary "/etc/ssl/certs/ca-certificates.crt" "/etc/cogward/postgres/ca.crt" }}
{{- end }}
{{- end }}
{{- if has $name (list "migrate" "maintenance") }}
- name: PGPASSWORD
  valueFrom: {secretKeyRef: {name: {{ include "cogward.secretName" $root }}, key: postgres_password}}
{{- end }}
{{- end }}

{{/* Keeps the pods that mount the checkpoints on one node, where their claim needs that. */}}
{{- define "cogward.besideCheckpoints" -}}
{{- if eq .Values.storage.checkpoints.accessMode "ReadWriteOnce" -}}
podAffinity:
  requiredDuringSchedulingIgnoredDuringExecution:
    - topologyKey: kubernetes.io/hostname
      labelSelector:
        matchLabels: {{- include "cogward.selector" (list . "") | nindent 10 }}
        matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [policy, maintenance]}]
{{- end }}
{{- end }}
