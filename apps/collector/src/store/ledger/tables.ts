/** The ledger's own tables. Writing any of their rows twice does no harm. */
export function ledgerTables(replacing: string, settings: string): string[] {
  const table = (name: string, columns: string, order: string, version = ""): string =>
    `CREATE TABLE IF NOT EXISTS ${name} (${columns})
    ENGINE = ${replacing}(${version}) ORDER BY (${order}) SETTINGS ${settings}`;
  return [
    // A checkpoint proves all that an earlier one did, so merges keep only the last of each hour and key.
    table(
      "checkpoints",
      "shard UInt64, hour UInt32, publicKey String, size UInt64, signedAtMs UInt64, note String, frontier String",
      "shard, hour, publicKey",
      "size",
    ),
    table("handovers", "note String", "note"),
    table("blocks", "shard UInt64, position UInt64, hash FixedString(32)", "shard, position"),
    table(
      "remnants",
      "shard UInt64, start UInt64, level UInt8, erased Bool, hash FixedString(32)",
      "shard, start, level",
    ),
    table(
      "removed_numbers",
      "producer String, workspace String, recovered Bool, first UInt64, last UInt64",
      "producer, workspace, recovered, first, last",
    ),
    table(
      "erased_moments",
      `startedAt DateTime64(6, 'UTC'), workspace String, kind String, spanId FixedString(8), service String,
      severity UInt64`,
      "startedAt, workspace, kind, spanId, service, severity",
    ),
  ];
}
