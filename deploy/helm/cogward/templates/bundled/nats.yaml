{{- if not .Values.nats.urls }}
{{- $this := list . "nats" }}
apiVersion: v1
kind: Service
metadata: {{- include "cogward.metadata" $this | nindent 2 }}
spec:
  selector: {{- include "cogward.selector" $this | nindent 4 }}
  ports: [{name: nats, port: 4222}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "cogward.metadata" $this | nindent 2 }}
spec:
  # It holds no state, so the next one starts first and the services only reconnect.
  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector:
    matchLabels: {{- include "cogward.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "cogward.labels" $this | nindent 8 }}
    spec:
      {{- include "cogward.podBasics" (list . 10001) | nindent 6 }}
      {{- include "cogward.placement" . | nindent 6 }}
      initContainers:
        # Each login's subjects come from the code, so a new image brings new permissions.
        - name: logins
          {{- include "cogward.container" . | nindent 10 }}
          args: [secrets, nats, /logins/nats.conf]
          env: [{name: COGWARD_SECRETS_DIR, value: /secrets}]
          resources: {{ toJson .Values.nats.bundled.resources }}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: logins, mountPath: /logins}
      containers:
        - name: nats
          {{- include "cogward.containerBasics" (list . .Values.nats.bundled.image) | nindent 10 }}
          args: [--config, /logins/nats.conf, --http_port, "8222"]
          ports: [{name: nats, containerPort: 4222}]
          readinessProbe:
            httpGet: {path: /healthz, port: 8222}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 5
          livenessProbe:
            httpGet: {path: /healthz, port: 8222}
            timeoutSeconds: 5
          resources: {{ toJson .Values.nats.bundled.resources }}
          volumeMounts: [{name: logins, mountPath: /logins, readOnly: true}]
      volumes:
        {{- include "cogward.secretsVolume" $this | nindent 8 }}
        - {name: logins, emptyDir: {medium: Memory}}
{{- end }}
