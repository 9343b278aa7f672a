# For promtool test rules.
rule_files: [../../installers/tidemark-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'tidemark_recording{target="api", instance="a"}', values: 1x40}
      - {series: 'tidemark_growth_established{target="api", instance="a"}', values: 0x4 1x35}
      - {series: 'tidemark_growth_bytes_per_second{target="api", instance="a"}', values: 2048x40}
      - {series: 'tidemark_time_to_limit_seconds{target="api", instance="a", limit="cgroup"}', values: 30000x9 3600x30}
      - {series: 'tidemark_oom_kills_total{target="api", instance="a"}', values: 0x14 1x25}
      - {series: 'tidemark_judged_timestamp_seconds{target="api", instance="a"}', values: 0+60x20 1200x20}
    alert_rule_test:
      - {eval_time: 3m, alertname: MemoryGrowing}
      - eval_time: 6m
        alertname: MemoryGrowing
        exp_alerts:
          - exp_labels: {target: api, instance: a, severity: warning}
            exp_annotations: {summary: api on a is growing by 2kiB a second}
      - {eval_time: 6m, alertname: MemoryLimitNear}
      - eval_time: 12m
        alertname: MemoryLimitNear
        exp_alerts:
          - exp_labels: {target: api, instance: a, limit: cgroup, severity: critical}
            exp_annotations: {summary: api on a may run out of memory in 1h 0m 0s}
      - {eval_time: 12m, alertname: MemoryOomKill}
      - eval_time: 17m
        alertname: MemoryOomKill
        exp_alerts:
          - exp_labels: {target: api, instance: a, severity: critical}
            exp_annotations: {summary: "A process of api on a was killed, out of memory"}
      - {eval_time: 30m, alertname: MemoryRecorderSilent}
      - eval_time: 38m
        alertname: MemoryRecorderSilent
        exp_alerts:
          - exp_labels: {target: api, instance: a, severity: warning}
            exp_annotations: {summary: The recorder of api on a has stopped without closing its run}
