import { COLLECTOR_KEY_ID } from "@tooltrail/ledger";
import type { Row } from "@tooltrail/record";
import { EVERY_FIELD, TABLE, timeValue } from "../columns.ts";
import type { Engine } from "../engine.ts";
import { type Sql, sql } from "../sql.ts";

/** The rows in which the ledger keeps its own settings and orders. */
export const IS_ACT = sql`(kind = 'event' AND ingestKeyId = ${COLLECTOR_KEY_ID} AND startsWith(name, 'tooltrail.ledger.'))`;

async function select(engine: Engine, where: Sql): Promise<Row[]> {
  const found = await engine.read(sql`
    SELECT ${EVERY_FIELD.list} FROM ${TABLE} PREWHERE ${IS_ACT} AND ${where} ORDER BY startedAt, shard, "index"`);
  return found.map(EVERY_FIELD.toRow);
}

/** Oldest first. */
export function readActs(engine: Engine, names: readonly string[]): Promise<Row[]> {
  return select(engine, sql`has(JSONExtract(${JSON.stringify(names)}, 'Array(String)'), name)`);
}

export function readActsOf(engine: Engine, { workspace, startedAt }: Row): Promise<Row[]> {
  return select(engine, sql`workspace = ${workspace} AND startedAt = ${timeValue(startedAt)}`);
}
