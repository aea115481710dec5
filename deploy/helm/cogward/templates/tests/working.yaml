apiVersion: v1
kind: Pod
metadata:
  {{- include "cogward.metadata" (list . "test") | nindent 2 }}
  annotations: {helm.sh/hook: test, helm.sh/hook-delete-policy: before-hook-creation}
spec:
  {{- include "cogward.podBasics" (list . 10001) | nindent 2 }}
  {{- include "cogward.placement" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: test
      {{- include "cogward.container" . | nindent 6 }}
      command:
        - sh
        - -ec
        - |
          python -c 'import os, urllib.request as u; u.urlopen(os.environ["COGWARD_URL"] + "/readyz", timeout=30)'
          echo Every service answers.
          cogward audit verify
          {{- if .Values.sandbox.enabled }}
          cogward sandbox
          {{- end }}
      env:
        - {name: COGWARD_URL, value: "http://{{ include "cogward.host" (list . "gateway") }}:{{ .Values.service.port }}"}
        - name: COGWARD_TOKEN
          valueFrom: {secretKeyRef: {name: {{ include "cogward.secretName" . }}, key: admin_token}}
      resources: {{ toJson .Values.defaults.resources }}
