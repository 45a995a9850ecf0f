name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

env:
  NODE_VERSION: "20"
  COMPOSE_FILE: infra/compose/compose.yaml

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6.0.2
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6.4.0
        with: { node-version: "${{ env.NODE_VERSION }}" }
      - run: CONDA_EXE="$CONDA/bin/conda" .ci/run

  containers:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6.0.2
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6.4.0
        with: { node-version: "${{ env.NODE_VERSION }}" }
      - run: npm run build
      - run: node apps/cli/dist/tooltrail.js keys generate --out infra/compose/.env
      - name: Start Kafka, ClickHouse and the roles
        run: docker compose --file "$COMPOSE_FILE" --file infra/compose/test-stores.yaml up --build --wait
      - name: Follow a call from ingest to the API
        run: infra/compose/smoke.sh
      - name: Run the cluster suite on the containers
        run: |
          password=$(sed -n 's/^TOOLTRAIL_CLICKHOUSE_PASSWORD=//p' infra/compose/.env)
          echo "::add-mask::$password"
          TOOLTRAIL_KAFKA_BROKERS=127.0.0.1:19092 \
            TOOLTRAIL_CLICKHOUSE_URL="http://tooltrail:$password@127.0.0.1:18123" npm run test:cluster
      - if: failure()
        run: docker compose logs --tail 200

  dependencies:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6.0.2
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6.4.0
        with: { node-version: "${{ env.NODE_VERSION }}" }
      - run: npm ci --ignore-scripts --no-audit
      - run: npm audit --omit=dev --audit-level=high
      - run: npm audit signatures
      - run: npm sbom --omit=dev --sbom-format cyclonedx > sbom.cdx.json
      - uses: actions/upload-artifact@v6.0.0
        with: { name: sbom, path: sbom.cdx.json }

  # The only job that may write, and only for a tag that passed the others.
  release:
    if: github.ref_type == 'tag'
    needs: [checks, containers, dependencies]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      actions: read
      packages: write
      id-token: write
    steps:
      - uses: actions/checkout@v6.0.2
        with: { persist-credentials: false }
      - uses: sigstore/cosign-installer@v4.1.2
      - name: Build, push and sign the image, with its SBOM
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          gh run download "$GITHUB_RUN_ID" --name sbom
          docker build --file infra/Dockerfile --tag "$image" .
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker push "$image"
          pushed=$(docker inspect --format '{{index .RepoDigests 0}}' "$image")
          cosign sign --yes "$pushed"
          cosign attest --yes --type cyclonedx --predicate sbom.cdx.json "$pushed"
