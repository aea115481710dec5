{{- if not .Values.postgres.url }}
{{- $this := list . "postgres" }}
{{- $own := .Values.postgres.bundled }}
apiVersion: v1
kind: Service
metadata: {{- include "cogward.metadata" $this | nindent 2 }}
spec:
  selector: {{- include "cogward.selector" $this | nindent 4 }}
  ports: [{name: postgres, port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "cogward.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ include "cogward.name" . }}-postgres
  selector:
    matchLabels: {{- include "cogward.selector" $this | nindent 6 }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {{- include "cogward.claim" $own.storage | nindent 8 }}
  template:
    metadata:
      # No version here, so that upgrading Cogward leaves Postgres running.
      labels: {{- include "cogward.selector" $this | nindent 8 }}
    spec:
      {{- include "cogward.podBasics" (list . 999) | nindent 6 }}
      {{- include "cogward.placement" . | nindent 6 }}
      terminationGracePeriodSeconds: 120
      containers:
        - name: postgres
          {{- include "cogward.containerBasics" (list . $own.image) | nindent 10 }}
          args: [postgres, -c, "max_connections={{ int $own.maxConnections }}"]
          env:
            - {name: POSTGRES_USER, value: cogward}
            - {name: POSTGRES_DB, value: cogward}
            - {name: POSTGRES_PASSWORD_FILE, value: /secrets/postgres_password}
            - {name: PGDATA, value: /var/lib/postgresql/data/cogward}
          ports: [{name: postgres, containerPort: 5432}]
          readinessProbe:
            exec: {command: [pg_isready, -q, -h, 127.0.0.1, -U, cogward]}
            periodSeconds: 3
            timeoutSeconds: 5
            failureThreshold: 10
          resources: {{ toJson $own.resources }}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: run, mountPath: /var/run/postgresql}
            - {name: tmp, mountPath: /tmp}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        {{- include "cogward.secretsVolume" $this | nindent 8 }}
        - {name: run, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: shm, emptyDir: {medium: Memory}}
{{- end }}
