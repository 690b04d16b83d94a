# Prometheus alert rules for Outfall. They expect its scrape job to be named outfall.
groups:
  - name: outfall
    rules:
      - alert: OutfallDown
        expr: up{job="outfall"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer; `outfall status` shows its last error."

      - alert: OutfallRestarting
        expr: changes(process_start_time_seconds{job="outfall"}[15m]) >= 3
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.topology }} keeps restarting; `outfall status` shows its last error."

      - alert: OutfallStalled
        expr: outfall_healthy == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.topology }} cannot commit; /healthz says why."

      # Lag rises between commits, so only an age well past their interval counts. Each worker reports the
      # lag of the whole source.
      - alert: OutfallFallingBehind
        expr: |
          max by (topology, component) (
            (outfall_lag_seconds > ignoring (component) group_left 2 * outfall_commit_interval_seconds + 300)
            and deriv(outfall_lag_records[30m]) > 0
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.topology }} falls behind {{ $labels.component }}; its page names the bottleneck."

      - alert: OutfallRejecting
        expr: sum by (topology) (increase(outfall_rejected_records_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.topology }} rejects records; its page shows the latest."

      - alert: OutfallSourceUnread
        expr: increase(outfall_source_failures_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.topology }} has left part of a source unread; its log names the part."

      - alert: OutfallReplaying
        expr: increase(outfall_replays_total[10m]) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.topology }} keeps dropping uncommitted work; its log says why."

      - alert: OutfallOverMemory
        expr: process_resident_memory_bytes > 2 * outfall_memory_limit_bytes + 100e6
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.topology }} uses far more memory than its budget."
