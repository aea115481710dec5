groups:
  - name: cogward
    rules:
      - alert: CogwardServiceDown
        expr: |
          absent(cogward_nats_connected{component="gateway"})
          or absent(cogward_nats_connected{component="registry"})
          or absent(cogward_nats_connected{component="runner"})
          or absent(cogward_nats_connected{component="policy"})
          or absent(cogward_nats_connected{component="executor"})
          or absent(cogward_nats_connected{component="context"})
          or absent(cogward_nats_connected{component="egress"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.component }} reports.
          action: Read its log. Runs go on by themselves once it is back.
      - alert: CogwardNatsAway
        expr: min by (namespace, component) (cogward_nats_connected) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.component }} has lost NATS."
          action: Check nats-server, and that its logins are those of this version.
      - alert: CogwardDatabaseAway
        expr: min by (namespace, component) (cogward_database_connected) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Postgres does not answer {{ $labels.component }}.
          action: Check Postgres, its disk and its max_connections.
      - alert: CogwardLogDoesNotVerify
        expr: sum by (namespace) (increase(cogward_verify_failures_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: A verification of the log failed.
          action: Run `cogward audit verify` for the first bad event, and find out who could write to the database.
      - alert: CogwardLogLags
        expr: max by (namespace) (cogward_log_lag_seconds) > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The chain is over a minute behind the log.
          action: Read policy's log, and look for a long transaction in pg_stat_activity.
      - alert: CogwardQueueStalls
        expr: max by (namespace) (cogward_queue_age_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A run that could start has waited over a minute.
          action: Add runners, or raise runs.active.
      - alert: CogwardRunsFail
        expr: |
          sum by (namespace) (increase(cogward_runs_ended_total{status="failed"}[15m])) > 4
          > 0.2 * sum by (namespace) (increase(cogward_runs_ended_total[15m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More than a fifth of runs fail.
          action: Open a failed run for its error. It is usually the model server or a budget.
      - alert: CogwardCommitsSlow
        expr: histogram_quantile(0.95, sum by (namespace, le) (rate(cogward_commit_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Commits take over 250 ms.
          action: Check the database's disk and CPU, and whether the runners have a whole core each.
      - alert: CogwardErrors
        expr: sum by (namespace) (increase(cogward_errors_total[10m])) > 5
        labels: {severity: warning}
        annotations:
          summary: Services are logging unexpected errors.
          action: Search the logs for level ERROR.
      - alert: CogwardHttpErrors
        expr: |
          sum by (namespace) (rate(cogward_http_request_seconds_count{status=~"5.."}[5m]))
          > 0.05 * sum by (namespace) (rate(cogward_http_request_seconds_count[5m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More than 5% of requests get a 5xx.
          action: Ask the gateway's /readyz, which says what does not answer.
      - alert: CogwardSandboxesFail
        expr: sum by (namespace) (increase(cogward_sandbox_failures_total[10m])) > 2
        labels: {severity: warning}
        annotations:
          summary: Sandboxes do not start.
          action: Run `cogward sandbox`, and read the executor's log.
      - alert: CogwardApprovalWaits
        expr: max by (namespace) (cogward_approval_age_seconds) > 4 * 3600
        labels: {severity: info}
        annotations:
          summary: An approval has waited over four hours.
          action: Answer it with `cogward approvals`, or tell its approver.
      - alert: CogwardBoundariesHit
        expr: sum by (namespace) (increase(cogward_decisions_total{action="DENY", by="boundary"}[15m])) > 20
        labels: {severity: warning}
        annotations:
          summary: Agents keep running into hard boundaries.
          action: Run `cogward audit list --decision DENY`, and look for injected instructions in those runs.
      - alert: CogwardSpendJumps
        expr: |
          sum by (namespace) (rate(cogward_cost_total[1h]))
          > 5 * (sum by (namespace) (rate(cogward_cost_total[1d] offset 1h)) > 0)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Spend is five times the last day's.
          action: Run `cogward spend` to find the workspace, and give it a budget.
