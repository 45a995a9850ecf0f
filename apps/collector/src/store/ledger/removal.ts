import { setTimeout as sleep } from "node:timers/promises";
import { normalized, type Range, type Removal } from "@tooltrail/ledger";
import type { Row } from "@tooltrail/record";
import { selecting, TABLE, timeIn, timeValue } from "../columns.ts";
import { type Engine, EngineError } from "../engine.ts";
import { commaList, eachOf, type Sql, sql, unsafeRaw } from "../sql.ts";
import { rangesBy, rowsAt, UNHURRIED } from "./row-sets.ts";

const POLL_MS = 100;

/** What is kept of an erased row that has no number. It says nothing of who or what the row was about. */
export const MOMENT_FIELDS = ["startedAt", "workspace", "kind", "spanId", "service", "severity"] as const;
const MOMENT = selecting(MOMENT_FIELDS);

const OF_RECORDS = sql`database = currentDatabase() AND table = 'records'`;

/** Notes what the writer needs to know these rows when they are sent again. */
export async function guardAgainstResend(engine: Engine, rows: Sql, removal: Removal): Promise<void> {
  await engine.execute(sql`
    INSERT INTO removed_numbers SELECT producer, workspace, recovered, min(seq), max(seq) FROM (
      SELECT producer, workspace, recovered, seq,
        seq - dense_rank() OVER (PARTITION BY producer, workspace, recovered ORDER BY seq) AS run
      FROM ${TABLE} WHERE ${rows} AND producer != ''
    ) GROUP BY producer, workspace, recovered, run`);
  if (removal === "expired") return;
  await engine.execute(sql`
    INSERT INTO erased_moments SELECT ${commaList(MOMENT_FIELDS.map((name) => unsafeRaw(name)))}
    FROM ${TABLE} WHERE ${rows} AND producer = ''`);
}

export type RemovedNumbers = Pick<Row, "workspace" | "producer" | "recovered"> & { ranges: Range[] };

export async function readRemovedNumbers(
  engine: Engine,
  via: "read" | "lookUp",
  producers: readonly string[],
): Promise<RemovedNumbers[]> {
  const found = await engine[via]<[string, string, boolean, Range[]]>(sql`
    SELECT workspace, producer, recovered, groupArray([first, last + 1]) FROM removed_numbers
    WHERE producer IN (SELECT ${eachOf(sql`String`, producers)}) GROUP BY workspace, producer, recovered`);
  return found.map(([workspace, producer, recovered, ranges]) => ({
    workspace,
    producer,
    recovered,
    ranges: normalized(ranges),
  }));
}

/** The erased moments at any of these times. Nearly always the first query, which is the cheaper, finds none. */
export async function readErasedMoments(engine: Engine, times: readonly number[]): Promise<Row[]> {
  const earliest = timeValue(times.reduce((a, b) => Math.min(a, b)));
  const any = await engine.lookUp(sql`SELECT 1 FROM erased_moments WHERE startedAt >= ${earliest} LIMIT 1`);
  if (any.length === 0) return [];
  const found = await engine.lookUp(
    sql`SELECT ${MOMENT.list} FROM erased_moments WHERE ${timeIn("startedAt", times)}`,
  );
  return found.map(MOMENT.toRow);
}

/** The indexes inside these ranges at which the rows go on in another part. Merges only take such places away. */
export async function findPartStarts(
  engine: Engine,
  shard: number,
  ranges: readonly Range[],
): Promise<number[]> {
  const byPart = await rangesBy<string>(engine, sql`_part`, sql`"index"`, rowsAt(shard, ranges));
  const starts = new Set([...byPart.values()].flat().map(([start]) => start));
  for (const [start] of ranges) starts.delete(start);
  return [...starts];
}

/** Resolves once the files that held the rows have been deleted. */
export async function deleteRows(
  engine: Engine,
  shard: number,
  ranges: readonly Range[],
  signal: AbortSignal,
): Promise<void> {
  const rows = rowsAt(shard, ranges);
  await mutationsDone(engine, signal);
  const parts = await engine.read<[string, number, boolean]>(sql`
    SELECT name, bytes_on_disk, matching = rows FROM (
      SELECT _part AS name, count() AS matching FROM ${TABLE} WHERE ${rows} GROUP BY name
    ) AS touched JOIN (SELECT name, bytes_on_disk, rows FROM system.parts WHERE ${OF_RECORDS}) AS parts USING name
    ${UNHURRIED}`);

  // Dropping a whole part needs no room. It fails if a merge has taken the part, which the mutation then finds.
  for (const [name, , whole] of parts) {
    if (whole && /^\w+$/.test(name))
      await engine.execute(sql`ALTER TABLE ${TABLE} DROP PART ${unsafeRaw(`'${name}'`)}`).catch(() => {});
  }
  const left = await engine.read(sql`SELECT 1 FROM ${TABLE} WHERE ${rows} LIMIT 1 ${UNHURRIED}`);
  if (left.length > 0) {
    // A mutation that is begun on a full disk leaves the database unable to open.
    const largestBytes = parts.reduce((most, [, bytes, whole]) => (whole ? most : Math.max(most, bytes)), 0);
    if ((await freeBytes(engine)) < 1.1 * largestBytes + 16 * 1024 ** 2)
      throw new EngineError("disk_full", "The disk has no room to rewrite the records that stay");
    await engine.execute(sql`ALTER TABLE ${TABLE} DELETE WHERE ${rows} SETTINGS mutations_sync = 0`);
  }
}

/** Waits until the rows of every mutation so far are gone from queries. */
export async function mutationsDone(engine: Engine, signal?: AbortSignal): Promise<void> {
  for (;;) {
    const waiting = await engine.read<[boolean]>(sql`
      SELECT latest_fail_reason != '' FROM system.mutations WHERE ${OF_RECORDS} AND NOT is_done`);
    if (waiting.length === 0) return;
    if (waiting.some(([failing]) => failing)) throw new EngineError("other", "A deletion keeps failing");
    await sleep(POLL_MS, undefined, { signal });
  }
}

/** Waits until they are gone from the disk too: the parts that were replaced are deleted a little later. */
export async function replacedPartsDeleted(engine: Engine, signal: AbortSignal): Promise<void> {
  await mutationsDone(engine, signal);
  // Naming `_state` also shows the parts that are being deleted.
  const replaced = async (): Promise<string[]> =>
    (
      await engine.read<[string]>(sql`
        SELECT name FROM system.parts WHERE ${OF_RECORDS} AND _state NOT IN ('Active', 'PreActive', 'Temporary') AND rows > 0`)
    ).flat();
  const awaited = new Set(await replaced());
  while ((await replaced()).some((name) => awaited.has(name))) await sleep(POLL_MS, undefined, { signal });
}

export async function freeBytes(engine: Engine): Promise<number> {
  const [found] = await engine.read<[number]>(sql`
    SELECT least(min(free_space), 9000000000000000) FROM system.disks WHERE name IN (
      SELECT arrayJoin(disks) FROM system.storage_policies WHERE policy_name IN (
        SELECT storage_policy FROM system.tables WHERE database = currentDatabase() AND name = 'records'))`);
  return found?.[0] ?? 0;
}
