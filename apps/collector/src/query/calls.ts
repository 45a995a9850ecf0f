import { type CallIdParts, formatCallId } from "@tooltrail/record";
import type { Call } from "@tooltrail/record/api";
import type { CallFilter } from "../store/call-filter.ts";
import { compareCallKeys } from "../store/call-key.ts";
import { findCandidates } from "../store/calls.ts";
import { WITH_PAYLOADS, WITHOUT_PAYLOADS } from "../store/columns.ts";
import type { Scope } from "../store/scope.ts";
import { loadHops } from "./load-hops.ts";
import { presentCalls } from "./present-call.ts";
import type { Hop } from "./views.ts";
import { newestFirst } from "./widen.ts";

/** After this many scans a page ends short, with a cursor, rather than hold a connection any longer. */
const MAX_SCANS = 10;
const MAX_CANDIDATES = 4000;

export async function getCall(scope: Scope, key: CallIdParts, payloads: boolean): Promise<Call | undefined> {
  const { hops } = await loadHops(scope, {
    keys: [key],
    selection: payloads ? WITH_PAYLOADS : WITHOUT_PAYLOADS,
  });
  return (await presentCalls(scope, hops, { payloads }))[0];
}

/**
 * One page, newest first. A call stands at the key of its matching view nearest to the receiver.
 * Within a snapshot that is exactly one place, so pages neither skip nor repeat it.
 */
export async function listCalls(
  scope: Scope,
  filter: CallFilter,
  start: CallIdParts | undefined,
  limit: number,
): Promise<{ calls: Call[]; next: CallIdParts | undefined }> {
  const listed: { hop: Hop; key: CallIdParts }[] = [];
  let next = start;
  for (let scan = 0; scan < MAX_SCANS && listed.length <= limit; scan++) {
    const before = next;
    // Most calls have two views, and one call beyond the page shows whether another page follows.
    const wanted = Math.min(Math.ceil((limit + 1 - listed.length) * 2.2 + 10) * 2 ** scan, MAX_CANDIDATES);
    const candidates = await newestFirst(filter, before?.startedAt ?? scope.at, wanted, (window, most) =>
      findCandidates(scope, { ...filter, ...window }, before, most),
    );
    const keys = candidates.map(({ key }) => key);
    const { hops, matching } = await loadHops(scope, {
      keys,
      hints: candidates,
      selection: WITHOUT_PAYLOADS,
      filter,
    });
    const scanned = new Set(keys.map(formatCallId));
    for (const hop of hops) {
      const place = hop.findLast(({ last }) => matching.has(last));
      if (place && scanned.has(place.id)) listed.push({ hop, key: place.key });
    }
    next = candidates.length < wanted ? undefined : keys.at(-1);
    if (!next) break;
  }
  const page = listed.sort((a, b) => compareCallKeys(b.key, a.key)).slice(0, limit);
  return {
    calls: await presentCalls(
      scope,
      page.map(({ hop }) => hop),
      { payloads: false },
    ),
    next: listed.length > limit ? page.at(-1)?.key : next,
  };
}
