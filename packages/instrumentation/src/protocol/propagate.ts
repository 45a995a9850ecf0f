import { formatTraceparent, formatTracestate } from "../context.ts";
import { isObject, type JsonObject } from "../json.ts";
import { hostBaggage } from "../outlets/host-spans.ts";
import type { Operation } from "./operation.ts";

/** A copy of the message with trace context in `_meta`: the only change that is ever made to one. */
export function withTraceContext(
  message: JsonObject,
  { scope, hostSpan }: Pick<Operation, "scope" | "hostSpan">,
): JsonObject {
  const { params = {} } = message;
  if (!isObject(params)) return message;
  const { _meta: given = {} } = params;
  if (!isObject(given)) return message;
  const meta: JsonObject = { ...given, traceparent: formatTraceparent(scope) };
  const tracestate = formatTracestate(scope);
  if (tracestate !== "") meta.tracestate = tracestate;
  const baggage =
    hostSpan?.context && given.baggage === undefined ? hostBaggage(hostSpan.context) : undefined;
  if (baggage !== undefined) meta.baggage = baggage;
  return { ...message, params: { ...params, _meta: meta } };
}
