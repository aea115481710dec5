{{- /* Not a hook: the bundled Postgres must exist first, and the services wait for the schema by themselves. */}}
{{- define "cogward.migration" -}}
{{- $this := list . "migrate" -}}
backoffLimit: 10
template:
  metadata:
    labels: {{- include "cogward.labels" $this | nindent 6 }}
  spec:
    {{- include "cogward.podBasics" (list . 10001) | nindent 4 }}
    {{- include "cogward.placement" . | nindent 4 }}
    restartPolicy: Never
    containers:
      - name: migrate
        {{- include "cogward.container" . | nindent 8 }}
        command: [sh, -c, "for try in $(seq 30); do cogward migrate && exit; sleep 2; done; exit 1"]
        env: {{- include "cogward.env" $this | nindent 10 }}
        resources: {{ toJson .Values.defaults.resources }}
        volumeMounts: {{- include "cogward.volumeMounts" $this | nindent 10 }}
    volumes: {{- include "cogward.volumes" $this | nindent 6 }}
{{- end }}
{{- if not .Values.maintenance.alone }}
{{- $spec := include "cogward.migration" . }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each one has a new name.
  name: {{ include "cogward.name" . }}-migrate-{{ print .Release.Revision $spec | sha256sum | trunc 8 }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "cogward.labels" (list . "migrate") | nindent 4 }}
spec: {{- $spec | nindent 2 }}
{{- end }}
