# For `promtool test rules`. A series has one value a minute.
rule_files: [../../packaging/alerts.yml]
evaluation_interval: 1m
tests:
  - name: lag that comes and goes with commits, a backlog that shrinks, and silence raise nothing
    interval: 1m
    input_series:
      - {series: 'up{job="outfall"}', values: 1x60}
      - {series: 'process_start_time_seconds{job="outfall",topology="t"}', values: 5x50 9x10}
      - {series: 'outfall_healthy{topology="t"}', values: 1x58 0 0}
      - {series: 'outfall_commit_interval_seconds{topology="t"}', values: 3600x60}
      - {series: 'outfall_lag_seconds{topology="t",component="steady"}', values: 0+60x60}
      - {series: 'outfall_lag_records{topology="t",component="steady"}', values: 0+1000x60}
      - {series: 'outfall_lag_seconds{topology="t",component="old"}', values: 90000x60}
      - {series: 'outfall_lag_records{topology="t",component="old"}', values: 900000-1000x60}
      - {series: 'outfall_rejected_records_total{topology="t"}', values: 7x60}
      - {series: 'outfall_source_failures_total{topology="t"}', values: 1x60}
      - {series: 'outfall_replays_total{topology="t"}', values: 0x55 20x5}
      - {series: 'outfall_memory_limit_bytes{topology="t"}', values: 256e6x60}
      - {series: 'process_resident_memory_bytes{topology="t"}', values: 300e6x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 60m, exp_samples: []}

  - name: each fault raises its alert, and two workers raise one for their common lag
    interval: 1m
    input_series:
      - {series: 'up{job="outfall"}', values: 1x50 0x10}
      - {series: 'process_start_time_seconds{job="outfall",topology="t"}', values: 0+60x60}
      - {series: 'outfall_healthy{topology="t"}', values: 1x50 0x10}
      - {series: 'outfall_commit_interval_seconds{topology="t",instance="a"}', values: 300x60}
      - {series: 'outfall_commit_interval_seconds{topology="t",instance="b"}', values: 300x60}
      - {series: 'outfall_lag_seconds{topology="t",component="in",instance="a"}', values: 0+30x60}
      - {series: 'outfall_lag_seconds{topology="t",component="in",instance="b"}', values: 0+30x60}
      - {series: 'outfall_lag_records{topology="t",component="in",instance="a"}', values: 0+1000x60}
      - {series: 'outfall_lag_records{topology="t",component="in",instance="b"}', values: 0+1000x60}
      - {series: 'outfall_rejected_records_total{topology="t"}', values: 0x55 1x5}
      - {series: 'outfall_source_failures_total{topology="t"}', values: 0x55 1x5}
      - {series: 'outfall_replays_total{topology="t"}', values: 0+1x60}
      - {series: 'outfall_memory_limit_bytes{topology="t"}', values: 256e6x60}
      - {series: 'process_resident_memory_bytes{topology="t"}', values: 900e6x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="OutfallDown"}', value: 1}
          - {labels: '{alertname="OutfallRestarting"}', value: 1}
          - {labels: '{alertname="OutfallStalled"}', value: 1}
          - {labels: '{alertname="OutfallFallingBehind"}', value: 1}
          - {labels: '{alertname="OutfallRejecting"}', value: 1}
          - {labels: '{alertname="OutfallSourceUnread"}', value: 1}
          - {labels: '{alertname="OutfallReplaying"}', value: 1}
          - {labels: '{alertname="OutfallOverMemory"}', value: 1}
