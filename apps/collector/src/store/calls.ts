import { type CallIdParts, PROVISIONAL_OUTCOMES, type Row } from "@tooltrail/record";
import {
  type CallFilter,
  callsIn,
  lastWordsOnly,
  liveProducers,
  matching,
  startedIn,
  type TimeRange,
} from "./call-filter.ts";
import { CALL_KEY, CALL_OWNER, type CallKeyCells, ofCalls, toCallKey } from "./call-key.ts";
import { fieldValue, idIn, idValue, type Selection, TABLE, timeValue } from "./columns.ts";
import { inScope, type Scope } from "./scope.ts";
import { allOf, commaList, eachOf, sql } from "./sql.ts";

/** The ids by which a sent and a received view of one call recognise each other. */
export type Link = readonly [traceId: string, senderSpanId: string, method: string, tool: string];

export type LinkFields = Pick<
  Row,
  "traceId" | "spanId" | "parentSpanId" | "method" | "tool" | "spanKind" | "side"
>;

/** The link that a row offers as a sender. A proxy both sends and receives. */
export function sendingLink({ traceId, spanId, method, tool, spanKind, side }: LinkFields): Link | undefined {
  const sends = spanKind === "client" || side === "proxy";
  return sends && traceId && spanId ? [traceId, spanId, method, tool] : undefined;
}

export function receivingLink(row: LinkFields): Link | undefined {
  const { traceId, parentSpanId, method, tool, spanKind, side } = row;
  const receives = spanKind === "server" || side === "proxy";
  return receives && traceId && parentSpanId ? [traceId, parentSpanId, method, tool] : undefined;
}

const LINK_FIELDS = ["traceId", "spanId", "parentSpanId", "method", "tool", "spanKind", "side"] as const;

export interface Candidate extends LinkFields {
  key: CallIdParts;
}

/** The newest rows that match, strictly before a key. Some may not be their call's last word. */
export async function findCandidates(
  scope: Scope,
  filter: CallFilter,
  before: CallIdParts | undefined,
  limit: number,
): Promise<Candidate[]> {
  // Nearly every row with such an outcome has been replaced, so it pays to leave those out here.
  const mostlyReplaced = [...PROVISIONAL_OUTCOMES, "unknown"].some((word) =>
    filter.fields.outcome?.includes(word),
  );
  const where = allOf(
    callsIn(scope, filter),
    matching(scope, filter),
    mostlyReplaced && lastWordsOnly(scope, filter),
    before !== undefined &&
      sql`startedAt <= ${timeValue(before.startedAt)}
        AND (${CALL_KEY}) < (${before.startedAt}, ${before.producer}, ${before.call})`,
  );
  const found = await scope.engine.read<[...CallKeyCells, ...string[]]>(sql`
    SELECT ${CALL_KEY}, ${commaList(LINK_FIELDS.map(fieldValue))} FROM ${TABLE} WHERE ${where}
    ORDER BY startedAt DESC, (${CALL_OWNER}) DESC LIMIT ${limit}`);
  return found.map((cells) => ({
    ...(Object.fromEntries(LINK_FIELDS.map((name, position) => [name, cells[position + 3]])) as LinkFields),
    key: toCallKey(cells),
  }));
}

/** For each link, the earliest call that offers it as a sender and the earliest as a receiver. */
export async function findLinkHolders(scope: Scope, links: readonly Link[]): Promise<CallIdParts[]> {
  if (links.length === 0) return [];
  const found = await scope.engine.read<CallKeyCells>(sql`
    SELECT ${CALL_KEY} FROM ${TABLE}
    ARRAY JOIN [(0, spanId), (1, parentSpanId)] AS linkEnd
    PREWHERE ${idIn(
      "traceId",
      links.map(([traceId]) => traceId),
    )}
    WHERE ${callsIn(scope, {})} AND (side = 'proxy' OR spanKind = if(linkEnd.1 = 0, 'client', 'server'))
      AND (traceId, linkEnd.2, method, tool) IN (
        SELECT ${idValue("traceId", sql`link.1`)}, ${idValue("spanId", sql`link.2`)}, link.3, link.4
        FROM (SELECT ${eachOf(sql`Tuple(String, String, String, String)`, links)} AS link))
    ORDER BY ${CALL_KEY} LIMIT 1 BY traceId, linkEnd, method, tool`);
  return found.map(toCallKey);
}

/** Every row of these calls, and whether it satisfies the filter. */
export async function readCallRows(
  scope: Scope,
  keys: readonly CallIdParts[],
  selection: Selection,
  filter?: CallFilter,
): Promise<{ row: Row; matches: boolean }[]> {
  if (keys.length === 0) return [];
  const starts = keys.map(({ startedAt }) => startedAt).sort((a, b) => a - b);
  const range = { from: starts[0], to: starts.at(-1) };
  const matches = filter ? allOf(startedIn(filter), matching(scope, { ...filter, ...range })) : sql`1`;
  const found = await scope.engine.read(sql`
    SELECT ${selection.list}, ${matches} FROM ${TABLE} PREWHERE ${inScope(scope)} AND ${ofCalls(keys)}`);
  return found.map((cells) => ({ row: selection.toRow(cells), matches: Boolean(cells.at(-1)) }));
}

export async function findLiveProducers(scope: Scope, among: readonly string[]): Promise<Set<string>> {
  if (among.length === 0) return new Set();
  const found = await scope.engine.read<[string]>(
    sql`${liveProducers(scope)} AND producer IN (SELECT ${eachOf(sql`String`, among)})`,
  );
  return new Set(found.flat());
}

export async function findMaskKeyIds(scope: Scope, range: TimeRange): Promise<string[]> {
  const found = await scope.engine.read<[string]>(sql`
    SELECT maskKeyId FROM ${TABLE}
    WHERE workspace = ${scope.workspace} AND kind = 'call' AND ${startedIn(range)}
    GROUP BY maskKeyId ORDER BY maskKeyId LIMIT 100`);
  return found.flat().filter((id) => id !== "");
}
