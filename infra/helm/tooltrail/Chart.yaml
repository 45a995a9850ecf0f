apiVersion: v2
name: tooltrail
description: Tooltrail's ingest, writer and api roles, on your Kafka and ClickHouse
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
