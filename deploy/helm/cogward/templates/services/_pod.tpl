{{/* The pod of a service. Takes (list $ SERVICE). */}}
{{- define "cogward.servicePod" -}}
{{- $root := first . }}
{{- $name := last . }}
{{- $own := include "cogward.service" . | fromYaml }}
{{- $sandboxes := and (eq $name "executor") $root.Values.sandbox.enabled }}
{{- $affinity := eq $name "policy" | ternary (include "cogward.besideCheckpoints" $root | fromYaml) dict -}}
metadata:
  labels:
    {{- include "cogward.labels" . | nindent 4 }}
    cogward/serves: "true"
  annotations:
    cogward/config: {{ print (include "cogward.config" $root) $root.Values.policy | sha256sum | quote }}
    {{- with $own.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- include "cogward.podBasics" (list $root 10001) | nindent 2 }}
  serviceAccountName: {{ include "cogward.name" $root }}-{{ $name }}
  automountServiceAccountToken: {{ $sandboxes }}
  # It drains calls, then requests.
  terminationGracePeriodSeconds: {{ mul 2 $root.Values.drain | add 20 }}
  {{- with $own.priorityClassName }}
  priorityClassName: {{ . | quote }}
  {{- end }}
  nodeSelector: {{ toJson $own.nodeSelector }}
  tolerations: {{ toJson $own.tolerations }}
  affinity: {{ mergeOverwrite $affinity $own.affinity | toJson }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "cogward.selector" . | nindent 10 }}
  containers:
    - name: {{ $name }}
      {{- include "cogward.container" $root | nindent 6 }}
      args: [serve, {{ $name }}]
      env:
        {{- include "cogward.env" . | nindent 8 }}
        {{- if eq $name "executor" }}
        - name: COGWARD_EXECUTOR_SHARD
          valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}
        {{- end }}
        {{- with $own.env }}{{ toYaml . | nindent 8 }}{{ end }}
      ports:
        - {name: metrics, containerPort: 8711}
        {{- if eq $name "gateway" }}
        - {name: http, containerPort: 8710}
        {{- end }}
      startupProbe:
        httpGet: {path: /readyz, port: metrics}
        periodSeconds: 1
        failureThreshold: 300
      readinessProbe:
        httpGet: {path: /readyz, port: metrics}
        periodSeconds: 5
        timeoutSeconds: 5
      livenessProbe:
        httpGet: {path: /healthz, port: metrics}
        timeoutSeconds: 5
        failureThreshold: 6
      {{- if eq $name "gateway" }}
      lifecycle:
        preStop: {sleep: {seconds: 5}} # Until proxies have stopped sending it requests.
      {{- end }}
      resources: {{ toJson $own.resources }}
      volumeMounts:
        {{- include "cogward.volumeMounts" . | nindent 8 }}
        {{- with $own.volumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    {{- include "cogward.volumes" . | nindent 4 }}
    {{- with $own.volumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
