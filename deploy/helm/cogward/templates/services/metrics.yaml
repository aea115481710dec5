apiVersion: v1
kind: Service
metadata: {{- include "cogward.metadata" (list . "metrics") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "cogward.selector" (list . "") | nindent 4 }}
    cogward/serves: "true"
  ports: [{name: metrics, port: 8711, targetPort: metrics}]
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "cogward.metadata" (list . "metrics") | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "cogward.selector" (list . "metrics") | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      honorLabels: true
      relabelings:
        - targetLabel: job
          sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          replacement: cogward-$1
{{- end }}
