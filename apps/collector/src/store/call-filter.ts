import {
  FILTER_FIELDS,
  type FieldName,
  type FilterField,
  PROVISIONAL_OUTCOMES,
  parseCallId,
  SILENT_AFTER_MS,
} from "@tooltrail/record";
import { CALL_OWNER, ofCalls } from "./call-key.ts";
import { column, fieldValue, idIn, TABLE, timeValue } from "./columns.ts";
import { inScope, type Scope } from "./scope.ts";
import { allOf, anyOf, commaList, oneOf, type Sql, sql } from "./sql.ts";

/** Microseconds; `from` is included and `to` is not. */
export interface TimeRange {
  from?: number | undefined;
  to?: number | undefined;
}

/** A chain is these traces, and every trace that has a row with the inferred id. */
export interface ChainExtent {
  traceIds: readonly string[];
  inferredChainId: string | undefined;
}

export interface CallFilter extends TimeRange {
  fields: Partial<Record<FilterField, readonly string[] | undefined>>;
  chain?: ChainExtent | undefined;
  search?: Search | undefined;
}

export interface Search {
  /** Absent where it is sensitive, since a ClickHouse server logs its queries. */
  text: string | undefined;
  /** For an e-mail address, which may be an identity: its SHA-256 in hex, with ASCII letters in lower case. */
  identityDigest: string | undefined;
  /** Without any it looks at names and ids only, and so tells nothing of a payload. */
  tokens: readonly string[];
}

const IDENTITIES: FieldName[] = ["user", "agent", "tenant", "clientId"];

// biome-ignore format: grouped by meaning
const SEARCHED_NAMES: FieldName[] = [
  "service", "server", "client", "method", "tool", "prompt", "skill",
  ...IDENTITIES, "rule", "policy",
];

export function startedIn({ from, to }: TimeRange): Sql {
  return allOf(
    from !== undefined && sql`startedAt >= ${timeValue(from)}`,
    to !== undefined && sql`startedAt < ${timeValue(to)}`,
  );
}

export const callsIn = (scope: Scope, range: TimeRange): Sql =>
  sql`${inScope(scope)} AND kind = 'call' AND ${startedIn(range)}`;

/** The producers that sent a row shortly before the snapshot. A recovered row was sent by someone else. */
export function liveProducers(scope: Scope): Sql {
  const since = timeValue(scope.at - SILENT_AFTER_MS * 1000);
  return sql`SELECT DISTINCT producer FROM ${TABLE}
    WHERE ${inScope(scope)} AND sealedAt >= ${since} AND receivedAt >= ${since} AND NOT recovered AND producer != ''`;
}

/** How far apart two observers' clocks may be for one's word to overrule the other's. */
const MAX_SKEW_US = 3600 * 1e6;

/** Whether a sender's row has a receiver that says so. */
function receiverSays(scope: Scope, { from, to }: TimeRange, said: Sql): Sql {
  const near = { from: from && Math.max(0, from - MAX_SKEW_US), to: to && to + MAX_SKEW_US };
  return sql`(spanKind = 'client' OR side = 'proxy') AND sipHash64(traceId, spanId, method, tool) IN (
    SELECT sipHash64(traceId, parentSpanId, method, tool) FROM ${TABLE}
    WHERE ${callsIn(scope, near)} AND (spanKind = 'server' OR side = 'proxy') AND ${said})`;
}

/**
 * The values that depend on other rows, each with what it reads as when a condition holds. A sender
 * cannot see its receiver's check, and gets a refusal as an error, so there its word counts for nothing.
 */
function derivations(
  scope: Scope,
  range: TimeRange,
  name: FilterField,
): { stored: string[]; shown: string; when: Sql }[] {
  if (name === "effect") {
    return [
      { stored: ["none"], shown: "", when: receiverSays(scope, range, sql`effect NOT IN ('', 'none')`) },
    ];
  }
  if (name !== "outcome") return [];
  return [
    { stored: ["tool_error", "error"], shown: "", when: receiverSays(scope, range, sql`outcome = 'denied'`) },
    { stored: ["running"], shown: "unknown", when: sql`producer NOT IN (${liveProducers(scope)})` },
  ];
}

