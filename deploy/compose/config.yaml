# The settings of every service under compose. All of them can read this folder, so keep secrets out of it.
# After a change: docker compose restart
model:
  endpoint: http://host.docker.internal:11434
  discover:
    - http://host.docker.internal:11434
    - http://ollama:11434
telemetry:
  log_format: json
