import { StartupError } from "../startup-error.ts";
import type { Engine, EngineKind } from "./engine.ts";
import { ledgerTables } from "./ledger/tables.ts";
import { sql, unsafeRaw } from "./sql.ts";

/** Far more inserts than a server takes while one is under way, which is all the time that a token must cover. */
const REMEMBERED_TOKENS = 10_000;

const FSYNC = "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1";

const mergeTree = (kind: EngineKind): string => (kind === "replicated" ? "ReplicatedMergeTree" : "MergeTree");

function tokenWindow(kind: EngineKind): string {
  if (kind === "replicated") return `replicated_deduplication_window = ${REMEMBERED_TOKENS}`;
  return `non_replicated_deduplication_window = ${kind === "server" ? REMEMBERED_TOKENS : 0}`;
}

/**
 * Migration N is at position N - 1. A released migration never changes: a change to the record's
 * fields needs a new one, and a test compares the two. Every statement must be safe to run twice.
 */
const migrations = (kind: EngineKind): string[][] => [
  [
    `CREATE TABLE IF NOT EXISTS records (
      workspace LowCardinality(String),
      shard UInt64 CODEC(T64, ZSTD(1)),
      "index" UInt64 CODEC(Delta, ZSTD(1)),
      salt FixedString(16) CODEC(NONE),
      sealedAt DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
      receivedAt DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
      ingestKeyId LowCardinality(String),
      kind LowCardinality(String),
      producer LowCardinality(String),
      seq UInt64 CODEC(T64, ZSTD(1)),
      recovered Bool,
      call UInt64 CODEC(T64, ZSTD(1)),
      step UInt64 CODEC(T64, ZSTD(1)),
      maskKeyId LowCardinality(String),
      startedAt DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
      durationUs UInt64 CODEC(T64, ZSTD(1)),
      traceId FixedString(16),
      spanId FixedString(8),
      parentSpanId FixedString(8),
      inferredChainId FixedString(16),
      spanKind LowCardinality(String),
      name LowCardinality(String),
      service LowCardinality(String),
      serviceVersion LowCardinality(String),
      environment LowCardinality(String),
      host LowCardinality(String),
      side LowCardinality(String),
      server LowCardinality(String),
      serverVersion LowCardinality(String),
      client LowCardinality(String),
      clientVersion LowCardinality(String),
      protocolVersion LowCardinality(String),
      transport LowCardinality(String),
      session String,
      method LowCardinality(String),
      requestId String,
      tool LowCardinality(String),
      toolDigest LowCardinality(String),
      resourceUri String,
      prompt LowCardinality(String),
      skill LowCardinality(String),
      outcome LowCardinality(String),
      errorType LowCardinality(String),
      message String,
      severity UInt64 CODEC(T64, ZSTD(1)),
      user LowCardinality(String),
      agent LowCardinality(String),
      tenant LowCardinality(String),
      clientId LowCardinality(String),
      scopes Array(String),
      assurance LowCardinality(String),
      effect LowCardinality(String),
      decisionSource LowCardinality(String),
      rule LowCardinality(String),
      policy LowCardinality(String),
      policyDigest LowCardinality(String),
      reason String,
      enforced Bool,
      arguments String,
      argumentsBytes UInt64 CODEC(T64, ZSTD(1)),
      argumentsFound Array(String),
      argumentsCut Bool,
      result String,
      resultBytes UInt64 CODEC(T64, ZSTD(1)),
      resultFound Array(String),
      resultCut Bool,
      messageFound Array(String),
      attributes String,
      logOffset UInt64 CODEC(Delta, ZSTD(1)),
      INDEX by_index "index" TYPE minmax GRANULARITY 1,
      INDEX by_trace traceId TYPE bloom_filter(0.0001) GRANULARITY 1,
      INDEX by_chain inferredChainId TYPE bloom_filter(0.0001) GRANULARITY 1,
      PROJECTION producers (
        SELECT workspace, producer, recovered, min(seq), max(seq), count(), max(receivedAt)
        GROUP BY workspace, producer, recovered
      ),
      PROJECTION heads (
        SELECT shard, max("index"), argMax((salt, logOffset, sealedAt), "index") GROUP BY shard
      )
    )
    ENGINE = ${mergeTree(kind)}
    PARTITION BY toDate(sealedAt)
    ORDER BY (workspace, kind, startedAt)
    SETTINGS
      index_granularity = 4096,
      default_compression_codec = 'ZSTD(1)',
      ${FSYNC},
      ${tokenWindow(kind)},
      old_parts_lifetime = 1,
      cleanup_delay_period = 1,
      max_cleanup_delay_period = 1,
      cleanup_delay_period_random_add = 0`,
    `CREATE TABLE IF NOT EXISTS leases (
      holder String, topic String, released Bool, renewedAt DateTime64(3, 'UTC')
    )
    ENGINE = ${mergeTree(kind)} ORDER BY renewedAt TTL toDateTime(renewedAt) + INTERVAL 1 HOUR
    SETTINGS ${FSYNC}`,
    ...ledgerTables(mergeTree(kind).replace("MergeTree", "ReplacingMergeTree"), FSYNC),
  ],
];

/**
 * Brings the database to this program's version, and refuses one that is past it. Several processes
 * may do so at once. A database that is up to date is only read.
 */
export async function migrate(engine: Engine): Promise<void> {
  const known = migrations(engine.kind);
  const applied = await appliedVersion(engine);
  if (applied > known.length) {
    throw new StartupError(
      `The data was written by a newer Tooltrail (schema ${applied}; this one knows ${known.length}). ` +
        "Upgrade Tooltrail, or use another data folder or database.",
    );
  }
  for (const [position, statements] of [...known.entries()].slice(applied)) {
    const versions = `CREATE TABLE IF NOT EXISTS migrations (version UInt32, appliedAt DateTime('UTC') DEFAULT now())
      ENGINE = ${mergeTree(engine.kind)} ORDER BY version SETTINGS ${FSYNC}`;
    for (const statement of [versions, ...statements]) await engine.execute(unsafeRaw(statement));
    await engine.execute(sql`INSERT INTO migrations (version) SELECT ${position + 1}`);
  }
}

async function appliedVersion(engine: Engine): Promise<number> {
  const [exists] = await engine.lookUp<[number]>(sql`EXISTS TABLE migrations`);
  if (!exists?.[0]) return 0;
  const [latest] = await engine.lookUp<[number]>(sql`SELECT max(version) FROM migrations`);
  return latest?.[0] ?? 0;
}
