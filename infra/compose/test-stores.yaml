# Added to compose.yaml, this opens Kafka and ClickHouse on loopback for `npm run test:cluster`.
services:
  kafka:
    environment:
      KAFKA_LISTENERS: PLAINTEXT://:9092,HOST://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092,HOST://127.0.0.1:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
    ports: ["127.0.0.1:19092:19092"]
    networks: [front, stores]

  clickhouse:
    ports: ["127.0.0.1:18123:8123"]
    networks: [front, stores]
