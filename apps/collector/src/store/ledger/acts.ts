import { COLLECTOR_KEY_ID, ORDER_EVENT } from "@tooltrail/ledger";
import type { Row } from "@tooltrail/record";
import { EVERY_FIELD, TABLE, timeValue } from "../columns.ts";
import type { Engine } from "../engine.ts";
import { oneOf, type Sql, sql } from "../sql.ts";

/** The events in which the ledger keeps its own settings and orders. Retention never drops them. */
export const ACT = {
  erasure: ORDER_EVENT.erased,
  expiry: ORDER_EVENT.expired,
  erasureRequest: "tooltrail.ledger.erasure_request",
  erasureWithdrawal: "tooltrail.ledger.erasure_withdrawal",
  retention: "tooltrail.ledger.retention",
  hold: "tooltrail.ledger.hold",
  holdRelease: "tooltrail.ledger.hold_release",
  keyHandover: "tooltrail.ledger.key_handover",
} as const;

export const isAct = ({ ingestKeyId, name }: Row): boolean =>
  ingestKeyId === COLLECTOR_KEY_ID && Object.values<string>(ACT).includes(name);

const IS_ACT = sql`(kind = 'event' AND ingestKeyId = ${COLLECTOR_KEY_ID} AND ${oneOf(sql`name`, Object.values(ACT))})`;

export const IS_OWN = sql`ingestKeyId = ${COLLECTOR_KEY_ID}`;

/** The entries for what someone looked at: all that an erasure may take of the collector's own records. */
export const IS_READING = sql`(${IS_OWN} AND name IN ('tooltrail.access.payload_read', 'tooltrail.access.value_searched'))`;

/** Retention never takes these. Without the second kind, a revoked key would come back. */
export const IS_KEPT = sql`(${IS_ACT} OR (ingestKeyId = ${COLLECTOR_KEY_ID} AND startsWith(name, 'tooltrail.access.state.')))`;

async function select(engine: Engine, where: Sql): Promise<Row[]> {
  const found = await engine.read(sql`
    SELECT ${EVERY_FIELD.list} FROM ${TABLE} PREWHERE ${IS_ACT} AND ${where} ORDER BY startedAt, shard, "index"`);
  return found.map(EVERY_FIELD.toRow);
}

/** Oldest first. */
export function readActs(engine: Engine, names: readonly string[]): Promise<Row[]> {
  return select(engine, oneOf(sql`name`, names));
}

export function readActsOf(engine: Engine, { workspace, startedAt }: Row): Promise<Row[]> {
  return select(engine, sql`workspace = ${workspace} AND startedAt = ${timeValue(startedAt)}`);
}
