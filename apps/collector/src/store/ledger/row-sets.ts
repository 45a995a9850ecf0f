import { extend, type Range, type RowSet, without } from "@tooltrail/ledger";
import { TABLE, timeValue } from "../columns.ts";
import type { Engine } from "../engine.ts";
import { allOf, type Sql, sql, unsafeRaw } from "../sql.ts";

export const DAY_US = 24 * 3600 * 1e6;

/** For a query that must look at every row of a day or a shard, however many there are. */
export const UNHURRIED = sql`SETTINGS max_execution_time = 600`;

/** The database reads this many rows to get at any one of them. */
const GRANULE_ROWS = 4096;
const MAX_WINDOW_GRANULES = 64;
const MAX_PIECE_RANGES = 8192;

/** Whatever someone has put into a column, it stays a number that JavaScript can count with. */
const safe = (number: Sql): Sql => sql`least(${number}, 1000000000000000)`;

/** Whole numbers as text. A mutation takes neither parameters nor subqueries. */
const literals = (numbers: readonly number[]): Sql => unsafeRaw(numbers.map(BigInt).join(", "));

/** The rows of a shard in ascending ranges, of which there must be at least one. */
export function rowsAt(shard: number, ranges: readonly Range[]): Sql {
  const bounds = ranges.flat();
  return allOf(
    sql`shard = ${literals([shard])}`,
    sql`"index" >= ${literals(bounds.slice(0, 1))} AND "index" < ${literals(bounds.slice(-1))}`,
    ranges.length > 1 &&
      sql`roundDown("index", [${literals(bounds)}]) IN (${literals(ranges.map(([start]) => start))})`,
  );
}

/** Cuts ranges into lists that are each cheap to read with one query. */
export function* windowsOf(
  ranges: readonly Range[],
  maxRows: number,
  maxGranules = MAX_WINDOW_GRANULES,
): Generator<Range[]> {
  let window: Range[] = [];
  let rows = 0;
  let granules = 0;
  for (const [first, last] of ranges) {
    for (let start = first; start < last; ) {
      const end = Math.min(last, start + maxRows - rows);
      granules += Math.min(1, (start - (window.at(-1)?.[1] ?? start)) / GRANULE_ROWS);
      window.push([start, end]);
      rows += end - start;
      start = end;
      if (rows < maxRows && granules < maxGranules) continue;
      yield window;
      [window, rows, granules] = [[], 0, 0];
    }
  }
  if (window.length > 0) yield window;
}

/** Cuts a set into lists of ranges that each fit in a statement, or in a row. */
export function* piecesOf(rows: RowSet): Generator<[shard: number, ranges: Range[]]> {
  for (const [shard, ranges] of rows) {
    for (let first = 0; first < ranges.length; first += MAX_PIECE_RANGES)
      yield [shard, ranges.slice(first, first + MAX_PIECE_RANGES)];
  }
}

/**
 * The values of a column as ascending ranges, for each value of `group`. Only blocks with a gap are
 * spelled out.
 */
export async function rangesBy<Key>(
  engine: Engine,
  group: Sql,
  number: Sql,
  where: Sql,
): Promise<Map<Key, Range[]>> {
  const blocks = await engine.read<[Key, number, number, number[]]>(sql`
    WITH groupBitmapState(${number}) AS numbers
    SELECT ${group}, min(${number}) AS lowest, max(${number}) AS highest,
      if(bitmapCardinality(numbers) = highest - lowest + 1, [], arraySort(bitmapToArray(numbers)))
    FROM ${TABLE} WHERE ${where} GROUP BY ${group}, intDiv(${number}, 8192) ORDER BY lowest ${UNHURRIED}`);
  const found = new Map<Key, Range[]>();
  for (const [key, lowest, highest, numbers] of blocks) {
    const ranges = found.get(key) ?? [];
    found.set(key, ranges);
    if (numbers.length === 0) extend(ranges, lowest, highest + 1);
    for (const each of numbers) extend(ranges, each, each + 1);
  }
  return found;
}

export const findRows = (engine: Engine, where: Sql): Promise<RowSet> =>
  rangesBy<number>(engine, sql`shard`, sql`"index"`, where);

export const exceptRows = (rows: RowSet, excluded: RowSet): RowSet =>
  new Map([...rows].map(([shard, ranges]) => [shard, without(ranges, excluded.get(shard) ?? [])]));

/** The start of each day that has a partition, oldest first. Searching day by day keeps each query short. */
export async function storedDays(engine: Engine): Promise<number[]> {
  const days = await engine.read<[string]>(sql`
    SELECT DISTINCT partition FROM system.parts
    WHERE database = currentDatabase() AND table = 'records' AND active AND rows > 0 ORDER BY partition`);
  return days.map(([day]) => Date.parse(day) * 1000);
}

export const sealedIn = (fromUs: number, toUs: number): Sql =>
  sql`sealedAt >= ${timeValue(fromUs)} AND sealedAt < ${timeValue(toUs)}`;

/** The index after the highest of each shard, read from the rows and not from a projection of them. */
export async function readEnds(engine: Engine): Promise<Map<number, number>> {
  return new Map(
    await engine.read<[number, number]>(sql`
      SELECT ${safe(sql`shard`)} AS number, max(${safe(sql`"index"`)}) + 1 FROM ${TABLE}
      GROUP BY number ORDER BY number ${UNHURRIED}, optimize_use_projections = 0`),
  );
}

export async function countRows(engine: Engine, where: Sql): Promise<number> {
  const [found] = await engine.read<[number]>(sql`SELECT count() FROM ${TABLE} WHERE ${where}`);
  return found?.[0] ?? 0;
}

export const countBetween = (engine: Engine, shard: number, range: Range): Promise<number> =>
  countRows(engine, rowsAt(shard, [range]));

export async function wasSealedBefore(
  engine: Engine,
  shard: number,
  index: number,
  timeUs: number,
): Promise<boolean> {
  return (
    (await countRows(engine, sql`${rowsAt(shard, [[index, index + 1]])} AND ${sealedIn(0, timeUs)}`)) > 0
  );
}
