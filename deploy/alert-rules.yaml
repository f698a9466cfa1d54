# Prometheus rules for Rollcall. They assume that its scrape job is called "rollcall".
# With two processes, both report the same fleet, so each rule takes their maximum.
groups:
  - name: rollcall
    rules:
      - alert: RollcallCriticalFinding
        expr: max by (kind) (rollcall_findings{severity="critical", muted="false"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} critical findings of the kind {{ $labels.kind }} are open"
      - alert: RollcallWarningFinding
        expr: max by (kind) (rollcall_findings{severity="warning", muted="false"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} warnings of the kind {{ $labels.kind }} are open"
      - alert: RollcallDown
        expr: absent(up{job="rollcall"} == 1) or max(rollcall_collector) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Rollcall process is collecting, so no finding can open
      - alert: RollcallDataIsOld
        # The limit is an hour at the default --pass-interval, and grows with that.
        expr: >-
          max(rollcall_data_age_seconds) > 3000 + max(rollcall_pass_interval_seconds)
          or max(rollcall_stackset_age_seconds) > 3000 + max(rollcall_pass_interval_seconds)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Some of what Rollcall shows should have been read again long ago
      - alert: RollcallCannotReadStackSets
        expr: max(rollcall_unreadable_stacksets) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} StackSets cannot be read"
      - alert: RollcallHasBlindSpots
        expr: max(min_over_time(rollcall_blind_spots[15m])) > 0
        for: 45m
        labels: {severity: warning}
        annotations:
          summary: "Rollcall cannot read {{ $value }} things that its verdicts need; see /reads"
      - alert: RollcallIsThrottled
        expr: sum(rate(rollcall_aws_throttles_total[15m])) / sum(rate(rollcall_aws_calls_total[15m])) > 0.05
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: AWS throttles more than 5% of Rollcall's calls; lower --aws-rate
      - alert: RollcallAlertsAreStuck
        expr: max(min_over_time(rollcall_outbox_depth[15m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Rollcall's webhook is refusing alerts
      - alert: RollcallDatabaseIsDown
        expr: min(rollcall_database_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Rollcall cannot use its database, and sends no alerts until it can
