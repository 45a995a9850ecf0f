import type { Engine } from "../engine.ts";
import { sql, unsafeRaw } from "../sql.ts";

/** The ledger's own tables, with their columns and order. Writing any of their rows twice does no harm. */
// biome-ignore format: one line for each table
const TABLES = {
  // A checkpoint proves all that an earlier one did, so merges keep only the last of each hour and key.
  checkpoints: ["shard UInt64, hour UInt32, publicKey String, size UInt64, signedAtMs UInt64, note String, frontier String", "shard, hour, publicKey"],
  handovers: ["note String", "note"],
  blocks: ["shard UInt64, position UInt64, hash FixedString(32)", "shard, position"],
  remnants: ["shard UInt64, start UInt64, level UInt8, erased Bool, hash FixedString(32)", "shard, start, level"],
  removed_numbers: ["producer String, workspace String, recovered Bool, first UInt64, last UInt64", "producer, workspace, recovered, first, last"],
  erased_moments: ["startedAt DateTime64(6, 'UTC'), workspace String, kind String, spanId FixedString(8), service String, severity UInt64", "startedAt, workspace, kind, spanId, service, severity"],
} as const;

export type LedgerTable = keyof typeof TABLES;
export const LEDGER_TABLES = Object.keys(TABLES) as LedgerTable[];

export function ledgerTables(replacing: string, settings: string): string[] {
  return Object.entries(TABLES).map(
    ([name, [columns, order]]) => `CREATE TABLE IF NOT EXISTS ${name} (${columns})
      ENGINE = ${replacing}(${name === "checkpoints" ? "size" : ""}) ORDER BY (${order}) SETTINGS ${settings}`,
  );
}

const PAGE_ROWS = 100_000;

/** A whole table as RowBinary. Rows that are added meanwhile may make others appear twice. */
export async function* dumpTable(engine: Engine, table: LedgerTable): AsyncGenerator<Uint8Array> {
  const sorted = unsafeRaw(`${table} FINAL ORDER BY ${TABLES[table][1]}`);
  for (let offset = 0; ; offset += PAGE_ROWS) {
    const page = await engine.readBytes(sql`SELECT * FROM ${sorted} LIMIT ${PAGE_ROWS} OFFSET ${offset}`);
    if (page.length === 0) return;
    yield page;
  }
}

export function loadTable(
  engine: Engine,
  table: LedgerTable,
  data: Uint8Array,
  token: string,
): Promise<void> {
  return engine.insert({
    target: unsafeRaw(table),
    structure: TABLES[table][0],
    data,
    condition: sql`1`,
    minFreeBytes: 0,
    token,
  });
}
