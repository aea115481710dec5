apiVersion: v1
kind: ConfigMap
metadata: {{- include "cogward.metadata" (list . "config") | nindent 2 }}
data:
  config.yaml: | {{- include "cogward.config" . | nindent 4 }}
  policy.yaml: {{ toJson .Values.policy }}
