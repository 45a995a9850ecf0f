import type { Outcome, Transport } from "@tooltrail/record";
import { type OtlpRecord, STATUS_ERROR } from "@tooltrail/record/otlp";
import { asText } from "./row.ts";
import { thrown, type Unclaimed } from "./unclaimed.ts";

/** An MCP call as another SDK described it. Nothing in it is masked yet. */
export interface ForeignCall {
  method: string;
  side: "client" | "server";
  spanKind: "client" | "server";
  tool: string;
  prompt: string;
  resourceUri: string;
  requestId: string;
  session: string;
  protocolVersion: string;
  transport: Transport | "";
  server: string;
  serverVersion: string;
  client: string;
  clientVersion: string;
  user: string;
  agent: string;
  outcome: Outcome;
  errorType: string;
  /** The text of an `isError` result, where the span has it apart from its status. */
  errorText: string;
  arguments: unknown;
  result: unknown;
}

const SPAN_KIND = { server: 2, client: 3 } as const;

const TRACELOOP_SCOPES = ["@traceloop/instrumentation-mcp", "opentelemetry.instrumentation.mcp"];

/** `ping`, cancellation and tasks go both ways, and count as the client's. */
const SENT_BY_SERVERS =
  /^(sampling\/|elicitation\/|roots\/list$|notifications\/(message$|progress$|elicitation\/|resources\/|tools\/|prompts\/))/;

const OUTCOMES_BY_ERROR_TYPE: [RegExp, Outcome][] = [
  [/^tool_error$/, "tool_error"],
  [/^(timeout|-32001)$|Timeout(Error|Exception)$/, "timeout"],
  [/^cancelled$|Cancell?ed(Error|Exception)$/, "cancelled"],
  [/^connection_closed$/, "interrupted"],
];

/** Undefined, with the attributes untouched, for a span that is not an MCP call. */
export function recognizeCall(record: OtlpRecord, attributes: Unclaimed): ForeignCall | undefined {
  const traceloop = TRACELOOP_SCOPES.some((scope) => record.scope.startsWith(scope))
    ? /^(.+)\.(tool|mcp)$/s.exec(record.name)
    : null;
  // A tool's name alone may only be a label on some work inside the call.
  const isToolCall =
    attributes.has("mcp.tool.name") && (attributes.has("mcp.request.id") || attributes.has("enduser.id"));
  let method = asText(attributes.get("mcp.method.name"));
  if (traceloop) method ||= traceloop[2] === "tool" ? "tools/call" : (traceloop[1] as string);
  if (isToolCall) method ||= "tools/call";
  if (method === "") return undefined;
  attributes.take("mcp.method.name", "gen_ai.operation.name");

  const sentry = asText(attributes.get("sentry.op"));
  const sent = sentry === "mcp.notification.server_to_client" || record.kind === SPAN_KIND.client;
  const isServer = sentry.startsWith("mcp.") || sent === SENT_BY_SERVERS.test(method);
  const call: ForeignCall = {
    method,
    side: isServer ? "server" : "client",
    spanKind: sent ? "client" : "server",
    tool: attributes.takeText("gen_ai.tool.name", "mcp.tool.name"),
    prompt: attributes.takeText("gen_ai.prompt.name", "mcp.prompt.name"),
    resourceUri: attributes.takeText("mcp.resource.uri"),
    requestId: attributes.takeText("jsonrpc.request.id", "mcp.request.id", "rpc.jsonrpc.request_id"),
    session: attributes.takeText("mcp.session.id"),
    protocolVersion: attributes.takeText("mcp.protocol.version"),
    transport: transportOf(attributes),
    server: attributes.takeText("mcp.server.name"),
    serverVersion: attributes.takeText("mcp.server.version"),
    client: attributes.takeText("mcp.client.name"),
    clientVersion: attributes.takeText("mcp.client.version"),
    user: attributes.takeText("enduser.id", "user.id"),
    agent: attributes.takeText("gen_ai.agent.id"),
    outcome: "ok",
    errorType: attributes.takeText("error.type", "rpc.status_code", "rpc.response.status_code"),
    errorText: "",
    arguments: attributes.takeJson("gen_ai.tool.call.arguments"),
    result: attributes.takeJson("gen_ai.tool.call.result"),
  };
  readSentryContent(call, attributes);
  if (traceloop) readTraceloop(call, record, attributes);
  readTargetFromName(call, record.name);
  if (record.statusCode === STATUS_ERROR) call.errorType ||= thrown(record, "exception.type");
  call.outcome = outcomeOf(call, record);
  return call;
}

