import type { CallIdParts, Row } from "@tooltrail/record";
import { ofCalls } from "./call-key.ts";
import { idIn, type Selection, TABLE } from "./columns.ts";
import { inScope, type Scope } from "./scope.ts";
import { allOf, anyOf, sql } from "./sql.ts";

export interface ChainReach {
  traceIds: readonly string[];
  inferredChainIds: readonly string[];
  calls: readonly CallIdParts[];
}

/** The oldest rows within reach, but for those of traces that were read already. */
export async function readChainRows(
  scope: Scope,
  { traceIds, inferredChainIds, calls }: ChainReach,
  readTraceIds: readonly string[],
  selection: Selection,
  limit: number,
): Promise<Row[]> {
  const where = allOf(
    inScope(scope),
    anyOf(
      traceIds.length > 0 && idIn("traceId", traceIds),
      inferredChainIds.length > 0 && idIn("inferredChainId", inferredChainIds),
      calls.length > 0 && ofCalls(calls),
    ),
    readTraceIds.length > 0 && sql`NOT ${idIn("traceId", readTraceIds)}`,
  );
  const found = await scope.engine.read(sql`
    SELECT ${selection.list} FROM ${TABLE} PREWHERE ${where} ORDER BY startedAt, shard, "index" LIMIT ${limit}`);
  return found.map(selection.toRow);
}
