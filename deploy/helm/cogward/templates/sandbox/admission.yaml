{{- /* RBAC cannot say which Jobs or pods. Without this, a Job could mount any Secret in its namespace. */}}
{{- if and .Values.sandbox.enabled .Values.sandbox.admissionPolicy }}
{{- $name := include "cogward.name" . }}
{{- $policy := printf "%s.%s-sandbox" .Release.Namespace $name }}
{{- $claims := list }}
{{- range (include "cogward.service" (list . "executor") | fromYaml).volumes }}
{{- $claims = append $claims (dig "persistentVolumeClaim" "claimName" "" .) | compact }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $policy }}
  labels: {{- include "cogward.labels" (list . "sandbox") | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [batch], apiVersions: [v1], resources: [jobs], operations: [CREATE, DELETE]}
      - {apiGroups: [""], apiVersions: [v1], resources: [pods/exec], operations: [CONNECT]}
  matchConditions:
    - name: executor
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ $name }}-executor'
  variables:
    - name: name
      expression: "request.operation == 'DELETE' ? oldObject.metadata.name : request.name"
    - name: pods
      expression: "request.operation == 'CREATE' ? [object.spec.template] : []"
  validations:
    - message: the executor may touch only its sandboxes
      expression: variables.name.matches('^{{ $name }}-sandbox-[0-9a-f]{10}(-[a-z0-9]{5})?$')
    - message: a sandbox has a sandbox's labels and no others
      expression: >-
        variables.pods.all(p, p.metadata.labels['cogward/sandbox'] == '{{ $name }}-sandbox'
          && p.metadata.labels.all(key, key.matches('^(cogward/|batch.kubernetes.io/|job-name$|controller-uid$)')))
    - message: a sandbox has no service account, and nothing of its node
      expression: >-
        variables.pods.all(p, p.spec.?automountServiceAccountToken.orValue(true) == false
          && p.spec.?serviceAccountName.orValue('') == '' && !p.spec.?hostNetwork.orValue(false)
          && !p.spec.?hostPID.orValue(false) && !p.spec.?hostIPC.orValue(false)
          && p.spec.?runtimeClassName.orValue('') == {{ toJson .Values.sandbox.runtimeClassName }})
    - message: a sandbox mounts only scratch folders and the executor's claims
      expression: >-
        variables.pods.all(p, p.spec.?volumes.orValue([]).all(v, has(v.emptyDir) || has(v.persistentVolumeClaim)
          && (v.persistentVolumeClaim.claimName.matches('^data-{{ $name }}-executor-[0-9]+$')
            || v.persistentVolumeClaim.claimName in {{ toJson $claims }})))
    - message: a sandbox runs the sandbox image, with no variables, ports or privileges
      expression: >-
        variables.pods.all(p, !has(p.spec.initContainers) && p.spec.securityContext.runAsNonRoot
          && p.spec.securityContext.seccompProfile.type == 'RuntimeDefault'
          && p.spec.containers.all(c, c.image == {{ include "cogward.image" (list . .Values.sandbox.image) | toJson }}
            && !has(c.env) && !has(c.envFrom) && !has(c.ports) && !c.securityContext.allowPrivilegeEscalation
            && !has(c.securityContext.runAsNonRoot) && !has(c.securityContext.seccompProfile)
            && !has(c.securityContext.capabilities.add) && 'ALL' in c.securityContext.capabilities.drop))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $policy }}
  labels: {{- include "cogward.labels" (list . "sandbox") | nindent 4 }}
spec:
  policyName: {{ $policy }}
  validationActions: [Deny]
{{- end }}
