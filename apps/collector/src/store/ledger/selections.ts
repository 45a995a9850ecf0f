import { type RowSet, unionOf } from "@tooltrail/ledger";
import { EVENT } from "@tooltrail/record";
import type { ErasurePreview, ErasureSubject, Hold } from "@tooltrail/record/api";
import { startedIn } from "../call-filter.ts";
import { column, fieldValue, TABLE, timeValue } from "../columns.ts";
import type { Engine } from "../engine.ts";
import { inScope, type Scope } from "../scope.ts";
import { allOf, anyOf, commaList, type Sql, sql } from "../sql.ts";
import { IS_KEPT, IS_OWN, IS_READING } from "./acts.ts";
import { withRelated } from "./related.ts";
import {
  DAY_US,
  exceptRows,
  findRows,
  piecesOf,
  rowsAt,
  sealedIn,
  storedDays,
  UNHURRIED,
} from "./row-sets.ts";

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

const isReadingBy = (user: string): Sql =>
  sql`(${IS_READING} AND ${anyOf(
    ...["id", "name"].map((key) => isIdentity(sql`JSONExtractString(attributes, 'actor', ${key})`, user)),
  )})`;

function isHeld(holds: readonly PlacedHold[]): Sql {
  return anyOf(
    ...holds.map(({ workspace, from, to, user, service }) => {
      const covered = allOf(
        startedIn({ from: microsOf(from), to: microsOf(to) }),
        user !== null && anyOf(isIdentity(column("user"), user), isReadingBy(user)),
        service !== null && sql`service = ${service}`,
      );
      return sql`(workspace = ${workspace} AND ${covered})`;
    }),
  );
}

// biome-ignore format: grouped by meaning
const TEXTS = [
  "arguments", "result", "message", "resourceUri", "reason", "attributes", "name", "session",
] as const;
const IDENTITIES = ["user", "agent", "tenant", "clientId", "host"] as const;

/** `ann` is found in `"ann"`, `/ann/` and `to ann.`, but not in `anna`, `ann-2` or `ann@example.com`. */
function holdsWhole(where: Sql, text: string): Sql {
  const quoted = (each: string): string =>
    each.replace(/[^\p{L}\p{N}\P{ASCII}]/gu, (char) => `\\x{${char.charCodeAt(0).toString(16)}}`);
  const before = String.raw`(?:^|\\[nrt]|[^\pL\pN_.@+-])[.@+-]*`;
  const after = String.raw`[.@+-]*(?:$|[^\pL\pN_.@+-])`;
  const [flags, position] = text.includes("@")
    ? ["(?i)", sql`positionCaseInsensitiveUTF8`]
    : ["", sql`position`];
  // Inside JSON, quotes and backslashes are escaped. The plain search spares most rows the slower pattern.
  const spellings = new Set([text, JSON.stringify(text).slice(1, -1)]);
  return anyOf(
    ...[...spellings].map(
      (each) =>
        sql`(${position}(${where}, ${each}) > 0 AND match(${where}, ${flags + before + quoted(each) + after}))`,
    ),
  );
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
    ...(kind === "value" ? TEXTS : []).map((name) => holdsWhole(column(name), text)),
  );
}

/** The rows that senders gave and that name a subject, and the entries for what that user has read. */
export async function findSubject(scope: Scope, subject: Subject): Promise<RowSet> {
  const { engine } = scope;
  const concerns = anyOf(
    sql`(NOT (${IS_OWN}) AND ${names(subject)})`,
    subject.kind === "user" && isReadingBy(subject.text),
  );
  const found: RowSet[] = [];
  for (const day of await storedDays(engine))
    found.push(
      await findRows(engine, sql`${inScope(scope)} AND ${sealedIn(day, day + DAY_US)} AND ${concerns}`),
    );
  return unionOf(found);
}

async function narrowed(engine: Engine, rows: RowSet, where: Sql): Promise<RowSet> {
  const found: RowSet[] = [];
  for (const [shard, ranges] of piecesOf(rows))
    found.push(await findRows(engine, sql`${rowsAt(shard, ranges)} AND ${where}`));
  return unionOf(found);
}

