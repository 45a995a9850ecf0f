import { DETAILS } from "@tooltrail/record";
import { parseTraceContext, scopes } from "../context.ts";
import { type JsonObject, objectOf, textOf } from "../json.ts";
import { SEVERITY } from "../records.ts";
import type { Connection } from "./connection.ts";
import { type Direction, type Envelope, opposite } from "./link.ts";
import { onlyOpenRequest } from "./parentage.ts";

/** MCP's syslog levels as OTLP severity numbers. */
const SEVERITY_OF_LEVEL = new Map(
  Object.entries({
    debug: 5,
    info: 9,
    notice: 10,
    warning: 13,
    error: 17,
    critical: 18,
    alert: 19,
    emergency: 21,
  }),
);

/** Stores a server's log notification in the chain of the call that it belongs to. */
export function noteLogMessage(
  connection: Connection,
  direction: Direction,
  params: Readonly<JsonObject>,
  { relatedRequestId }: Envelope,
): void {
  const { masker } = connection.recorder;
  const { traceparent, tracestate } = objectOf(params._meta);
  const requests = connection.open[opposite(direction)];
  const known =
    direction === "sent" ? (requests.find(relatedRequestId) ?? scopes.getStore()?.operation) : undefined;
  const stated = known?.scope ?? parseTraceContext(traceparent, tracestate);
  const place = stated ?? onlyOpenRequest(requests)?.scope;

  const { data } = params;
  const structured = typeof data === "string" ? undefined : masker.value(data, { level: "content" });
  const text = structured?.json ?? textOf(data);
  const masked = known ? known.maskText(text) : connection.maskText(text);
  connection.note({
    severity: SEVERITY_OF_LEVEL.get(textOf(params.level)) ?? SEVERITY.info,
    message: masked.text,
    messageFound: [...new Set([...(structured?.found ?? []), ...masked.found])],
    traceId: place?.traceId,
    spanId: place?.spanId,
    inferredChainId: place?.inferredChainId,
    details: {
      ...(typeof params.logger === "string" && { "mcp.logger": masker.label(params.logger) }),
      ...(place && !stated && { [DETAILS.linkInferred.attribute]: true }),
    },
  });
}
