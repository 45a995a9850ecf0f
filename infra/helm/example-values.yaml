image:
  repository: registry.example.com/tooltrail

secret:
  name: tooltrail
  extraKeys: [TOOLTRAIL_KAFKA_SASL_PASSWORD, TOOLTRAIL_KAFKA_TLS_CA, TOOLTRAIL_OIDC_CLIENT_SECRET]

checkpoints:
  claimName: tooltrail-checkpoints

settings:
  kafka:
    brokers: ["kafka-0.kafka.svc:9093", "kafka-1.kafka.svc:9093"]
    saslMechanism: scram-sha-512
    saslUsername: tooltrail
  clickhouse:
    url: https://clickhouse.example.com:8443
    username: tooltrail
  oidc:
    issuer: https://login.example.com
    clientId: tooltrail
    groupRoles: { platform: administrator, on-call: viewer }

ingress:
  host: tooltrail.example.com
  tlsSecret: tooltrail-tls

networkPolicy:
  kafka:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: kafka }
  clickhouse:
    - ipBlock: { cidr: 192.0.2.0/24 }
  oidc:
    - ipBlock: { cidr: 198.51.100.0/24 }

monitoring:
  podMonitor: true