/** Those that are stored and free. A hold on any row of any view of a call keeps all the others too. */
export async function withoutHeld(
  engine: Engine,
  rows: RowSet,
  holds: readonly PlacedHold[],
): Promise<RowSet> {
  const uncovered = await narrowed(engine, rows, sql`NOT ${isHeld(holds)}`);
  if (holds.length === 0) return uncovered;
  const inHeldWorkspace = anyOf(...holds.map(({ workspace }) => sql`workspace = ${workspace}`));
  const related = await withRelated(engine, await narrowed(engine, uncovered, inHeldWorkspace));
  return exceptRows(uncovered, await withRelated(engine, await narrowed(engine, related, isHeld(holds))));
}

/**
 * The texts of the policies that stored calls cite. With a time, also those of the producers heard from
 * since then: a process reports its policy only once, however long it goes on deciding by it.
 */
export function findPoliciesInUse(engine: Engine, heardSinceUs?: number): Promise<RowSet> {
  const inUse = anyOf(
    sql`(workspace, JSONExtractString(attributes, 'tooltrail.policy.digest')) IN (
      SELECT DISTINCT workspace, policyDigest FROM ${TABLE} WHERE kind = 'call' AND policyDigest != '')`,
    heardSinceUs !== undefined &&
      sql`(workspace, producer) IN (SELECT workspace, producer FROM ${TABLE} WHERE producer != ''
        GROUP BY workspace, producer HAVING max(receivedAt) >= ${timeValue(heardSinceUs)})`,
  );
  return findRows(engine, sql`kind = 'event' AND name = ${EVENT.policy} AND ${inUse}`);
}

export async function describeRows(
  engine: Engine,
  rows: RowSet,
): Promise<Pick<ErasurePreview, "firstAt" | "lastAt" | "groups">> {
  const groups = new Map<string, ErasurePreview["groups"][number]>();
  let [earliestUs, latestUs] = [Number.POSITIVE_INFINITY, 0];
  for (const [shard, ranges] of piecesOf(rows)) {
    const counts = await engine.read<[string, string, number, number, number]>(sql`
      SELECT service, if(${IS_OWN}, 'audit', kind) AS shownKind, count(), min(${fieldValue("startedAt")}), max(${fieldValue("startedAt")})
      FROM ${TABLE} WHERE ${rowsAt(shard, ranges)} GROUP BY service, shownKind ${UNHURRIED}`);
    for (const [service, kind, count, firstUs, lastUs] of counts) {
      const key = `${kind} ${service}`;
      groups.set(key, { service, kind, records: count + (groups.get(key)?.records ?? 0) });
      [earliestUs, latestUs] = [Math.min(earliestUs, firstUs), Math.max(latestUs, lastUs)];
    }
  }
  const timeOf = (micros: number): string | null =>
    groups.size > 0 ? new Date(micros / 1000).toISOString() : null;
  return {
    firstAt: timeOf(earliestUs),
    lastAt: timeOf(latestUs),
    groups: [...groups.values()].sort((a, b) => b.records - a.records),
  };
}

/** The rows sealed on the day that starts at `day`, in these workspaces, that retention may drop. */
export async function findExpired(
  engine: Engine,
  day: number,
  workspaces: readonly string[],
  holds: readonly PlacedHold[],
): Promise<RowSet> {
  const inWorkspace = anyOf(...workspaces.map((workspace) => sql`workspace = ${workspace}`));
  const due = await findRows(
    engine,
    sql`${sealedIn(day, day + DAY_US)} AND ${inWorkspace} AND NOT ${IS_KEPT}`,
  );
  return withoutHeld(engine, due, holds);
}

export async function readOldestSealedAt(engine: Engine, workspace: string): Promise<number | undefined> {
  for (const day of await storedDays(engine)) {
    const [[oldest] = []] = await engine.read<[number]>(sql`
      SELECT min(${fieldValue("sealedAt")}) FROM ${TABLE}
      WHERE workspace = ${workspace} AND ${sealedIn(day, day + DAY_US)} AND NOT ${IS_KEPT}`);
    if (oldest) return oldest;
  }
  return undefined;
}
