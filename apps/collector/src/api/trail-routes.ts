import { COLLECTOR_KEY_ID } from "@tooltrail/ledger";
import { parseCallId } from "@tooltrail/record";
import {
  callPageSchema,
  callSchema,
  chainSchema,
  eventPageSchema,
  facetsSchema,
} from "@tooltrail/record/api";
import { z } from "zod";
import { getCall, listCalls } from "../query/calls.ts";
import { getChain } from "../query/chain.ts";
import { listEvents } from "../query/events.ts";
import type { CallFilter } from "../store/call-filter.ts";
import { findMaskKeyIds } from "../store/calls.ts";
import { countFacets } from "../store/facets.ts";
import type { Scope, Snapshot } from "../store/scope.ts";
import { filterOf } from "./call-filter.ts";
import {
  type CallFilterParameters,
  callsQuery,
  eventsQuery,
  facetsQuery,
  formatCursor,
  traceId,
} from "./parameters.ts";
import { Problem } from "./problem.ts";
import { type Caller, type Route, route } from "./route.ts";
import { callForViewer, chainForViewer, logForViewer } from "./without-payloads.ts";

const seesPayloads = ({ principal }: Pick<Caller, "principal">): boolean =>
  principal.roles.includes("auditor");

/** A viewer searches names and ids only. Anyone else's text may be a value, so it is on record first. */
async function searchFilter(caller: Caller, scope: Scope, given: CallFilterParameters): Promise<CallFilter> {
  const filter = await filterOf(caller.trail, scope, given);
  const { search } = filter;
  if (!search) return filter;
  if (!seesPayloads(caller)) return { ...filter, search: { ...search, tokens: [] } };
  await caller.auditOnce("value_searched", { tokens: search.tokens });
  return filter;
}

export function trailRoutes(): Route[] {
  return [
    route(
      {
        method: "GET",
        path: "/api/v1/calls",
        role: "viewer",
        summary: "Calls, newest first, without payloads",
        query: callsQuery,
        response: callPageSchema,
      },
      async ({ query: { cursor, limit, ...given }, ...caller }) => {
        const { trail } = caller;
        const scope = trail.scope(cursor);
        const filter = await searchFilter(caller, scope, given);
        const [{ calls, next }, keyIds] = await Promise.all([
          listCalls(scope, filter, cursor?.before, limit),
          filter.search?.tokens.length ? findMaskKeyIds(scope, filter) : undefined,
        ]);
        return {
          calls: seesPayloads(caller) ? calls : calls.map(callForViewer),
          nextCursor: next ? cursorAt(scope, next) : null,
          ...(keyIds && { unsearchedMaskKeyIds: keyIds.filter((id) => id !== trail.masker.keyId) }),
        };
      },
    ),
    route(
      {
        method: "GET",
        path: "/api/v1/calls/{id}",
        role: "viewer",
        summary: "One call; for an auditor, with its payloads",
        params: z.object({ id: z.string().describe("The id of any of its views") }),
        response: callSchema,
      },
      async ({ params, ...caller }) => {
        const payloads = seesPayloads(caller);
        const key = parseCallId(params.id);
        const call = key && (await getCall(caller.trail.scope(), key, payloads));
        if (!call) throw new Problem(404, "No call has this id.");
        if (!payloads) return callForViewer(call);
        await caller.auditOnce("payload_read", { call: call.id });
        return call;
      },
    ),
    route(
      {
        method: "GET",
        path: "/api/v1/chains/{chainId}",
        role: "viewer",
        summary: "The calls, spans and logs of a chain",
        params: z.object({ chainId: traceId.describe("A trace id or the id of an inferred chain") }),
        response: chainSchema,
      },
      async ({ params, ...caller }) => {
        const payloads = seesPayloads(caller);
        const chain = await getChain(caller.trail.scope(), params.chainId, payloads);
        if (!chain) throw new Problem(404, "No chain has this id.");
        if (!payloads) return chainForViewer(chain);
        await caller.auditOnce("payload_read", { chain: chain.chainId });
        return chain;
      },
    ),
    route(
      {
        method: "GET",
        path: "/api/v1/events",
        role: "viewer",
        summary: "Events and log records, newest first",
        query: eventsQuery,
        response: eventPageSchema,
      },
      async ({ query: { cursor, limit, ...filter }, ...caller }) => {
        const scope = caller.trail.scope(cursor);
        const { events, next } = await listEvents(scope, filter, cursor?.before, limit);
        const nextCursor = next ? cursorAt(scope, next) : null;
        if (!seesPayloads(caller)) return { events: events.map(logForViewer), nextCursor };
        // Not the time range, which moves with each poll.
        if (events.some(({ ingestKeyId }) => ingestKeyId !== COLLECTOR_KEY_ID))
          await caller.auditOnce("payload_read", { events: true });
        return { events, nextCursor };
      },
    ),
    route(
      {
        method: "GET",
        path: "/api/v1/facets",
        role: "viewer",
        summary: "The commonest values of fields among the matching calls",
        query: facetsQuery,
        response: facetsSchema,
      },
      async ({ query: { fields, ...given }, ...caller }) => {
        const scope = caller.trail.scope();
        return countFacets(scope, await searchFilter(caller, scope, given), fields);
      },
    ),
  ];
}

const cursorAt = ({ heads, at }: Snapshot, before: object): string => formatCursor({ heads, at, before });
