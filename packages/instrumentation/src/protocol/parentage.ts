import { parseTraceContext, scopes, type TracePoint } from "../context.ts";
import type { JsonObject } from "../json.ts";
import { activeHostSpan } from "../outlets/host-context.ts";
import type { Connection } from "./connection.ts";
import type { Direction, Envelope } from "./link.ts";
import { LISTEN } from "./link.ts";
import type { OpenRequests } from "./open-requests.ts";
import type { Operation } from "./operation.ts";

/** The innermost span of the code that is running: the host's if it has one, or else our own. */
export function ambientParent(): TracePoint | undefined {
  const own = scopes.getStore();
  const host = activeHostSpan();
  if (!host || host.spanId === own?.spanId) return own;
  return own?.traceId === host.traceId ? { ...host, inferredChainId: own.inferredChainId } : host;
}

/** With no context to go by, a server's message can be placed only if one call is waiting on it. */
export function onlyOpenRequest(requests: OpenRequests): Operation | undefined {
  let only: Operation | undefined;
  for (const operation of requests) {
    if (operation.record.method === LISTEN) continue;
    if (only) return undefined;
    only = operation;
  }
  return only;
}

/** The parent that was propagated to an operation, in its message or around it. */
export function propagatedParent(
  { link, open }: Connection,
  direction: Direction,
  meta: Readonly<JsonObject>,
  { header, relatedRequestId }: Envelope,
): TracePoint | undefined {
  const stated = parseTraceContext(meta.traceparent, meta.tracestate);
  if (direction === "sent") {
    const ambient = ambientParent();
    // A handler that passes its own `_meta` on still makes the call itself.
    if (ambient && (!stated || stated.traceId === ambient.traceId)) return ambient;
    return (
      stated ?? (relatedRequestId === undefined ? undefined : open.received.find(relatedRequestId)?.scope)
    );
  }
  if (stated) return stated;
  if (header) return parseTraceContext(header("traceparent"), header("tracestate"));
  // Only an in-memory message arrives in its sender's context. A pipe's is that of whoever opened it.
  return link.transport === "memory" ? ambientParent() : undefined;
}
