# Prometheus alert rules for the files that tidemark's --metrics keeps. Add this file to rule_files.
groups:
  - name: tidemark
    rules:
      - alert: MemoryGrowing
        expr: tidemark_growth_bytes_per_second > 0 and tidemark_growth_established == 1 and tidemark_recording == 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }} on {{ $labels.instance }} is growing by {{ $value | humanize1024 }}B a second"

      - alert: MemoryLimitNear
        expr: >-
          tidemark_time_to_limit_seconds < 6 * 3600
          and ignoring (limit) (tidemark_growth_established == 1 and tidemark_recording == 1)
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.target }} on {{ $labels.instance }} may run out of memory in {{ $value | humanizeDuration }}"

      - alert: MemoryOomKill
        expr: increase(tidemark_oom_kills_total[15m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "A process of {{ $labels.target }} on {{ $labels.instance }} was killed, out of memory"

      - alert: MemoryRecorderSilent
        expr: time() - tidemark_judged_timestamp_seconds > 15 * 60 and tidemark_recording == 1
        labels:
          severity: warning
        annotations:
          summary: "The recorder of {{ $labels.target }} on {{ $labels.instance }} has stopped without closing its run"
