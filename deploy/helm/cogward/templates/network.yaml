{{- /* Takes (list $ COMPONENTS). */}}
{{- define "cogward.peers" -}}
- podSelector:
    matchLabels: {{- include "cogward.selector" (list (first .) "") | nindent 6 }}
    matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: {{ toJson (last .) }}}]
{{- end }}

{{- /* Takes (list URL DEFAULT). A policy cannot name a host, so a server outside is held to its port. */}}
{{- define "cogward.toPortOf" -}}
- ports:
    {{- range (urlParse (first .)).host | splitList "," }}
    - port: {{ regexFind ":[0-9]+$" . | trimPrefix ":" | default (last $) }}
    {{- end }}
{{- end }}

{{- define "cogward.toDns" -}}
- ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $v := .Values }}
{{- $services := include "cogward.services" . | splitList " " }}
{{- $clients := dict "nats" $services "postgres" (concat (without $services "executor") (list "migrate" "maintenance")) }}
{{- $urls := dict "nats" $v.nats.urls "postgres" (compact (list $v.postgres.url)) }}
{{- $ports := dict "nats" 4222 "postgres" 5432 }}
{{- $callsOut := dict "runner" true "executor" true "egress" $v.config.egress "gateway" (dig "oidc" "issuer" "" $v.config) "policy" (dig "approvals" "webhook" "" $v.config) "context" (ne (dig "context" "store" "postgres" $v.config) "postgres") }}
{{- range $name := concat $services (list "migrate" "maintenance" "test") }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "cogward.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "cogward.selector" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- if has $name $services }}
  ingress:
    - {ports: [{port: 8711}], from: {{ toJson $v.networkPolicy.metricsFrom }}}
    {{- if eq $name "gateway" }}
    - {ports: [{port: 8710}], from: {{ toJson $v.networkPolicy.gatewayFrom }}}
    - ports: [{port: 8710}]
      from: {{- include "cogward.peers" (list $ (list "test")) | nindent 8 }}
    {{- end }}
    {{- if and (eq $name "executor") $v.sandbox.enabled }}
    # Open to all, so that only a sandbox's own policy can be what stops its probe. A selector would also
    # stop a new pod that the plugin has not heard of, and so has not closed yet. The listener reads nothing.
    - ports: [{port: 8712}]
    {{- end }}
  {{- end }}
  egress:
    {{- include "cogward.toDns" $ | nindent 4 }}
    {{- range $server, $port := $ports }}
    {{- if has $name (get $clients $server) }}
    {{- range get $urls $server }}
    {{- include "cogward.toPortOf" (list . $port) | nindent 4 }}
    {{- else }}
    - ports: [{port: {{ $port }}}]
      to: {{- include "cogward.peers" (list $ (list $server)) | nindent 8 }}
    {{- end }}
    {{- end }}
    {{- end }}
    {{- if eq $name "test" }}
    - ports: [{port: 8710}]
      to: {{- include "cogward.peers" (list $ (list "gateway")) | nindent 8 }}
    {{- end }}
    {{- if and (eq $name "executor") $v.sandbox.enabled }}
    - ports: [{port: 443}, {port: 6443}, {port: 8443}, {port: 16443}] # The API server, which some plugins match to no address.
    {{- end }}
    {{- with and (has $name $services) (dig "telemetry" "otlp_endpoint" "" $v.config) }}
    {{- include "cogward.toPortOf" (list . (hasPrefix "https" . | ternary 443 80)) | nindent 4 }}
    {{- end }}
    {{- with and (get $callsOut $name) $v.networkPolicy.egress }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
{{- range $server, $port := $ports }}
{{- if not (get $urls $server) }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "cogward.metadata" (list $ $server) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "cogward.selector" (list $ $server) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ $port }}}]
      from: {{- include "cogward.peers" (list $ (get $clients $server)) | nindent 8 }}
{{- end }}
{{- end }}
{{- end }}
