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
import { extentOfChain, getChain } from "../query/chain.ts";
import { listEvents } from "../query/events.ts";
import type { CallFilter } from "../store/call-filter.ts";
import { findMaskKeyIds } from "../store/calls.ts";
import { countFacets } from "../store/facets.ts";
import type { Scope, Snapshot } from "../store/scope.ts";
import {
  type CallFilterParameters,
  callsQuery,
  eventsQuery,
  facetsQuery,
  formatCursor,
  traceId,
} from "./parameters.ts";
import { Problem } from "./problem.ts";
import { type Route, route, type Trail } from "./route.ts";

export function trailRoutes(): Route[] {
  async function filterOf(trail: Trail, scope: Scope, given: CallFilterParameters): Promise<CallFilter> {
    const { from, to, q, chainId, ...fields } = given;
    return {
      from,
      to,
      fields,
      chain: chainId === undefined ? undefined : await extentOfChain(scope, chainId),
      search: q ? { text: q, tokens: trail.masker.searchTokens(q) } : undefined,
    };
  }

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
      async ({ trail, query: { cursor, limit, ...given } }) => {
        const scope = trail.scope(cursor);
        const filter = await filterOf(trail, scope, given);
        const [{ calls, next }, keyIds] = await Promise.all([
          listCalls(scope, filter, cursor?.before, limit),
          filter.search && findMaskKeyIds(scope, filter),
        ]);
        return {
          calls,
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
        summary: "One call with its payloads",
        params: z.object({ id: z.string().describe("The id of any of its views") }),
        response: callSchema,
      },
      async ({ trail, params }) => {
        const key = parseCallId(params.id);
        const call = key && (await getCall(trail.scope(), key));
        if (!call) throw new Problem(404, "No call has this id.");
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
      async ({ trail, params }) => {
        const chain = await getChain(trail.scope(), params.chainId);
        if (!chain) throw new Problem(404, "No chain has this id.");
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
      async ({ trail, query: { cursor, limit, ...filter } }) => {
        const scope = trail.scope(cursor);
        const { events, next } = await listEvents(scope, filter, cursor?.before, limit);
        return { events, nextCursor: next ? cursorAt(scope, next) : null };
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
      async ({ trail, query: { fields, ...given } }) => {
        const scope = trail.scope();
        return countFacets(scope, await filterOf(trail, scope, given), fields);
      },
    ),
  ];
}

const cursorAt = ({ heads, at }: Snapshot, before: object): string => formatCursor({ heads, at, before });
