import type { FilterField } from "@tooltrail/record";
import type { Facets } from "@tooltrail/record/api";
import { type CallFilter, callsIn, lastWordsOnly, matching, shownValue } from "./call-filter.ts";
import { TABLE } from "./columns.ts";
import type { Scope } from "./scope.ts";
import { commaList, sql } from "./sql.ts";

/** Pairing views costs memory for each one, so beyond this many a facet is estimated. */
export const MAX_PAIRED_VIEWS = 50_000;
const VALUES_PER_FACET = 50;

/** Views less the links that both a sender and a receiver hold: |A ∩ B| = |A| + |B| - |A ∪ B|. */
const PAIRS_ONCE = sql`count() - uniqExactArray(sent) - uniqExactArray(received) + uniqExactArray(arrayConcat(sent, received))`;

/** No call has two views of one role, so there are at least as many calls as the commonest role has views. */
const BUSIEST_ROLE = sql`greatest(countIf(role = 0), countIf(role = 1), countIf(role = 2))`;

export async function countFacets(
  scope: Scope,
  filter: CallFilter,
  fields: readonly FilterField[],
): Promise<Facets> {
  const views = sql`FROM ${TABLE} WHERE ${callsIn(scope, filter)} AND ${matching(scope, filter)}`;
  const [[viewCount] = [0]] = await scope.engine.read<[number]>(
    sql`SELECT count() FROM (SELECT 1 ${views} LIMIT ${MAX_PAIRED_VIEWS + 1})`,
  );
  const estimated = viewCount > MAX_PAIRED_VIEWS;
  const values = commaList(fields.map((name) => sql`toString(${shownValue(scope, filter, name)})`));
  const lastWords = sql`${views} AND ${lastWordsOnly(scope, filter)}`;
  const role = sql`multiIf(side = 'proxy', 1, spanKind = 'client', 0, 2) AS role`;
  const counted = sql`
    SELECT [${values}] AS facetValues, ${role},
      if(role <= 1, [sipHash64(traceId, spanId, method, tool)], []) AS sent,
      if(role >= 1, [sipHash64(traceId, parentSpanId, method, tool)], []) AS received
    ${lastWords}`;
  const found = await scope.engine.read<[number, string, number]>(sql`
    SELECT position, value, ${estimated ? BUSIEST_ROLE : PAIRS_ONCE} AS calls FROM (${counted})
    ARRAY JOIN facetValues AS value, arrayEnumerate(facetValues) AS position
    WHERE value != '' GROUP BY position, value
    ORDER BY calls DESC, value LIMIT ${VALUES_PER_FACET} BY position`);
  const facets = fields.map((name, at) => [
    name,
    found.filter(([position]) => position === at + 1).map(([, value, count]) => ({ value, count })),
  ]);
  return { facets: Object.fromEntries(facets), estimated };
}
