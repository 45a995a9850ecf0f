import type { ChainLog } from "@tooltrail/record/api";
import { type EventFilter, type EventPosition, readEvents } from "../store/events.ts";
import type { Scope } from "../store/scope.ts";
import { presentLog } from "./present-row.ts";
import { newestFirst } from "./widen.ts";

export async function listEvents(
  scope: Scope,
  filter: EventFilter,
  before: EventPosition | undefined,
  limit: number,
): Promise<{ events: ChainLog[]; next: EventPosition | undefined }> {
  const rows = await newestFirst(filter, before?.startedAt ?? scope.at, limit + 1, (window, most) =>
    readEvents(scope, { ...filter, ...window }, before, most),
  );
  const page = rows.slice(0, limit);
  const last = rows.length > limit ? page.at(-1) : undefined;
  return {
    events: page.map(presentLog),
    next: last && { startedAt: last.startedAt, shard: last.shard, index: last.index },
  };
}
