rule_files: [alerts.yaml]

tests:
  - name: one silent producer among live ones, a wholly silent service, and one that ended
    interval: 1m
    input_series:
      - { series: 'tooltrail_producers{service="billing",state="silent",instance="a"}', values: 0x4 1x20 }
      - { series: 'tooltrail_producers{service="billing",state="live",instance="a"}', values: 1x4 0x20 }
      - { series: 'tooltrail_producers{service="billing",state="live",instance="b"}', values: 1x25 }
      - { series: 'tooltrail_producers{service="search",state="silent",instance="a"}', values: 0x4 1x20 }
      - { series: 'tooltrail_producers{service="search",state="live",instance="a"}', values: 1x4 0x20 }
      - { series: 'tooltrail_producers{service="job",state="silent",instance="a"}', values: 0x25 }
      - { series: 'tooltrail_producers{service="job",state="live",instance="a"}', values: 1x4 0x20 }
    alert_rule_test:
      - { eval_time: 6m, alertname: TooltrailProducerSilent }
      - eval_time: 8m
        alertname: TooltrailProducerSilent
        exp_alerts:
          - exp_labels: { service: billing, severity: warning }
            exp_annotations:
              { summary: Producers of billing stopped reporting without saying that they ended. }
          - exp_labels: { service: search, severity: warning }
            exp_annotations:
              { summary: Producers of search stopped reporting without saying that they ended. }
      - eval_time: 8m
        alertname: TooltrailServiceSilent
        exp_alerts:
          - exp_labels: { service: search, severity: critical }
            exp_annotations: { summary: No producer of search is reporting. }

  - name: of three services that a restarted writer forgot, one returns, one had ended, and one is gone
    interval: 1m
    input_series:
      - { series: 'tooltrail_producers{service="billing",state="live",instance="old"}', values: 1x4 stale }
      - { series: 'tooltrail_producers{service="billing",state="live",instance="new"}', values: _x10 1x20 }
      - { series: 'tooltrail_producers{service="job",state="live",instance="old"}', values: 1x3 0 stale }
      - { series: 'tooltrail_producers{service="search",state="live",instance="old"}', values: 1x4 stale }
    alert_rule_test:
      - { eval_time: 14m, alertname: TooltrailServiceSilent }
      - eval_time: 20m
        alertname: TooltrailServiceSilent
        exp_alerts:
          - exp_labels: { service: search, severity: critical }
            exp_annotations: { summary: No producer of search is reporting. }

  - name: a single loss fires, also in a series that is new, and clears
    interval: 1m
    input_series:
      - { series: 'tooltrail_records_lost_total{service="billing"}', values: 0x39 7x60 }
      - { series: 'tooltrail_records_lost_total{service="search"}', values: 0x100 }
      - { series: 'tooltrail_offsets_expired_total{shard="2"}', values: _x40 9x60 }
      - { series: 'tooltrail_dead_letters_total{reason="undecodable"}', values: _x40 1x60 }
    alert_rule_test:
      - { eval_time: 39m, alertname: TooltrailRecordsLost }
      - eval_time: 42m
        alertname: TooltrailRecordsLost
        exp_alerts:
          - exp_labels: { service: billing, severity: critical }
            exp_annotations: { summary: A full journal of billing dropped records. }
      - eval_time: 42m
        alertname: TooltrailOffsetsExpired
        exp_alerts:
          - exp_labels: { shard: "2", severity: critical }
            exp_annotations: { summary: Kafka deleted messages of shard 2 before they were stored. }
      - eval_time: 42m
        alertname: TooltrailDeadLetters
        exp_alerts:
          - exp_labels: { reason: undecodable, severity: warning }
            exp_annotations: { summary: "Messages went to the dead-letter topic: undecodable." }
      - { eval_time: 90m, alertname: TooltrailRecordsLost }
      - { eval_time: 90m, alertname: TooltrailOffsetsExpired }
      - { eval_time: 90m, alertname: TooltrailDeadLetters }

  - name: a shard that is behind, one that moved, and one that nobody took over
    interval: 1m
    input_series:
      - { series: 'tooltrail_writer_lag_seconds{shard="0",instance="a"}', values: 0+60x20 }
      - { series: 'tooltrail_writer_lag_seconds{shard="1",instance="b"}', values: 0x4 stale }
      - { series: 'tooltrail_writer_lag_seconds{shard="1",instance="a"}', values: _x6 200 1x14 }
      - { series: 'tooltrail_writer_lag_seconds{shard="2",instance="b"}', values: 0x4 stale }
      - { series: 'up{job="tooltrail",instance="a"}', values: 1x20 }
      - { series: 'up{job="tooltrail",instance="b"}', values: 1x4 0x16 }
    alert_rule_test:
      - eval_time: 12m
        alertname: TooltrailWriterBehind
        exp_alerts:
          - exp_labels: { shard: "0", severity: critical }
            exp_annotations: { summary: Shard 0 is more than two minutes behind. }
      - eval_time: 12m
        alertname: TooltrailShardUnattended
        exp_alerts:
          - exp_labels: { shard: "2", severity: critical }
            exp_annotations: { summary: No writer holds shard 2. }
      - { eval_time: 4m, alertname: TooltrailDown }
      - eval_time: 12m
        alertname: TooltrailDown
        exp_alerts:
          - exp_labels: { job: tooltrail, instance: b, severity: critical }
            exp_annotations: { summary: A collector cannot be scraped. }

  - name: lasting refusals fire, but neither a burst nor an SDK that offers metrics
    interval: 1m
    input_series:
      - { series: 'tooltrail_ingest_refused_total{reason="unauthenticated"}', values: 0+3x30 }
      - { series: 'tooltrail_ingest_refused_total{reason="backlog"}', values: 0x17 50x12 }
      - { series: 'tooltrail_ingest_refused_total{reason="unsupported_signal"}', values: 0+1x30 }
      - { series: tooltrail_forward_dropped_total, values: 0+10x30 }
    alert_rule_test:
      - eval_time: 20m
        alertname: TooltrailIngestRefusing
        exp_alerts:
          - exp_labels: { reason: unauthenticated, severity: warning }
            exp_annotations: { summary: "Ingest keeps refusing records: unauthenticated." }
      - eval_time: 20m
        alertname: TooltrailForwardDropping
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Records are stored but not forwarded. }

  - name: each side is judged alone, and neither junk names nor a rare call fire
    interval: 1m
    input_series:
      - {
          series: 'tooltrail_calls_total{side="server",server="billing",method="tools/call",tool="refund",outcome="ok"}',
          values: 0+100x20,
        }
      - {
          series: 'tooltrail_calls_total{side="server",server="billing",method="tools/call",tool="(other)",outcome="error"}',
          values: 0+100x20,
        }
      - {
          series: 'tooltrail_calls_total{side="client",server="billing",method="tools/call",tool="refund",outcome="ok"}',
          values: 0+40x20,
        }
      - {
          series: 'tooltrail_calls_total{side="client",server="billing",method="tools/call",tool="refund",outcome="timeout"}',
          values: 0+60x20,
        }
      - {
          series: 'tooltrail_calls_total{side="server",server="rare",method="tools/call",tool="sync",outcome="error"}',
          values: 0+1x20,
        }
      - {
          series: 'tooltrail_calls_total{side="proxy",server="files",method="tools/call",tool="write",outcome="denied"}',
          values: 0+30x20,
        }
      - {
          series: 'tooltrail_denials_total{side="proxy",server="files",tool="write",effect="deny",enforced="true"}',
          values: 0+30x20,
        }
      - {
          series: 'tooltrail_denials_total{side="server",server="billing",tool="refund",effect="deny",enforced="false"}',
          values: 0+100x20,
        }
    alert_rule_test:
      - eval_time: 15m
        alertname: McpServerFailing
        exp_alerts:
          - exp_labels: { side: client, server: billing, severity: critical }
            exp_annotations: { summary: "Over 10% of calls to billing fail, as the client sees it." }
      - eval_time: 15m
        alertname: McpToolFailing
        exp_alerts:
          - exp_labels: { side: client, server: billing, tool: refund, severity: warning }
            exp_annotations: { summary: "Most calls to refund on billing fail, as the client sees it." }
      - eval_time: 15m
        alertname: McpDenialsHigh
        exp_alerts:
          - exp_labels: { side: proxy, server: files, severity: warning }
            exp_annotations: { summary: "Over 20% of calls to files are denied, as the proxy sees it." }
