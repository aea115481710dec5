{{- /* These are part of the sandbox, so networkPolicy.enabled does not turn them off. */}}
{{- if .Values.sandbox.enabled }}
{{- $name := printf "%s-sandbox" (include "cogward.name" .) }}
{{- range $network := list "none" "probe" "open" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}-{{ $network }}
  namespace: {{ include "cogward.sandboxNamespace" $ | quote }}
  labels: {{- include "cogward.labels" (list $ "sandbox") | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      cogward/sandbox: {{ $name }}
      {{- if ne $network "none" }}
      cogward/network: {{ $network }}
      {{- end }}
  policyTypes: [Ingress, Egress]
  {{- if eq $network "probe" }}
  egress:
    - ports: [{port: 8712}]
      to:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ $.Release.Namespace | quote }}}}
          podSelector:
            matchLabels: {{- include "cogward.selector" (list $ "executor") | nindent 14 }}
  {{- else if eq $network "open" }}
  egress:
    {{- include "cogward.toDns" $ | nindent 4 }}
    {{- with $.Values.sandbox.egress }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- end }}
{{- end }}
{{- end }}
