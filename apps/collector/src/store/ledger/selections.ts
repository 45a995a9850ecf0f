import { listRanges, type RowSet, rowSetOf, type ShardRange } from "@tooltrail/ledger";
import type { ErasurePreview, ErasureSubject, Hold } from "@tooltrail/record/api";
import { startedIn } from "../call-filter.ts";
import { column, fieldValue, TABLE } from "../columns.ts";
import type { Engine } from "../engine.ts";
import { inScope, type Scope } from "../scope.ts";
import { allOf, anyOf, commaList, type Sql, sql } from "../sql.ts";
import { IS_ACT } from "./acts.ts";
import { DAY_US, findRows, sealedIn, storedDays, UNHURRIED } from "./row-sets.ts";

/** Which rows an erasure, a legal hold or a retention period concerns. */

export type PlacedHold = Hold & { workspace: string };

export interface Subject extends ErasureSubject {
  /** Under which the text may have been masked. */
  tokens: readonly string[];
}

const microsOf = (time: string | null): number | undefined =>
  time === null ? undefined : Date.parse(time) * 1000;

/** An address is the same in any letter case, which another id may not be. */
const isIdentity = (name: Sql, text: string): Sql =>
  text.includes("@") ? sql`lowerUTF8(${name}) = lowerUTF8(${text})` : sql`${name} = ${text}`;

export function isHeld(holds: readonly PlacedHold[]): Sql {
  return anyOf(
    ...holds.map(({ id, workspace, from, to, user, service }) => {
      const covered = allOf(
        startedIn({ from: microsOf(from), to: microsOf(to) }),
        user !== null && isIdentity(column("user"), user),
        service !== null && sql`service = ${service}`,
      );
      return sql`(workspace = ${workspace} AND (${covered} OR (${IS_ACT} AND requestId = ${id})))`;
    }),
  );
}

// biome-ignore format: grouped by meaning
const TEXTS = [
  "arguments", "result", "message", "resourceUri", "reason", "attributes", "name", "session",
] as const;
const IDENTITIES = ["user", "agent", "tenant", "clientId", "host"] as const;

/** `ann` is found in `"ann"`, `/ann/` and `to ann.`, but not in `anna`, `ann-2` or `ann@example.com`. */
function asWholeValue(text: string): string {
  const quoted = (each: string): string =>
    each.replace(/[^\p{L}\p{N}\P{ASCII}]/gu, (char) => `\\x{${char.charCodeAt(0).toString(16)}}`);
  // Inside JSON, quotes and backslashes are escaped.
  const spellings = [text, JSON.stringify(text).slice(1, -1)].map(quoted).join("|");
  const before = String.raw`(?:^|\\[nrt]|[^\pL\pN_.@+-])[.@+-]*`;
  const after = String.raw`[.@+-]*(?:$|[^\pL\pN_.@+-])`;
  return `${text.includes("@") ? "(?i)" : ""}${before}(?:${spellings})${after}`;
}

function names({ kind, text, tokens }: Subject): Sql {
  const found = sql`arrayStringConcat(arrayConcat(argumentsFound, resultFound, messageFound), ' ')`;
  const anyToken = sql`[${commaList(tokens.map((token) => sql`${token}`))}]`;
  const identities = kind === "user" ? (["user"] as const) : IDENTITIES;
  return anyOf(
    ...identities.map((name) => isIdentity(column(name), text)),
    ...(tokens.length > 0 ? [found, ...TEXTS.map(column)] : []).map(
      (each) => sql`multiSearchAny(${each}, ${anyToken})`,
    ),
    ...(kind === "value" ? TEXTS : []).map((name) => sql`match(${column(name)}, ${asWholeValue(text)})`),
  );
}

/** The ledger's own rows stay, except for a hold, which may name whom it was for. */
const isErasable = (holdEvent: string): Sql => sql`(NOT ${IS_ACT} OR name = ${holdEvent})`;

