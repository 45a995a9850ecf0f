image:
  repository: registry.example.com/tooltrail

secret:
  name: tooltrail
  extraKeys: [TOOLTRAIL_KAFKA_SASL_PASSWORD, TOOLTRAIL_KAFKA_TLS_CA]

settings:
  kafka:
    brokers: ["kafka-0.kafka.svc:9093", "kafka-1.kafka.svc:9093"]
    saslMechanism: scram-sha-512
    saslUsername: tooltrail
  clickhouse:
    url: https://clickhouse.example.com:8443
    username: tooltrail

ingress:
  host: tooltrail.example.com
  tlsSecret: tooltrail-tls

networkPolicy:
  kafka:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: kafka }
  clickhouse:
    - ipBlock: { cidr: 192.0.2.0/24 }

monitoring:
  podMonitor: true
