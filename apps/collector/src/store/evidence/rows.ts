import { COLLECTOR_KEY_ID, type Range, type RowSet } from "@tooltrail/ledger";
import { EVENT, type Row } from "@tooltrail/record";
import { startedIn, type TimeRange } from "../call-filter.ts";
import { EVERY_FIELD, TABLE, timeValue } from "../columns.ts";
import type { Engine } from "../engine.ts";
import { findRows, piecesOf, rowsAt, sealedIn, UNHURRIED } from "../ledger/row-sets.ts";
import { inScope, inScopeOrShared, type Scope } from "../scope.ts";
import { allOf, anyOf, eachOf, type Sql, sql } from "../sql.ts";

export const isVisibleIn = ({ workspace }: Scope, row: Row): boolean =>
  row.workspace === workspace || row.workspace === "";

/** The rows from these heads on. */
function storedSince({ heads }: Scope, earlier: readonly number[]): Sql {
  return anyOf(...heads.map((_, shard) => sql`(shard = ${shard} AND "index" >= ${earlier[shard] ?? 0})`));
}

/** Rows of every kind that started in a period. */
export function findStartedIn(scope: Scope, period: TimeRange, since: readonly number[]): Promise<RowSet> {
  return findRows(scope.engine, allOf(inScopeOrShared(scope), storedSince(scope, since), startedIn(period)));
}

/** For each shard, the indexes that were given out in a period. Removed rows at its edges count as inside. */
export async function findSealedRanges(scope: Scope, { from, to }: TimeRange): Promise<Range[]> {
  if (from === undefined && to === undefined) return scope.heads.map((head) => [0, head]);
  const [fromUs, toUs] = [from ?? 0, to ?? Number.MAX_SAFE_INTEGER];
  type Edges = [shard: number, ...indexes: (number | null)[]];
  const found = await scope.engine.read<Edges>(sql`
    WITH ${sealedIn(fromUs, toUs)} AS inside
    SELECT shard, maxOrNullIf("index" + 1, sealedAt < ${timeValue(fromUs)}), minOrNullIf("index", inside),
      maxOrNullIf("index" + 1, inside), minOrNullIf("index", sealedAt >= ${timeValue(toUs)})
    FROM ${TABLE} GROUP BY shard ${UNHURRIED}`);
  return scope.heads.map((head, shard) => {
    const [, afterEarlier, first, afterLast, firstLater] = found.find(([each]) => each === shard) ?? [];
    // A clock that was set back leaves rows of the period among those of other times.
    const end = Math.min(head, Math.max(firstLater ?? head, afterLast ?? 0));
    return [Math.min(end, afterEarlier ?? 0, first ?? end), end];
  });
}

/** The rows of a range that a workspace may see, or else those that it may not. */
export async function findInRange(
  { engine, workspace }: Scope,
  shard: number,
  range: Range,
  whose: "own" | "others",
): Promise<readonly Range[]> {
  const isOwn = sql`workspace IN (${workspace}, '')`;
  const where = allOf(rowsAt(shard, [range]), whose === "own" ? isOwn : sql`NOT ${isOwn}`);
  return (await findRows(engine, where)).get(shard) ?? [];
}

export async function findPolicyDigests(scope: Scope, rows: RowSet): Promise<string[]> {
  const digests = new Set<string>();
  for (const [shard, ranges] of piecesOf(rows)) {
    const found = await scope.engine.read<[string]>(sql`
      SELECT DISTINCT policyDigest FROM ${TABLE}
      WHERE workspace = ${scope.workspace} AND ${rowsAt(shard, ranges)} AND policyDigest != '' ${UNHURRIED}`);
    for (const [digest] of found) digests.add(digest);
  }
  return [...digests].sort();
}

/** The first record of each text that was given for these digests. Every process reports its policy anew. */
export function findPolicies(
  scope: Scope,
  digests: readonly string[],
): Promise<[shard: number, index: number][]> {
  return scope.engine.read(sql`
    SELECT untuple(argMin((shard, "index"), (sealedAt, shard, "index"))) FROM ${TABLE}
    WHERE ${inScope(scope)} AND kind = 'event' AND name = ${EVENT.policy}
      AND JSONExtractString(attributes, 'tooltrail.policy.digest') IN (SELECT ${eachOf(sql`String`, digests)})
    GROUP BY JSONExtractString(attributes, 'tooltrail.policy.digest'), SHA256(message) ${UNHURRIED}`);
}

/** The stored copy of a row that the collector made, once there is one. */
export async function findStored(engine: Engine, made: Row): Promise<Row | undefined> {
  const [found] = await engine.read(sql`
    SELECT ${EVERY_FIELD.list} FROM ${TABLE}
    PREWHERE workspace = ${made.workspace} AND kind = 'event' AND startedAt = ${timeValue(made.startedAt)}
      AND ingestKeyId = ${COLLECTOR_KEY_ID} AND requestId = ${made.requestId}`);
  return found && EVERY_FIELD.toRow(found);
}