function member(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
}

function transportOf(attributes: Unclaimed): Transport | "" {
  // Sentry gives a word in Python and the transport's class name in JavaScript.
  const named = attributes.takeText("mcp.transport").toLowerCase();
  const known = (["stdio", "http", "sse", "memory"] as const).find((word) => named.includes(word));
  if (known) return known;
  const network = attributes.get("network.transport");
  if (network === "pipe") return "stdio";
  if (network === "tcp" || network === "quic") return "http";
  return named === "" ? "" : "other";
}

/** Sentry spreads arguments and results over one attribute for each member. */
function readSentryContent(call: ForeignCall, attributes: Unclaimed): void {
  const isError = attributes.takeText("mcp.tool.result.is_error") === "true";
  if (isError) {
    call.errorType = "tool_error";
    call.errorText = asText(
      attributes.get("mcp.tool.result.content") ?? attributes.get("mcp.tool.result.0.content"),
    );
  }
  const spreadArguments = attributes.takeGroup("mcp.request.argument.", (value) => attributes.parse(value));
  const toolResult = attributes.takeGroup("mcp.tool.result.", (value) => value);
  const promptResult = attributes.takeGroup("mcp.prompt.result.", (value) => value);
  call.arguments ??= spreadArguments;
  call.result ??= toolResult ?? promptResult;
}

function readTraceloop(call: ForeignCall, record: OtlpRecord, attributes: Unclaimed): void {
  const input = attributes.takeJson("traceloop.entity.input");
  const output = attributes.takeJson("traceloop.entity.output");
  const entity = attributes.takeText("traceloop.entity.name");
  const isTool = call.method === "tools/call";
  attributes.take("traceloop.span.kind");
  if (isTool) call.tool ||= entity || record.name.slice(0, -".tool".length);
  call.arguments ??= isTool && typeof input === "object" ? member(input, "arguments") : input;
  call.result ??= output;

  // It traces requests as they are sent, and in JavaScript the span's kind says by which side. Only around
  // FastMCP's handlers does it trace a received call: there it lists the output and names the server.
  const server = asText(attributes.get("traceloop.workflow.name"));
  const handled =
    isTool &&
    record.kind < SPAN_KIND.server &&
    (output === undefined ? server !== "" : Array.isArray(output));
  call.spanKind = handled ? "server" : "client";
  call.side =
    handled || record.kind === SPAN_KIND.server || SENT_BY_SERVERS.test(call.method) ? "server" : "client";
  if (handled) call.server ||= server;

  const failedWithoutThrowing = record.statusCode === STATUS_ERROR && record.events.length === 0;
  if (isTool && (member(output, "is_error") === true || failedWithoutThrowing))
    call.errorType ||= "tool_error";
}

/** The Python SDK's client spans have their tool or prompt in the span's name alone. */
function readTargetFromName(call: ForeignCall, spanName: string): void {
  const name = spanName.replace(/^MCP send /, "");
  if (!name.startsWith(`${call.method} `)) return;
  const target = name.slice(call.method.length + 1);
  if (call.method === "tools/call") call.tool ||= target;
  if (call.method === "prompts/get") call.prompt ||= target;
}

function outcomeOf(call: ForeignCall, record: OtlpRecord): Outcome {
  const known = OUTCOMES_BY_ERROR_TYPE.find(([pattern]) => pattern.test(call.errorType))?.[1];
  if (known) return known;
  if (call.errorType !== "" || record.statusCode === STATUS_ERROR) return "error";
  if (member(call.result, "isError") === true) {
    call.errorType = "tool_error";
    return "tool_error";
  }
  // Word of a failure may be in the part that is missing.
  return record.damaged || record.cut ? "unknown" : "ok";
}
