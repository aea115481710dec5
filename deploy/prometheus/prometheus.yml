# For compose's profile `monitoring`. A service's name resolves to each of its replicas.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: cogward
    dns_sd_configs:
      - names: [gateway, registry, runner, policy, executor, context, egress]
        type: A
        port: 9464
        refresh_interval: 15s
