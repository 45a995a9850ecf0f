import { epochUs, monotonicMs } from "../clock.ts";
import { childOf, scopes, type TracePoint } from "../context.ts";
import { type JsonObject, objectOf, textOf } from "../json.ts";
import { activeHostSpan } from "../outlets/host-context.ts";
import { startHostSpan } from "../outlets/host-spans.ts";
import { type CallRecord, NO_PAYLOAD, type RecordedIdentity } from "../records.ts";
import type { Connection } from "./connection.ts";
import { NO_DECISION } from "./gate.ts";
import { callerKey } from "./identity.ts";
import { bearerTokenOf, type Direction, type Envelope, META, TOOL_CALL } from "./link.ts";
import { Operation } from "./operation.ts";
import { onlyOpenRequest, propagatedParent } from "./parentage.ts";
import { peerOf } from "./peers.ts";

/** Describes a request or notification, masked, and places it in its chain. */
export function startOperation(
  connection: Connection,
  direction: Direction,
  message: JsonObject,
  envelope: Envelope,
): Operation {
  const { store, rounds } = connection.recorder;
  const params = objectOf(message.params);
  const record = describe(connection, direction, message, envelope);
  const round = rounds.resume(connection, direction, record, params);
  const startedMs = round?.startedMs ?? monotonicMs();
  record.call = round?.call ?? store.nextCallNumber();
  record.step = round?.step ?? 0;
  record.startedAt = round?.startedAt ?? epochUs(startedMs);

  const propagated = propagatedParent(connection, direction, objectOf(params._meta), envelope);
  const related = propagated
    ? undefined
    : (round?.place ?? relatedOperation(connection, direction, params)?.scope);
  const parent = propagated ?? related ?? unpropagatedParent(connection, direction, record, envelope);
  const operation = new Operation(
    connection,
    direction,
    message.id,
    params,
    record,
    childOf(parent),
    startedMs,
  );
  operation.bearerToken = envelope.authInfo?.token ?? bearerTokenOf(envelope);
  record.parentSpanId = parent?.spanId ?? "";
  operation.hostSpan = startHostSpan(operation, parent, envelope);
  ({
    traceId: record.traceId,
    spanId: record.spanId,
    inferredChainId: record.inferredChainId,
  } = operation.scope);

  if (round) rounds.describe(operation, round);
  else if (related) operation.setDetail("linkInferred", true);
  capture(operation, message.params, envelope);
  if (direction === "sent") tieToEnclosingCall(operation);
  return operation;
}

function describe(
  connection: Connection,
  direction: Direction,
  message: JsonObject,
  envelope: Envelope,
): CallRecord {
  const { masker } = connection.recorder;
  const params = objectOf(message.params);
  const meta = objectOf(params._meta);
  const { server } = connection;
  const client = peerOf(masker, meta[META.clientInfo]) ?? connection.client;
  const method = masker.label(textOf(message.method)) || "_OTHER";
  const target = method === TOOL_CALL || method === "prompts/get" ? masker.label(textOf(params.name)) : "";
  const version =
    textOf(method === "initialize" ? params.protocolVersion : meta[META.protocolVersion]) ||
    connection.protocolVersion ||
    envelope.header?.("mcp-protocol-version");
  const { id } = message;
  return {
    traceId: "",
    spanId: "",
    parentSpanId: "",
    inferredChainId: "",
    name: target === "" ? method : `${method} ${target}`,
    spanKind: direction === "sent" ? "client" : "server",
    startedAt: 0,
    durationUs: 0,
    outcome: "running",
    errorType: "",
    message: "",
    messageFound: NO_PAYLOAD.found,
    details: undefined,
    call: 0,
    step: 0,
    side: connection.side,
    transport: connection.link.transport,
    session: connection.session,
    server: server.name,
    serverVersion: server.version,
    client: client.name,
    clientVersion: client.version,
    protocolVersion: version ? masker.label(version) : "",
    method,
    // A counter is too short to be anything else; a longer id is whatever the caller made it.
    requestId: typeof id === "number" && id >= 0 && id < 1e7 ? String(id) : masker.label(textOf(id)),
    tool: method === TOOL_CALL ? target : "",
    toolDigest: "",
    resourceUri: typeof params.uri === "string" ? masker.uri(params.uri).text : "",
    prompt: method === TOOL_CALL ? "" : target,
    skill: "",
    identity: identify(connection, direction, envelope, client.name),
    decision: NO_DECISION,
    arguments: NO_PAYLOAD,
    result: NO_PAYLOAD,
  };
}

