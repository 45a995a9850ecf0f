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
  search?: { text: string; tokens: readonly string[] } | undefined;
}

// biome-ignore format: grouped by meaning
const SEARCHED_NAMES: FieldName[] = [
  "service", "server", "client", "method", "tool", "prompt", "skill", "resourceUri",
  "user", "agent", "tenant", "clientId", "rule", "policy",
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

/** A field as the API shows it. */
export function shownValue(scope: Scope, name: FilterField): Sql {
  if (name !== "outcome") return fieldValue(name);
  return sql`if(outcome = 'running' AND producer NOT IN (${liveProducers(scope)}), 'unknown', toString(outcome))`;
}

/** Whether one row satisfies all of the filter but its time range. */
export function matching(scope: Scope, { fields, chain, search }: CallFilter): Sql {
  return allOf(
    ...FILTER_FIELDS.map((name) => fields[name] !== undefined && fieldIs(scope, name, fields[name])),
    chain !== undefined && inChain(scope, chain),
    search !== undefined && found(search.text, search.tokens),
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

function fieldIs(scope: Scope, name: FilterField, values: readonly string[]): Sql {
  if (name === "traceId") return idIn(name, values);
  const derived = name === "outcome" && (values.includes("running") || values.includes("unknown"));
  return oneOf(derived ? shownValue(scope, name) : column(name), values);
}

function found(text: string, tokens: readonly string[]): Sql {
  const id = text.toLowerCase();
  const callKey = parseCallId(id);
  const hasToken = (value: Sql): Sql =>
    sql`multiSearchAny(${value}, [${commaList(tokens.map((token) => sql`${token}`))}])`;
  return anyOf(
    ...SEARCHED_NAMES.map((name) => sql`positionCaseInsensitiveUTF8(${column(name)}, ${text}) > 0`),
    sql`requestId = ${text}`,
    /^(?!0+$)[0-9a-f]{32}$/.test(id) && anyOf(idIn("traceId", [id]), idIn("inferredChainId", [id])),
    /^[0-9a-f]{16}$/.test(id) && idIn("spanId", [id]),
    callKey !== undefined && Number.isSafeInteger(callKey.startedAt + callKey.call) && ofCalls([callKey]),
    // A withheld value has its token only in the copy, and one past the copy's cap only in the list.
    tokens.length > 0 &&
      anyOf(
        ...(["arguments", "result", "message", "resourceUri"] as const).map((name) => hasToken(column(name))),
        hasToken(sql`arrayStringConcat(arrayConcat(argumentsFound, resultFound, messageFound), ' ')`),
      ),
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
