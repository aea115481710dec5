# docs/kubernetes.md explains these. The defaults are a trial: one replica of each, Postgres and NATS bundled.

# Built from the repository's Dockerfile. With no tag or digest, the tag is the chart's appVersion.
image: cogward
imagePullPolicy: IfNotPresent
imagePullSecrets: []
# Off for a cluster with no DNS, where pods find Services by their variables.
dns: true

# config.yaml, less the keys that the chart sets.
config: {}
# The install's policy, as the text of its file. Without it, the policy is edited through the API.
policy: ""
# Seconds that a stopping pod gives to work under way.
drain: 30

secrets:
  # A Secret with every generated key. Without it, the chart makes one and keeps it.
  existing: ""
  # A Secret with any of oidc_client_secret, approvals_webhook_secret and <engine>_api_key. By default, the same.
  optional: ""

# For every service. The same keys under services.NAME replace these.
defaults:
  replicas: 1
  autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 6, cpu: 70}
  disruptionBudget: {enabled: true, maxUnavailable: 1}
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

services:
  gateway: {}
  registry: {}
  runner:
    resources:
      requests: {cpu: 250m, memory: 192Mi}
      limits: {memory: 1Gi}
  policy: {}
  # Its replicas are shards. Their number can grow, and never shrink.
  executor:
    resources:
      requests: {cpu: 100m, memory: 192Mi}
      limits: {memory: 1Gi}
  context: {}
  egress: {}

storage:
  # Workspaces' files: one claim for each shard.
  executor: {size: 10Gi, storageClass: "", accessMode: ReadWriteOnce}
  # Signed checkpoints, outside Postgres. With ReadWriteOnce, policy's replicas share one node.
  checkpoints: {size: 1Gi, storageClass: "", accessMode: ReadWriteOnce, existingClaim: ""}

postgres:
  # An external server, as postgresql://OWNER@HOST:PORT/DATABASE?sslmode=verify-full. The owner's password
  # is postgres_password in secrets.existing.
  url: ""
  # A Secret with ca.crt.
  caSecret: ""
  allowPlaintext: false
  bundled:
    image: postgres:15
    maxConnections: 300
    storage: {size: 10Gi, storageClass: "", accessMode: ReadWriteOnce}
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 2Gi}

nats:
  # An external server or cluster, each as tls://HOST:PORT.
  urls: []
  caSecret: ""
  allowPlaintext: false
  bundled:
    image: nats:2.10-alpine
    resources:
      requests: {cpu: 50m, memory: 32Mi}
      limits: {memory: 512Mi}

sandbox:
  # Off, no foreign code runs, and the executor has no rights in the cluster.
  enabled: true
  image: cogward-sandbox
  runtimeClassName: ""
  # Run jobs although a sandbox pod's network is not shown to be blocked.
  allowUnenforcedNetwork: false
  # Holds the executor to sandbox Jobs. Making it takes a cluster admin.
  admissionPolicy: true
  # An existing namespace for sandbox pods alone. Only gears and scratch terminals can run there.
  namespace: ""
  startTimeout: 120
  nodeSelector: {}
  tolerations: []
  # Where stdio MCP servers with a network may connect, besides DNS.
  egress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]

service:
  type: ClusterIP
  port: 8710
  annotations: {}

ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# A load balancer in front of the Ingress or the Service ends TLS.
tlsElsewhere: false

networkPolicy:
  enabled: true
  # Peers that may reach the gateway, and the metrics. An empty list means any.
  gatewayFrom: []
  metricsFrom: []
  # For the services that call out: models, search, MCP over HTTP, and OIDC and webhooks where they are set.
  egress:
    - to:
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
        - ipBlock: {cidr: "::/0", except: ["fe80::/10", "fd00:ec2::/32"]}

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# A pod with the database's owner login and the keys, for backup, restore and rebuild.
maintenance:
  enabled: false
  # Stops every service and skips the migration, as a restore needs.
  alone: false