/** A field as it is filtered on and counted. With `wanted`, exact only for those values, and cheaper. */
export function shownValue(
  scope: Scope,
  range: TimeRange,
  name: FilterField,
  wanted?: readonly string[],
): Sql {
  return derivations(scope, range, name)
    .filter(
      ({ stored, shown }) => !wanted || [...stored, shown].some((value) => value && wanted.includes(value)),
    )
    .reduce(
      (otherwise, { stored, shown, when }) =>
        sql`if(${oneOf(column(name), stored)} AND ${when}, ${shown}, toString(${otherwise}))`,
      wanted ? column(name) : fieldValue(name),
    );
}

/** Whether one row satisfies all of the filter but its time range. */
export function matching(scope: Scope, filter: CallFilter): Sql {
  const { fields, chain, search } = filter;
  return allOf(
    ...FILTER_FIELDS.map((name) => fields[name] !== undefined && fieldIs(scope, filter, name, fields[name])),
    chain !== undefined && inChain(scope, chain),
    search !== undefined && found(search),
  );
}

function inChain(scope: Scope, { traceIds, inferredChainId }: ChainExtent): Sql {
  return anyOf(
    idIn("traceId", traceIds),
    inferredChainId !== undefined &&
      sql`traceId IN (
        SELECT traceId FROM ${TABLE} WHERE ${inScope(scope)} AND ${idIn("inferredChainId", [inferredChainId])})`,
  );
}

function fieldIs(scope: Scope, range: TimeRange, name: FilterField, values: readonly string[]): Sql {
  return name === "traceId" ? idIn(name, values) : oneOf(shownValue(scope, range, name, values), values);
}

function found({ text, identityDigest, tokens }: Search): Sql {
  const hasToken = (value: Sql): Sql =>
    sql`multiSearchAny(${value}, [${commaList(tokens.map((token) => sql`${token}`))}])`;
  return anyOf(
    text !== undefined && hasNameOrId(text),
    identityDigest !== undefined &&
      anyOf(...IDENTITIES.map((name) => sql`SHA256(lower(${column(name)})) = unhex(${identityDigest})`)),
    // A withheld value has its token only in the copy, and one past the copy's cap only in the list.
    tokens.length > 0 &&
      anyOf(
        text !== undefined && sql`positionCaseInsensitiveUTF8(resourceUri, ${text}) > 0`,
        ...(["arguments", "result", "message", "resourceUri"] as const).map((name) => hasToken(column(name))),
        hasToken(sql`arrayStringConcat(arrayConcat(argumentsFound, resultFound, messageFound), ' ')`),
      ),
  );
}

function hasNameOrId(text: string): Sql {
  const id = text.toLowerCase();
  const callKey = parseCallId(id);
  return anyOf(
    ...SEARCHED_NAMES.map((name) => sql`positionCaseInsensitiveUTF8(${column(name)}, ${text}) > 0`),
    sql`requestId = ${text}`,
    /^(?!0+$)[0-9a-f]{32}$/.test(id) && anyOf(idIn("traceId", [id]), idIn("inferredChainId", [id])),
    /^[0-9a-f]{16}$/.test(id) && idIn("spanId", [id]),
    callKey !== undefined && Number.isSafeInteger(callKey.startedAt + callKey.call) && ofCalls([callKey]),
  );
}

/** Leaves out the provisional and recovered rows that a later word on the same call has replaced. */
export function lastWordsOnly(scope: Scope, range: TimeRange): Sql {
  const replaceable = sql`(${oneOf(column("outcome"), PROVISIONAL_OUTCOMES)} OR recovered)`;
  return sql`(shard, "index") NOT IN (
    SELECT untuple(arrayJoin(arrayMap(word -> (word.3, word.4),
      arrayPopBack(arraySort(groupArray((step, NOT recovered, shard, "index")))))))
    FROM ${TABLE}
    WHERE ${callsIn(scope, range)}
      AND startedAt IN (SELECT startedAt FROM ${TABLE} WHERE ${callsIn(scope, range)} AND ${replaceable})
    GROUP BY startedAt, ${CALL_OWNER})`;
}