function identify(
  connection: Connection,
  direction: Direction,
  { authInfo }: Envelope,
  clientName: string,
): RecordedIdentity {
  const { identities } = connection.recorder;
  const { transport } = connection.link;
  if (direction === "sent") return identities.local;
  if (authInfo) return identities.verified(authInfo);
  if (transport === "stdio" || transport === "memory") return identities.local;
  return identities.unverified(connection.side === "client" ? "" : clientName);
}

/** The call that a message belongs to though it carries no context: a task's, or the only one open. */
function relatedOperation(
  connection: Connection,
  direction: Direction,
  params: Readonly<JsonObject>,
): Operation | undefined {
  const task = connection.recorder.tasks.find(connection, direction, params);
  if (task) return task;
  return connection.side === "client" && direction === "received"
    ? onlyOpenRequest(connection.open.sent)
    : undefined;
}

/** A request that arrives with no context joins its caller's inferred chain. */
function unpropagatedParent(
  connection: Connection,
  direction: Direction,
  { side, method, identity, client }: CallRecord,
  { header }: Envelope,
): TracePoint | undefined {
  // Keep-alives would join a whole day into one chain.
  if (direction === "sent" || side === "client" || method === "ping") return undefined;
  // Stateless calls of older revisions name no client, so the program is told by its header.
  const conversation = connection.conversationKey || (header?.("user-agent") ?? client).slice(0, 200);
  const caller = identity.assurance === "claimed" || identity.assurance === "none" ? "" : callerKey(identity);
  const inferredChainId = connection.recorder.chains.join(`${conversation}\n${caller}`);
  const httpSpan = header ? activeHostSpan() : undefined;
  return { traceId: "", spanId: "", sampled: true, tracestate: "", ...httpSpan, inferredChainId };
}

function tieToEnclosingCall(operation: Operation): void {
  const enclosing = scopes.getStore();
  // A handler often passes on the error of a call that it made, which may quote that call's arguments.
  const { bytes } = operation.record.arguments;
  if (enclosing?.operation) enclosing.operation.absorbWithheld(operation.withheld, bytes);
  else enclosing?.withheld?.absorb(operation.withheld, bytes);
  // The host's span between two calls may be sampled away or exported elsewhere.
  const { traceId, parentSpanId } = operation.record;
  if (enclosing?.traceId === traceId && enclosing.spanId !== parentSpanId) {
    operation.setDetail("enclosingSpan", enclosing.spanId);
  }
}

function capture(operation: Operation, rawParams: unknown, envelope: Envelope): void {
  const { connection, record, params, withheld } = operation;
  const { capture, catalogue, repeats, skills } = connection.recorder;
  if (record.method !== TOOL_CALL) {
    record.arguments = capture.params(rawParams, withheld);
    operation.heldBytes = record.arguments.bytes;
    return;
  }
  const { inputResponses, requestState } = params;
  if (inputResponses !== undefined || requestState !== undefined) {
    const input = capture.message({ inputResponses, requestState }, withheld);
    operation.setDetail("roundInput", input.json);
    operation.heldBytes = input.bytes;
  }
  const tool = catalogue.find(connection, record.tool);
  record.toolDigest = tool?.digest ?? "";
  record.arguments = capture.toolArguments(record.tool, params.arguments, tool?.inputSchema, withheld);
  operation.heldBytes += record.arguments.bytes;
  if (record.step === 0) repeats.check(operation, envelope, tool?.readOnly === true);
  skills.markLoaded(operation);
}
