{{- range $name := include "cogward.services" . | splitList " " }}
{{- $this := list $ $name }}
{{- $own := include "cogward.service" $this | fromYaml }}
{{- $stopped := $.Values.maintenance.alone }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "cogward.metadata" $this | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: apps/v1
{{- if eq $name "executor" }}
kind: StatefulSet
metadata:
  {{- include "cogward.metadata" $this | nindent 2 }}
  annotations: {cogward/shards: "{{ $own.replicas }}"}
spec:
  serviceName: {{ include "cogward.name" $ }}-metrics
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {{- include "cogward.claim" $.Values.storage.executor | nindent 8 }}
{{- else }}
kind: Deployment
metadata: {{- include "cogward.metadata" $this | nindent 2 }}
spec:
  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
{{- end }}
  {{- if or $stopped (not $own.autoscaling.enabled) }}
  replicas: {{ $stopped | ternary 0 $own.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "cogward.selector" $this | nindent 6 }}
  template: {{- include "cogward.servicePod" $this | nindent 4 }}
{{- if and $own.autoscaling.enabled (not $stopped) }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "cogward.metadata" $this | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "cogward.name" $ }}-{{ $name }}}
  minReplicas: {{ $own.autoscaling.minReplicas }}
  maxReplicas: {{ $own.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: {{ $own.autoscaling.cpu }}}}
{{- end }}
{{- if $own.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "cogward.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: {{ $own.disruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "cogward.selector" $this | nindent 6 }}
{{- end }}
{{- end }}
{{- if not .Values.storage.checkpoints.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "cogward.metadata" (list . "checkpoints") | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
spec: {{- include "cogward.claim" .Values.storage.checkpoints | nindent 2 }}
{{- end }}
