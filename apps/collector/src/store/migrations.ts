import { StartupError } from "../startup-error.ts";
import type { Engine } from "./engine.ts";
import { sql, unsafeRaw } from "./sql.ts";

/**
 * Migration N is at position N - 1. A released migration never changes: a change to the record's
 * fields needs a new one, and a test compares the two. Every statement must be safe to run twice.
 */
const MIGRATIONS: readonly (readonly string[])[] = [
  [
    `CREATE TABLE IF NOT EXISTS tooltrail.records (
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
      INDEX by_index "index" TYPE minmax GRANULARITY 1,
      INDEX by_trace traceId TYPE bloom_filter(0.0001) GRANULARITY 1,
      INDEX by_chain inferredChainId TYPE bloom_filter(0.0001) GRANULARITY 1,
      PROJECTION producers (
        SELECT workspace, producer, recovered, min(seq), max(seq), count(), max(receivedAt)
        GROUP BY workspace, producer, recovered
      )
    )
    ENGINE = MergeTree
    PARTITION BY toDate(sealedAt)
    ORDER BY (workspace, kind, startedAt)
    SETTINGS
      index_granularity = 4096,
      default_compression_codec = 'ZSTD(1)',
      fsync_after_insert = 1,
      fsync_part_directory = 1,
      min_rows_to_fsync_after_merge = 1,
      min_free_disk_bytes_to_perform_insert = 268435456,
      non_replicated_deduplication_window = 0,
      cleanup_delay_period = 1,
      max_cleanup_delay_period = 1,
      cleanup_delay_period_random_add = 0`,
  ],
];

/** Brings the database to this program's version, and refuses one that is past it. */
export async function migrate(engine: Engine): Promise<void> {
  await engine.execute(sql`CREATE DATABASE IF NOT EXISTS tooltrail`);
  await engine.execute(sql`
    CREATE TABLE IF NOT EXISTS tooltrail.migrations (version UInt32, appliedAt DateTime('UTC') DEFAULT now())
    ENGINE = MergeTree ORDER BY version
    SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1`);
  const [[applied] = [0]] = await engine.lookUp<[number]>(sql`SELECT max(version) FROM tooltrail.migrations`);
  if (applied > MIGRATIONS.length) {
    throw new StartupError(
      `The data was written by a newer Tooltrail (schema ${applied}; this one knows ${MIGRATIONS.length}). ` +
        "Upgrade Tooltrail, or use another data folder.",
    );
  }
  for (const [position, statements] of [...MIGRATIONS.entries()].slice(applied)) {
    for (const statement of statements) await engine.execute(unsafeRaw(statement));
    await engine.execute(sql`INSERT INTO tooltrail.migrations (version) SELECT ${position + 1}`);
  }
}
