# Expects the scrape job to be named "tooltrail". docs/operations.md says what to do about each alert.
groups:
  - name: tooltrail-trail
    rules:
      - alert: TooltrailProducerSilent
        expr: sum by (service) (tooltrail_producers{state="silent"}) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "Producers of {{ $labels.service }} stopped reporting without saying that they ended."

      # The second half finds a service that was live before a writer restarted, and never since.
      - alert: TooltrailServiceSilent
        expr: |
          (sum by (service) (tooltrail_producers{state="silent"}) > 0
            unless sum by (service) (tooltrail_producers{state="live"}) > 0)
          or (sum by (service) (last_over_time(tooltrail_producers{state="live"}[1h])) > 0
            unless sum by (service) (count_over_time(tooltrail_producers[11m])))
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No producer of {{ $labels.service }} is reporting."

      # increase() misses a series that appears already above zero, hence each second half.
      - alert: TooltrailRecordsLost
        expr: |
          sum by (service) (increase(tooltrail_records_lost_total[30m]) > 0
            or (tooltrail_records_lost_total > 0 unless tooltrail_records_lost_total offset 30m))
        labels: { severity: critical }
        annotations:
          summary: "A full journal of {{ $labels.service }} dropped records."

      - alert: TooltrailOffsetsExpired
        expr: |
          sum by (shard) (increase(tooltrail_offsets_expired_total[30m]) > 0
            or (tooltrail_offsets_expired_total > 0 unless tooltrail_offsets_expired_total offset 30m))
        labels: { severity: critical }
        annotations:
          summary: "Kafka deleted messages of shard {{ $labels.shard }} before they were stored."

      - alert: TooltrailDeadLetters
        expr: |
          sum by (reason) (increase(tooltrail_dead_letters_total[30m]) > 0
            or (tooltrail_dead_letters_total > 0 unless tooltrail_dead_letters_total offset 30m))
        labels: { severity: warning }
        annotations:
          summary: "Messages went to the dead-letter topic: {{ $labels.reason }}."

  - name: tooltrail-pipeline
    rules:
      - alert: TooltrailDown
        expr: up{job="tooltrail"} == 0 or absent(up{job="tooltrail"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A collector cannot be scraped.

      - alert: TooltrailWriterBehind
        expr: max by (shard) (tooltrail_writer_lag_seconds) > 120
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Shard {{ $labels.shard }} is more than two minutes behind."

      - alert: TooltrailShardUnattended
        expr: |
          max by (shard) (max_over_time(tooltrail_writer_lag_seconds[6h]))
            unless max by (shard) (tooltrail_writer_lag_seconds)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No writer holds shard {{ $labels.shard }}."

      - alert: TooltrailIngestRefusing
        expr: sum by (reason) (rate(tooltrail_ingest_refused_total{reason!="unsupported_signal"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Ingest keeps refusing records: {{ $labels.reason }}."

      - alert: TooltrailForwardDropping
        expr: sum(rate(tooltrail_forward_dropped_total[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Records are stored but not forwarded.

  # A call is counted by each side that saw it, so every sum keeps the side apart.
  - name: tooltrail-mcp
    rules:
      - alert: McpServerFailing
        expr: |
          sum by (side, server) (rate(tooltrail_calls_total{outcome=~"error|timeout|interrupted", tool!="(other)"}[5m]))
            / (sum by (side, server) (rate(tooltrail_calls_total{tool!="(other)"}[5m])) > 0.05) > 0.1
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "Over 10% of calls to {{ $labels.server }} fail, as the {{ $labels.side }} sees it."

      - alert: McpToolFailing
        expr: |
          sum by (side, server, tool) (rate(tooltrail_calls_total{outcome=~"tool_error|error|timeout", method="tools/call", tool!="(other)"}[5m]))
            / (sum by (side, server, tool) (rate(tooltrail_calls_total[5m])) > 0.05) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Most calls to {{ $labels.tool }} on {{ $labels.server }} fail, as the {{ $labels.side }} sees it."

      - alert: McpDenialsHigh
        expr: |
          sum by (side, server) (rate(tooltrail_denials_total{effect="deny", enforced="true"}[5m]))
            / (sum by (side, server) (rate(tooltrail_calls_total[5m])) > 0.05) > 0.2
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over 20% of calls to {{ $labels.server }} are denied, as the {{ $labels.side }} sees it."
