# Kafka, ClickHouse and the three roles on one machine. No secret has a default:
#
#   tooltrail keys generate --out infra/compose/.env
#   docker compose --file infra/compose/compose.yaml up --build --wait
name: tooltrail

x-role: &role
  build:
    context: ../..
    dockerfile: infra/Dockerfile
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp, "/var/lib/tooltrail:uid=1000,gid=1000,mode=0700"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: 2g
  stop_grace_period: 30s

x-metrics: &metrics
  TOOLTRAIL_METRICS_TOKEN: ${TOOLTRAIL_METRICS_TOKEN:?run tooltrail keys generate}

x-keys: &keys
  TOOLTRAIL_INGEST_KEY: ${TOOLTRAIL_INGEST_KEY:?run tooltrail keys generate}
  TOOLTRAIL_MASK_KEY: ${TOOLTRAIL_MASK_KEY:?run tooltrail keys generate}
  TOOLTRAIL_ACCESS_KEY: ${TOOLTRAIL_ACCESS_KEY:?run tooltrail keys generate}

x-ledger: &ledger
  TOOLTRAIL_LEDGER_CHECKPOINT_DIR: /var/lib/tooltrail-checkpoints

x-kafka: &kafka
  TOOLTRAIL_KAFKA_BROKERS: kafka:9092

x-clickhouse: &clickhouse
  TOOLTRAIL_CLICKHOUSE_URL: http://clickhouse:8123
  TOOLTRAIL_CLICKHOUSE_USERNAME: tooltrail
  TOOLTRAIL_CLICKHOUSE_PASSWORD: &clickhouse-password ${TOOLTRAIL_CLICKHOUSE_PASSWORD:?run tooltrail keys generate}

services:
  ingest:
    <<: *role
    environment:
      <<: [*metrics, *keys, *kafka]
      TOOLTRAIL_ROLES: ingest
      TOOLTRAIL_GRPC_PORT: "4317"
    ports: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]
    networks: [front, stores]
    depends_on:
      kafka: { condition: service_healthy }

  writer:
    <<: *role
    environment:
      <<: [*metrics, *kafka, *clickhouse, *ledger]
      TOOLTRAIL_ROLES: writer
      TOOLTRAIL_LEDGER_SIGNING_KEY: ${TOOLTRAIL_LEDGER_SIGNING_KEY:?run tooltrail keys generate}
      TOOLTRAIL_LEDGER_PREVIOUS_SIGNING_KEY: ${TOOLTRAIL_LEDGER_PREVIOUS_SIGNING_KEY:-}
    volumes: ["checkpoints:/var/lib/tooltrail-checkpoints"]
    networks: [stores]
    depends_on:
      kafka: { condition: service_healthy }
      clickhouse: { condition: service_healthy }

  api:
    <<: *role
    environment:
      <<: [*metrics, *keys, *kafka, *clickhouse, *ledger]
      TOOLTRAIL_ROLES: api
      TOOLTRAIL_TOKEN: ${TOOLTRAIL_TOKEN:?run tooltrail keys generate}
      TOOLTRAIL_PUBLIC_URL: ${TOOLTRAIL_PUBLIC_URL:-}
      TOOLTRAIL_LEDGER_PUBLIC_KEY: ${TOOLTRAIL_LEDGER_PUBLIC_KEY:?run tooltrail keys generate}
      TOOLTRAIL_OIDC_ISSUER: ${TOOLTRAIL_OIDC_ISSUER:-}
      TOOLTRAIL_OIDC_CLIENT_ID: ${TOOLTRAIL_OIDC_CLIENT_ID:-}
      TOOLTRAIL_OIDC_CLIENT_SECRET: ${TOOLTRAIL_OIDC_CLIENT_SECRET:-}
      TOOLTRAIL_OIDC_SCOPES: ${TOOLTRAIL_OIDC_SCOPES:-}
      TOOLTRAIL_OIDC_GROUPS_CLAIM: ${TOOLTRAIL_OIDC_GROUPS_CLAIM:-}
      TOOLTRAIL_OIDC_GROUP_ROLES: ${TOOLTRAIL_OIDC_GROUP_ROLES:-}
    volumes: ["checkpoints:/var/lib/tooltrail-checkpoints:ro"]
    ports: ["127.0.0.1:4319:4318"]
    networks: [front, stores]
    depends_on:
      kafka: { condition: service_healthy }
      clickhouse: { condition: service_healthy }

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # A lone broker has no replica to fall back on, so it must flush before it acknowledges.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
    volumes: ["kafka:/var/lib/kafka/data"]
    networks: [stores]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:9092"]
      interval: 15s
      timeout: 15s
      start_period: 90s

  clickhouse:
    image: clickhouse/clickhouse-server:26.7.5.10
    restart: unless-stopped
    security_opt: ["no-new-privileges:true"]
    ulimits:
      nofile: 262144
    environment:
      CLICKHOUSE_USER: tooltrail
      CLICKHOUSE_PASSWORD: *clickhouse-password
    volumes: ["clickhouse:/var/lib/clickhouse"]
    networks: [stores]
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      timeout: 5s
      start_period: 60s

networks:
  front: {}
  # Has no route out, and nothing on it is published.
  stores: { internal: true }

volumes:
  checkpoints: {}
  kafka: {}
  clickhouse: {}
