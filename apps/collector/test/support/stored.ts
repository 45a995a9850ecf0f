import { expect } from "vitest";
import { EVERY_FIELD } from "../../src/store/columns.ts";
import type { Engine } from "../../src/store/engine.ts";
import { sql } from "../../src/store/sql.ts";

/** Every row, once it is sure that no shard has a hole or an index twice, and that the rollup agrees. */
export async function storedRows(engine: Engine) {
  const found = await engine.lookUp(sql`SELECT ${EVERY_FIELD.list} FROM records ORDER BY shard, "index"`);
  const rows = found.map(EVERY_FIELD.toRow);
  const misplaced = rows.filter(({ shard, index }, place) => {
    const before = rows[place - 1];
    return index !== (before?.shard === shard ? before.index + 1 : 0);
  });
  expect(misplaced).toEqual([]);
  if (rows.length === 0) return rows;
  const rollup = await engine.lookUp<[number]>(
    sql`SELECT count() FROM records GROUP BY workspace, producer, recovered SETTINGS force_optimize_projection = 1`,
  );
  expect(rollup.reduce((sum, [count]) => sum + count, 0)).toBe(rows.length);
  return rows;
}

export async function countRows(engine: Engine) {
  return (await engine.lookUp<[number]>(sql`SELECT count() FROM records`))[0]?.[0];
}

/** Names that two lists of rows share exactly when none is lost and none is there twice. */
export const namesOf = (rows: readonly { producer: string; seq: number; spanId: string }[]) =>
  rows.map(({ producer, seq, spanId }) => `${producer} ${seq} ${spanId}`).sort();
