#!/usr/bin/env bash
# Sends one call to a running stack and waits until the API has it.
# Usage: smoke.sh [ENV_FILE [INGEST_URL [API_URL]]]
set -euo pipefail
# shellcheck source=/dev/null
source "${1:-$(dirname "$0")/.env}"
ingest=${2:-http://127.0.0.1:4318}
api=${3:-http://127.0.0.1:4319}

trace=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
now=$(date +%s)000000000
curl --fail-with-body --silent --show-error --retry 5 --output /dev/null "$ingest/v1/traces" \
  --header "authorization: Bearer $TOOLTRAIL_INGEST_KEY" --header "content-type: application/json" \
  --data @- <<JSON
{ "resourceSpans": [{ "scopeSpans": [{ "spans": [{
  "traceId": "$trace", "spanId": "${trace:0:16}", "name": "ping", "kind": 2,
  "startTimeUnixNano": "$now", "endTimeUnixNano": "$now",
  "attributes": [{ "key": "mcp.method.name", "value": { "stringValue": "ping" } }]
}] }] }] }
JSON

for _ in {1..60}; do
  calls=$(curl --silent --header "authorization: Bearer $TOOLTRAIL_TOKEN" "$api/api/v1/calls?traceId=$trace")
  if [[ $calls == *"$trace"* ]]; then
    echo "The call arrived."
    exit
  fi
  sleep 1
done
echo "The call did not arrive within a minute. The API said: $calls" >&2
exit 1
