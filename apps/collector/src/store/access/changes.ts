import { COLLECTOR_KEY_ID } from "@tooltrail/ledger";
import { TABLE } from "../columns.ts";
import type { Engine } from "../engine.ts";
import { sql } from "../sql.ts";

/** Begins the name of each event that changes who may do what. Neither retention nor erasure removes them. */
export const CHANGE_PREFIX = "tooltrail.access.state.";

export async function readChanges(engine: Engine): Promise<string[]> {
  const found = await engine.lookUp<[string]>(sql`
    SELECT attributes FROM ${TABLE}
    PREWHERE kind = 'event' AND ingestKeyId = ${COLLECTOR_KEY_ID} AND startsWith(name, ${CHANGE_PREFIX})`);
  return found.map(([text]) => text);
}
