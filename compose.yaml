# docker compose up -d --wait && docker compose run --rm cli link
# See docs/compose.md. Your own changes go in .env and compose.override.yaml.
name: cogward

x-logging: &logging
  driver: json-file
  options: {max-size: 10m, max-file: "3"}

x-locked: &locked
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  logging: *logging

x-cogward: &cogward
  <<: *locked
  image: ${COGWARD_IMAGE:-cogward}
  pull_policy: never # `logins` builds or pulls it.
  tmpfs: [/tmp]

x-environment: &environment
  COGWARD_CONFIG: /etc/cogward/config.yaml
  COGWARD_SECRETS_DIR: /run/cogward
  COGWARD_DATABASE_URL: postgresql://postgres:5432/cogward
  COGWARD_NATS_URL: nats://nats:4222
  COGWARD_MIGRATE: "false"
  COGWARD_SANDBOX: docker
  COGWARD_SANDBOXES_IMAGE: ${COGWARD_SANDBOXES_IMAGE:-cogward-sandbox}
  COGWARD_PUBLIC_URL: &url ${COGWARD_PUBLIC_URL:-http://127.0.0.1:${COGWARD_PORT:-8710}}
  COGWARD_MODEL_MODEL: ${COGWARD_MODEL_MODEL:-}
  COGWARD_MODEL_ENDPOINT: ${COGWARD_MODEL_ENDPOINT:-}
  COGWARD_TELEMETRY_LISTEN: 0.0.0.0:9464
  COGWARD_TELEMETRY_OTLP_ENDPOINT: ${COGWARD_TELEMETRY_OTLP_ENDPOINT:-}

x-config: &config ${COGWARD_CONFIG_DIR:-./deploy/compose}:/etc/cogward:ro

x-service: &service
  <<: *cogward
  environment: *environment
  networks: [default, database]
  extra_hosts: ["host.docker.internal:host-gateway"]
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on: &ready
    keys: &done {condition: service_completed_successfully}
    migrate: *done
    nats: {condition: service_healthy}
  healthcheck:
    test:
      - CMD
      - bash
      - -c
      - exec 3<>/dev/tcp/127.0.0.1/9464 && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3 && read -r _ status _ <&3 && [ "$$status" = 200 ]
    interval: 5s
    start_period: 2m

x-secrets: &secrets
  <<: *cogward
  network_mode: none
  volumes:
    - all-secrets:/secrets/all
    - postgres-secrets:/secrets/postgres
    - nats-secrets:/secrets/nats
    - migrate-secrets:/secrets/migrate
    - gateway-secrets:/secrets/gateway
    - registry-secrets:/secrets/registry
    - runner-secrets:/secrets/runner
    - policy-secrets:/secrets/policy
    - executor-secrets:/secrets/executor
    - context-secrets:/secrets/context
    - egress-secrets:/secrets/egress

services:
  # These four run to their end at each start. Keys are made apart from logins, so that a restore
  # can start Postgres and still bring the backup's keys.
  logins:
    <<: *secrets
    build: .
    pull_policy: missing
    command: [secrets, generate, /secrets, --no-keys]

  keys:
    <<: *secrets
    command: [secrets, generate, /secrets]
    depends_on: {logins: *done}

  migrate:
    <<: *cogward
    command: [migrate]
    environment: {COGWARD_SECRETS_DIR: /run/cogward}
    volumes: ["migrate-secrets:/run/cogward:ro"]
    networks: [database]
    depends_on: &database
      logins: *done
      postgres: {condition: service_healthy}

  sandbox:
    <<: *locked
    image: ${COGWARD_SANDBOXES_IMAGE:-cogward-sandbox}
    build: services/executor/cogward_executor/sandbox/image
    entrypoint: ["true"]
    network_mode: none

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17-bookworm}
    # Each process of a service holds up to `database_connections`.
    command: [-c, max_connections=200]
    environment:
      POSTGRES_USER: cogward
      POSTGRES_PASSWORD_FILE: /run/cogward/postgres_password
    volumes: ["postgres:/var/lib/postgresql/data", "postgres-secrets:/run/cogward:ro"]
    networks: [database]
    shm_size: 256m
    restart: unless-stopped
    stop_grace_period: 1m
    logging: *logging
    depends_on: {logins: *done}
    healthcheck:
      test: [CMD, pg_isready, -q, -h, 127.0.0.1, -U, cogward]
      interval: 3s
      start_period: 5m

  nats:
    <<: *locked
    image: ${NATS_IMAGE:-nats:2.11-alpine}
    user: "10001:10001"
    command: [-c, /run/cogward/authorization.conf, --http_port, "8222"]
    volumes: ["nats-secrets:/run/cogward:ro"]
    restart: unless-stopped
    depends_on:
      logins: {<<: *done, restart: true} # A new version brings new permissions.
    healthcheck:
      test: [CMD, sh, -c, "http_proxy= wget -q -O /dev/null http://127.0.0.1:8222/healthz"]
      interval: 3s
      start_period: 1m

  gateway:
    <<: *service
    command: [serve, gateway]
    volumes: [*config, "gateway-secrets:/run/cogward:ro"]
    ports: ["127.0.0.1:${COGWARD_PORT:-8710}:8710"]

  registry:
    <<: *service
    command: [serve, registry]
    volumes: [*config, "registry-secrets:/run/cogward:ro"]

  runner:
    <<: *service
    command: [serve, runner]
    volumes: [*config, "runner-secrets:/run/cogward:ro"]

  policy:
    <<: *service
    command: [serve, policy]
    environment: {<<: *environment, COGWARD_DATA: /audit}
    volumes: [*config, "policy-secrets:/run/cogward:ro", "audit:/audit"]

  context:
    <<: *service
    command: [serve, context]
    volumes: [*config, "context-secrets:/run/cogward:ro"]

  egress:
    <<: *service
    command: [serve, egress]
    volumes: [*config, "egress-secrets:/run/cogward:ro"]

  executor:
    <<: *service
    container_name: ${COMPOSE_PROJECT_NAME}-executor # A shard is one process, so --scale is refused.
    # The socket's group differs between hosts. Root lasts only for as long as it takes to join it.
    user: "0:0"
    cap_add: [SETUID, SETGID]
    entrypoint:
      - sh
      - -c
      - exec setpriv --reuid 10001 --regid 10001 --groups "$$(stat -c %g /var/run/docker.sock)" cogward serve executor
    volumes:
      - *config
      - executor-secrets:/run/cogward:ro
      - files:/data
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    networks: [default]
    depends_on: {<<: *ready, sandbox: *done}

  # docker compose run --rm cli COMMAND: any command that uses the API, as the first admin.
  cli:
    <<: *cogward
    profiles: [tools]
    entrypoint:
      - sh
      - -c
      # By address, since the gateway refuses a Host name that it does not know.
      - >-
        gateway=$$(getent ahostsv4 gateway | head -1 | cut -d' ' -f1);
        COGWARD_URL=http://$${gateway:?it is not running, so run docker compose up}:8710
        COGWARD_TOKEN=$$(cat /run/cogward/admin_token) exec cogward "$$@"
      - cogward
    volumes: ["gateway-secrets:/run/cogward:ro"]

  # docker compose run --rm admin backup | restore | recover | rebuild: as the database's owner.
  admin:
    <<: *cogward
    profiles: [tools]
    environment:
      COGWARD_SECRETS_DIR: /secrets/all
      COGWARD_AUDIT_CHECKPOINTS: /audit/checkpoints.jsonl
      COGWARD_PUBLIC_URL: *url
    volumes: ["all-secrets:/secrets/all", "files:/data", "audit:/audit", /tmp]
    tmpfs: [] # A backup passes each table through /tmp, which may be too much for memory.
    networks: [database]
    logging: {driver: none} # A backup is written to standard output.
    depends_on: *database

  ollama:
    profiles: [ollama]
    image: ${OLLAMA_IMAGE:-ollama/ollama}
    volumes: ["ollama:/root/.ollama"]
    restart: unless-stopped
    logging: *logging
    healthcheck:
      test: [CMD, ollama, list]
      interval: 10s

  prometheus:
    <<: *locked
    profiles: [monitoring]
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.4.0}
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    restart: unless-stopped

  grafana:
    profiles: [monitoring]
    image: ${GRAFANA_IMAGE:-grafana/grafana:12.1.0}
    # It has no account, so no default password. Whoever reaches the port can view, and change nothing.
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/operations.json
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    restart: unless-stopped
    logging: *logging

  jaeger:
    profiles: [monitoring]
    image: ${JAEGER_IMAGE:-jaegertracing/jaeger:2.5.0}
    ports: ["127.0.0.1:${JAEGER_PORT:-16686}:16686"]
    restart: unless-stopped
    logging: *logging

networks:
  default:
  database: {internal: true}

volumes:
  postgres:
  files:
  audit:
  ollama:
  prometheus:
  all-secrets:
  postgres-secrets:
  nats-secrets:
  migrate-secrets:
  gateway-secrets:
  registry-secrets:
  runner-secrets:
  policy-secrets:
  executor-secrets:
  context-secrets:
  egress-secrets:
