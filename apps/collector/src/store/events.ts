import { EVENT, type Row } from "@tooltrail/record";
import { startedIn, type TimeRange } from "./call-filter.ts";
import { column, fieldValue, selecting, TABLE, timeValue } from "./columns.ts";
import { inScopeOrShared, type Scope } from "./scope.ts";
import { allOf, oneOf, sql } from "./sql.ts";

export interface EventFilter extends TimeRange {
  service?: readonly string[] | undefined;
  name?: readonly string[] | undefined;
}

export type EventPosition = Pick<Row, "startedAt" | "shard" | "index">;

// biome-ignore format: grouped by meaning
const EVENT_FIELDS = selecting([
  "kind", "startedAt", "shard", "index", "traceId", "spanId", "service", "server",
  "name", "severity", "message", "messageFound", "attributes", "ingestKeyId",
]);

/** The newest logs and events that match, strictly before a position. */
export async function readEvents(
  scope: Scope,
  filter: EventFilter,
  before: EventPosition | undefined,
  limit: number,
): Promise<Row[]> {
  const where = allOf(
    sql`${inScopeOrShared(scope)} AND kind IN ('event', 'log') AND ${startedIn(filter)}`,
    filter.service !== undefined && oneOf(column("service"), filter.service),
    filter.name ? oneOf(column("name"), filter.name) : sql`name != ${EVENT.heartbeat}`,
    before !== undefined &&
      sql`startedAt <= ${timeValue(before.startedAt)}
        AND (${fieldValue("startedAt")}, shard, "index") < (${before.startedAt}, ${before.shard}, ${before.index})`,
  );
  const found = await scope.engine.read(sql`
    SELECT ${EVENT_FIELDS.list} FROM ${TABLE} WHERE ${where}
    ORDER BY startedAt DESC, shard DESC, "index" DESC LIMIT ${limit}`);
  return found.map(EVENT_FIELDS.toRow);
}