export type Matches = Omit<ErasurePreview, "unsearchedMaskKeyIds" | "needsConsent" | "previewId"> & {
  rows: RowSet;
  maskKeyIds: string[];
};

/** The rows that name a subject, and the other rows of their calls. */
export async function findSubject(
  scope: Scope,
  subject: Subject,
  holds: readonly PlacedHold[],
  holdEvent: string,
): Promise<Matches> {
  const { engine } = scope;
  const ranges: ShardRange[][] = [];
  const groups = new Map<string, Matches["groups"][number]>();
  const maskKeyIds = new Set<string>();
  const times: number[] = [];
  let held = 0;
  for (const day of await storedDays(engine)) {
    const thatDay = sql`${inScope(scope)} AND ${sealedIn(day, day + DAY_US)}`;
    const matches = sql`${thatDay} AND ${isErasable(holdEvent)} AND (${names(subject)}
      OR (kind = 'call' AND (startedAt, producer, call) IN (
        SELECT startedAt, producer, call FROM ${TABLE}
        WHERE ${inScope(scope)} AND ${sealedIn(day - DAY_US, day + 2 * DAY_US)} AND kind = 'call'
          AND producer != '' AND ${names(subject)})))`;
    for (const [id] of await engine.read<[string]>(
      sql`SELECT DISTINCT maskKeyId FROM ${TABLE} WHERE ${thatDay}`,
    ))
      maskKeyIds.add(id);
    const counts = await engine.read<[string, string, boolean, number, number, number]>(sql`
      SELECT service, kind, ${isHeld(holds)} AS held, count(), min(${fieldValue("startedAt")}), max(${fieldValue("startedAt")})
      FROM ${TABLE} WHERE ${matches} GROUP BY service, kind, held ${UNHURRIED}`);
    for (const [service, kind, isUnderHold, count, firstUs, lastUs] of counts) {
      if (isUnderHold) {
        held += count;
        continue;
      }
      const key = `${kind} ${service}`;
      groups.set(key, { service, kind, records: count + (groups.get(key)?.records ?? 0) });
      times.push(firstUs, lastUs);
    }
    if (counts.length > 0)
      ranges.push(listRanges(await findRows(engine, sql`${matches} AND NOT ${isHeld(holds)}`)));
  }
  const [firstAt = null, lastAt = firstAt] = times
    .sort((a, b) => a - b)
    .filter((_, place) => place === 0 || place === times.length - 1)
    .map((micros) => new Date(micros / 1000).toISOString());
  const sorted = [...groups.values()].sort((a, b) => b.records - a.records);
  const records = sorted.reduce((sum, group) => sum + group.records, 0);
  return {
    rows: rowSetOf(ranges.flat()),
    records,
    held,
    firstAt,
    lastAt,
    groups: sorted,
    maskKeyIds: [...maskKeyIds],
  };
}

/** The rows sealed on the day that starts at `day`, in these workspaces, that retention may drop. */
export function findExpired(
  engine: Engine,
  day: number,
  workspaces: readonly string[],
  holds: readonly PlacedHold[],
): Promise<RowSet> {
  const inWorkspace = anyOf(...workspaces.map((workspace) => sql`workspace = ${workspace}`));
  return findRows(
    engine,
    sql`${sealedIn(day, day + DAY_US)} AND ${inWorkspace} AND NOT ${IS_ACT} AND NOT ${isHeld(holds)}`,
  );
}

export async function readOldestSealedAt(engine: Engine, workspace: string): Promise<number | undefined> {
  for (const day of await storedDays(engine)) {
    const [[oldest] = []] = await engine.read<[number]>(sql`
      SELECT min(${fieldValue("sealedAt")}) FROM ${TABLE}
      WHERE workspace = ${workspace} AND ${sealedIn(day, day + DAY_US)} AND NOT ${IS_ACT}`);
    if (oldest) return oldest;
  }
  return undefined;
}
