# promtool test rules deploy/prometheus/alerts.test.yaml
# The namespace `ill` has a fault for each alert, and `well` stays just short of it.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'cogward_nats_connected{namespace="ill", component="gateway"}', values: 0x200}
      - {series: 'cogward_nats_connected{namespace="well", component="registry"}', values: 1x200}
      - {series: 'cogward_nats_connected{namespace="well", component="runner"}', values: 1x198 0 0}
      - {series: 'cogward_nats_connected{namespace="well", component="policy"}', values: 1x200}
      - {series: 'cogward_nats_connected{namespace="well", component="executor"}', values: 1x200}
      - {series: 'cogward_nats_connected{namespace="well", component="context"}', values: 1x200}
      - {series: 'cogward_nats_connected{namespace="ill", component="egress"}', values: 1x100}
      - {series: 'cogward_database_connected{namespace="ill", component="runner"}', values: 0x200}
      - {series: 'cogward_database_connected{namespace="well", component="runner"}', values: 1x200}
      - {series: 'cogward_verify_failures_total{namespace="ill"}', values: 0x180 1x20}
      - {series: 'cogward_verify_failures_total{namespace="well"}', values: 0x10 1x190}
      - {series: 'cogward_log_lag_seconds{namespace="ill"}', values: 90x200}
      - {series: 'cogward_log_lag_seconds{namespace="well"}', values: 50x200}
      - {series: 'cogward_queue_age_seconds{namespace="ill"}', values: 90x200}
      - {series: 'cogward_queue_age_seconds{namespace="well"}', values: 50x200}
      - {series: 'cogward_runs_ended_total{namespace="ill", status="failed"}', values: 0+3x200}
      - {series: 'cogward_runs_ended_total{namespace="ill", status="succeeded"}', values: 0+7x200}
      - {series: 'cogward_runs_ended_total{namespace="well", status="failed"}', values: 0+1x200}
      - {series: 'cogward_runs_ended_total{namespace="well", status="succeeded"}', values: 0+9x200}
      - {series: 'cogward_runs_ended_total{namespace="quiet", status="failed"}', values: 0x188 1x12}
      - {series: 'cogward_commit_seconds_bucket{namespace="ill", le="0.25"}', values: 0+50x200}
      - {series: 'cogward_commit_seconds_bucket{namespace="ill", le="1"}', values: 0+100x200}
      - {series: 'cogward_commit_seconds_bucket{namespace="ill", le="+Inf"}', values: 0+100x200}
      - {series: 'cogward_commit_seconds_bucket{namespace="well", le="0.25"}', values: 0+99x200}
      - {series: 'cogward_commit_seconds_bucket{namespace="well", le="1"}', values: 0+100x200}
      - {series: 'cogward_commit_seconds_bucket{namespace="well", le="+Inf"}', values: 0+100x200}
      - {series: 'cogward_errors_total{namespace="ill"}', values: 0+1x200}
      - {series: 'cogward_errors_total{namespace="well"}', values: 0+0.3x200}
      - {series: 'cogward_http_request_seconds_count{namespace="ill", status="503"}', values: 0+10x200}
      - {series: 'cogward_http_request_seconds_count{namespace="ill", status="200"}', values: 0+90x200}
      - {series: 'cogward_http_request_seconds_count{namespace="well", status="503"}', values: 0+1x200}
      - {series: 'cogward_http_request_seconds_count{namespace="well", status="404"}', values: 0+99x200}
      - {series: 'cogward_sandbox_failures_total{namespace="ill"}', values: 0+1x200}
      - {series: 'cogward_sandbox_failures_total{namespace="well"}', values: 0+0.1x200}
      - {series: 'cogward_approval_age_seconds{namespace="ill"}', values: 15000x200}
      - {series: 'cogward_approval_age_seconds{namespace="well"}', values: 14000x200}
      - {series: 'cogward_decisions_total{namespace="ill", action="DENY", by="boundary"}', values: 0+2x200}
      - {series: 'cogward_decisions_total{namespace="well", action="DENY", by="rule"}', values: 0+9x200}
      - {series: 'cogward_cost_total{namespace="ill"}', values: 0+0.1x139 14+10x60}
      - {series: 'cogward_cost_total{namespace="well"}', values: 0+0.1x139 14+0.01x60}
    promql_expr_test:
      - expr: count by (alertname, namespace, component) (ALERTS{alertstate="firing"})
        eval_time: 199m
        exp_samples:
          - {labels: '{alertname="CogwardServiceDown", component="egress"}', value: 1}
          - {labels: '{alertname="CogwardNatsAway", namespace="ill", component="gateway"}', value: 1}
          - {labels: '{alertname="CogwardDatabaseAway", namespace="ill", component="runner"}', value: 1}
          - {labels: '{alertname="CogwardLogDoesNotVerify", namespace="ill"}', value: 1}
          - {labels: '{alertname="CogwardLogLags", namespace="ill"}', value: 1}
          - {labels: '{alertname="CogwardQueueStalls", namespace="ill"}', value: 1}
          - {labels: '{alertname="CogwardRunsFail", namespace="ill"}', value: 1}
          - {labels: '{alertname="CogwardCommitsSlow", namespace="ill"}', value: 1}
          - {labels: '{alertname="CogwardErrors", namespace="ill"}', value: 1}
          - {labels: '{alertname="CogwardHttpErrors", namespace="ill"}', value: 1}
          - {labels: '{alertname="CogwardSandboxesFail", namespace="ill"}', value: 1}
          - {labels: '{alertname="CogwardApprovalWaits", namespace="ill"}', value: 1}
          - {labels: '{alertname="CogwardBoundariesHit", namespace="ill"}', value: 1}
          - {labels: '{alertname="CogwardSpendJumps", namespace="ill"}', value: 1}
