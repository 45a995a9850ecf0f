image:
  # Where you pushed the image that infra/Dockerfile builds. Required.
  repository: ""
  # The chart's appVersion by default.
  tag: ""
  # sha256:…, to pin by digest.
  digest: ""
  pullSecrets: []

secret:
  # A Secret whose keys are variable names, as from "tooltrail keys generate". Required.
  name: ""
  # Its further keys, such as TOOLTRAIL_KAFKA_SASL_PASSWORD or TOOLTRAIL_OIDC_CLIENT_SECRET.
  extraKeys: []

checkpoints:
  # A ReadWriteMany claim that keeps the signed checkpoints outside the database.
  # Required, unless extraKeys has TOOLTRAIL_LEDGER_WEBHOOK_URL.
  claimName: ""

# The collector's configuration file, less its secrets, ports and roles. See docs/configuration.md.
settings:
  kafka:
    # Required.
    brokers: []
  clickhouse:
    # Required.
    url: ""

roles:
  ingest:
    replicas: 2
    resources:
      requests: { cpu: 500m, memory: 512Mi }
      limits: { cpu: "2", memory: 2Gi }
  writer:
    replicas: 2
    resources:
      requests: { cpu: 500m, memory: 512Mi }
      limits: { cpu: "2", memory: 2Gi }
  api:
    replicas: 2
    resources:
      requests: { cpu: 100m, memory: 256Mi }
      limits: { cpu: "1", memory: 2Gi }

# Serves the dashboard, the API and OTLP/HTTP at https://HOST, which becomes the publicUrl.
ingress:
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# A role may reach DNS, and the ports in `settings` at these peers, and nothing else.
networkPolicy:
  enabled: true
  dns:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: kube-system }
  # Each is the pods of this namespace by default.
  kafka: [{ podSelector: {} }]
  clickhouse: [{ podSelector: {} }]
  forward: [{ podSelector: {} }]
  oidc: [{ podSelector: {} }]
  webhook: [{ podSelector: {} }]
  # The webhook's address is a secret, so the chart cannot read its port.
  webhookPort: 443
  # Who may connect. Anyone by default, since every route is authenticated.
  from: []

# For the Prometheus Operator.
monitoring:
  podMonitor: false
  # Give it with --set-file monitoring.rules=infra/prometheus/alerts.yaml.
  rules: ""
  labels: {}

podAnnotations: {}
nodeSelector: {}
tolerations: []
