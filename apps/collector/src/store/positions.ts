import { TABLE } from "./columns.ts";
import type { Engine } from "./engine.ts";
import { type Sql, sql } from "./sql.ts";

/** Where a shard ends. It is read from the rows themselves, so it cannot disagree with them. */
export interface Position {
  /** The index after the highest stored one. */
  head: number;
  /** Of the last row. It tells whose batch was stored, when two were offered for one index. */
  salt: string;
  /** The Kafka offset after the last batch; 0 if that did not come through Kafka. */
  logOffset: number;
  sealedAt: number;
}

const EMPTY: Position = { head: 0, salt: "", logOffset: 0, sealedAt: 0 };

/** Answered by the projection `heads`, at a cost that does not grow with the rows. */
async function select(engine: Engine, via: "read" | "lookUp", where: Sql): Promise<Map<number, Position>> {
  const found = await engine[via]<[number, number, string, number, number]>(sql`
    SELECT shard, highest + 1, lower(hex(last.1)), last.2, toUnixTimestamp64Micro(last.3) FROM (
      SELECT shard, max("index") AS highest, argMax((salt, logOffset, sealedAt), "index") AS last
      FROM ${TABLE} WHERE ${where} GROUP BY shard
    ) ORDER BY shard`);
  return new Map(
    found.map(([shard, head, salt, logOffset, sealedAt]) => [shard, { head, salt, logOffset, sealedAt }]),
  );
}

export async function readPosition(engine: Engine, shard: number): Promise<Position> {
  return (await select(engine, "lookUp", sql`shard = ${shard}`)).get(shard) ?? EMPTY;
}

/** Of every shard that has rows, all at one moment. */
export function readPositions(engine: Engine): Promise<Map<number, Position>> {
  return select(engine, "read", sql`1`);
}

/** A shard without rows has no group, and so ends at 0. */
export function headIs(shard: number, head: number): Sql {
  return sql`${head} = (
    SELECT sum(highest) + count() FROM (SELECT max("index") AS highest FROM ${TABLE} WHERE shard = ${shard} GROUP BY shard)
  )`;
}
