import { type Range, type RowSet, sizeOf, unionOf } from "@tooltrail/ledger";
import type { Row } from "@tooltrail/record";
import { selecting, TABLE } from "../columns.ts";
import type { Engine } from "../engine.ts";
import { type Sql, sql } from "../sql.ts";
import { exceptRows, findRows, piecesOf, rowsAt, UNHURRIED, windowsOf } from "./row-sets.ts";

/** Bounds what one query keeps in memory. */
const BATCH_ROWS = 131_072;

/** A proxy never pairs with a proxy, so the longest hop is client, proxy, server. */
const MAX_LINKS_IN_HOP = 2;

const CALL = sql`workspace, startedAt, producer, call`;
const SENDS = sql`(notEmpty(spanId) AND (spanKind = 'client' OR side = 'proxy'))`;
const RECEIVES = sql`(notEmpty(parentSpanId) AND (spanKind = 'server' OR side = 'proxy'))`;

// biome-ignore format: grouped by meaning
const FOR_PAIRING = selecting([
  "shard", "index", "startedAt", "producer", "call", "step", "recovered",
  "traceId", "spanId", "parentSpanId", "method", "tool", "spanKind", "side",
]);

export function* batchesOf(rows: RowSet): Generator<[shard: number, ranges: Range[]]> {
  for (const [shard, ranges] of piecesOf(rows))
    for (const window of windowsOf(ranges, BATCH_ROWS, Number.POSITIVE_INFINITY)) yield [shard, window];
}

const sharesCall = (calls: Sql): Sql => sql`producer != '' AND (${CALL}) IN (SELECT ${CALL} FROM ${calls})`;

/** At either end. The condition on the trace alone lets the database use its index. */
function sharesLink(calls: Sql): Sql {
  const links = sql`
    SELECT workspace, traceId, spanId, method, tool FROM ${calls} AND ${SENDS} UNION ALL
    SELECT workspace, traceId, parentSpanId, method, tool FROM ${calls} AND ${RECEIVES}`;
  return sql`traceId IN (SELECT traceId FROM ${calls} AND notEmpty(traceId)) AND (
    (${SENDS} AND (workspace, traceId, spanId, method, tool) IN (${links})) OR
    (${RECEIVES} AND (workspace, traceId, parentSpanId, method, tool) IN (${links})))`;
}

/**
 * These rows, the other rows of their calls, and every row of any view that may be of the same calls.
 * That includes the views of callers who reused the ids.
 */
export async function withRelated(engine: Engine, rows: RowSet, among: Sql = sql`1`): Promise<RowSet> {
  async function grown(given: RowSet, shares: (calls: Sql) => Sql): Promise<RowSet> {
    const found = [given];
    for (const batch of batchesOf(given)) {
      const calls = sql`${TABLE} WHERE ${rowsAt(...batch)} AND kind = 'call'`;
      found.push(await findRows(engine, sql`${among} AND kind = 'call' AND ${shares(calls)}`));
    }
    return unionOf(found);
  }
  let newest = await grown(rows, sharesCall);
  let all = newest;
  for (let links = 0; links < MAX_LINKS_IN_HOP && sizeOf(newest) > 0; links++) {
    newest = await grown(exceptRows(await grown(newest, sharesLink), all), sharesCall);
    all = unionOf([all, newest]);
  }
  return all;
}

/** Those of kind `call`, with only the fields that pair their views. */
export async function readForPairing(engine: Engine, rows: RowSet): Promise<Row[]> {
  const found: Row[][] = [];
  for (const batch of batchesOf(rows)) {
    const cells = await engine.read(sql`
      SELECT ${FOR_PAIRING.list} FROM ${TABLE} PREWHERE ${rowsAt(...batch)} AND kind = 'call' ${UNHURRIED}`);
    found.push(cells.map(FOR_PAIRING.toRow));
  }
  return found.flat();
}
