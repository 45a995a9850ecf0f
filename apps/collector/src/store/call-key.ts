import type { CallIdParts, Row } from "@tooltrail/record";
import { fieldValue, timeIn } from "./columns.ts";
import { eachOf, type Sql, sql } from "./sql.ts";

/**
 * A row of another SDK is a call of its own, named by its place in the ledger. The prefix is not a
 * hex digit, so no producer can claim such a name.
 */
export function callKeyOf({ startedAt, producer, call, shard, index }: Row): CallIdParts {
  return producer === "" ? { startedAt, producer: `x${shard}`, call: index } : { startedAt, producer, call };
}

/** `callKeyOf` in SQL, less the start. */
export const CALL_OWNER = sql`if(producer = '', concat('x', toString(shard)), toString(producer)), if(producer = '', "index", call)`;
export const CALL_KEY = sql`${fieldValue("startedAt")}, ${CALL_OWNER}`;

export type CallKeyCells = [startedAt: number, producer: string, call: number];

export const toCallKey = ([startedAt, producer, call]: readonly [
  ...CallKeyCells,
  ...unknown[],
]): CallIdParts => ({
  startedAt,
  producer,
  call,
});

/** Ascending, as `ORDER BY CALL_KEY` sorts. */
export function compareCallKeys(a: CallIdParts, b: CallIdParts): number {
  return (
    a.startedAt - b.startedAt ||
    Number(a.producer > b.producer) - Number(a.producer < b.producer) ||
    a.call - b.call
  );
}

export function ofCalls(keys: readonly CallIdParts[]): Sql {
  const tuples = keys.map(({ startedAt, producer, call }) => [startedAt, producer, call]);
  return sql`(kind = 'call' AND ${timeIn(
    "startedAt",
    keys.map((key) => key.startedAt),
  )}
    AND (${CALL_KEY}) IN (SELECT untuple(${eachOf(sql`Tuple(Int64, String, UInt64)`, tuples)})))`;
}
