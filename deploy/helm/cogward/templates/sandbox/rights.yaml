{{- /* Takes (list $ NAME NAMESPACE RULES). */}}
{{- define "cogward.executorMay" }}
{{- $root := first . }}
{{- $name := printf "%s-%s" (include "cogward.name" $root) (index . 1) }}
{{- range $kind := list "Role" "RoleBinding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  namespace: {{ index $ 2 | quote }}
  labels: {{- include "cogward.labels" (list $root "sandbox") | nindent 4 }}
{{- if eq $kind "Role" }}
rules: {{- last $ | nindent 2 }}
{{- else }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "cogward.name" $root }}-executor, namespace: {{ $root.Release.Namespace | quote }}}
{{- end }}
{{- end }}
{{- end }}

{{- define "cogward.sandboxRules" -}}
- {apiGroups: [batch], resources: [jobs], verbs: [create, delete, deletecollection]}
- {apiGroups: [""], resources: [pods], verbs: [list]}
- {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}
{{- end }}

{{- define "cogward.ownPodRules" -}}
- apiGroups: [""]
  resources: [pods]
  verbs: [get]
  resourceNames:
    {{- range (include "cogward.service" (list . "executor") | fromYaml).replicas | int | until }}
    - {{ include "cogward.name" $ }}-executor-{{ . }}
    {{- end }}
{{- end }}

{{- if .Values.sandbox.enabled }}
{{- include "cogward.executorMay" (list . "sandbox" (include "cogward.sandboxNamespace" .) (include "cogward.sandboxRules" .)) }}
{{- include "cogward.executorMay" (list . "own-pod" .Release.Namespace (include "cogward.ownPodRules" .)) }}
{{- end }}
