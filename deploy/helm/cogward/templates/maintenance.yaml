{{- if .Values.maintenance.enabled }}
{{- $this := list . "maintenance" }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "cogward.metadata" $this | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "cogward.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "cogward.labels" $this | nindent 8 }}
    spec:
      {{- include "cogward.podBasics" (list . 10001) | nindent 6 }}
      {{- include "cogward.placement" . | nindent 6 }}
      affinity: {{ include "cogward.besideCheckpoints" . | fromYaml | toJson }}
      terminationGracePeriodSeconds: 1
      containers:
        - name: maintenance
          {{- include "cogward.container" . | nindent 10 }}
          command: [sleep, infinity]
          env: {{- include "cogward.env" $this | nindent 12 }}
          resources: {{ toJson .Values.defaults.resources }}
          volumeMounts: {{- include "cogward.volumeMounts" $this | nindent 12 }}
      volumes: {{- include "cogward.volumes" $this | nindent 8 }}
{{- end }}
