# What an operator brings: a Postgres and a NATS cluster of two, both with TLS. The images are filled in.
apiVersion: v1
kind: Pod
metadata: {name: external, labels: {app: external}}
spec:
  terminationGracePeriodSeconds: 1
  securityContext: {runAsNonRoot: true, runAsUser: 999, fsGroup: 999, seccompProfile: {type: RuntimeDefault}}
  volumes:
    - {name: external, secret: {secretName: external, defaultMode: 0440}}
  containers:
    - &server
      name: postgres
      image: "{postgres}"
      imagePullPolicy: Never
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts: [{name: external, mountPath: /external}]
      env:
        - {name: POSTGRES_USER, value: cogward}
        - {name: POSTGRES_PASSWORD_FILE, value: /external/postgres_password}
      args: [--ssl=on, --ssl_cert_file=/external/ca.crt, --ssl_key_file=/external/key]
    - <<: *server
      name: one
      image: "{nats}"
      args: [-c=/external/authorization.conf, --tls, --tlscert=/external/ca.crt, --tlskey=/external/key, -p=4222,
             --cluster_name=both, "--cluster=nats://127.0.0.1:6222", "--routes=nats://127.0.0.1:6223"]
    - <<: *server
      name: two
      image: "{nats}"
      args: [-c=/external/authorization.conf, --tls, --tlscert=/external/ca.crt, --tlskey=/external/key, -p=4223,
             --cluster_name=both, "--cluster=nats://127.0.0.1:6223", "--routes=nats://127.0.0.1:6222"]
