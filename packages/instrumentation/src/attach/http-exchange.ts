import { AsyncLocalStorage } from "node:async_hooks";
import { isObject, type JsonObject, listOf, objectOf, parseJson, textOf } from "../json.ts";
import { Connection } from "../protocol/connection.ts";
import {
  decisionOfStatus,
  type Ending,
  endingOfError,
  failure,
  STREAM_CANCELLED,
  success,
} from "../protocol/endings.ts";
import { type Envelope, LISTEN, TOOL_CALL } from "../protocol/link.ts";
import { startOperation } from "../protocol/start-operation.ts";
import type { Recorder } from "../recorder.ts";
import type { Decision } from "../types.ts";
import { warnOfFault } from "../warn.ts";
import type { TokenVerifier } from "./sdk-shapes.ts";

/** The SDKs' own limit on a request. */
export const MAX_BODY_BYTES = 4 * 1024 * 1024;
export const BODY_WAIT_MS = 2_000;
/** Anyone can be refused, so one request may not store more than this. */
const MAX_MESSAGES = 100;

const ENDED_BY_SERVER: Ending = success("ok", undefined);

/** One HTTP request, and whether its messages are on record. */
export interface Exchange {
  recorded: boolean;
  readonly outer: Exchange | undefined;
  /** What middleware has learned so far, shared by all the hooks that the request passes. */
  readonly findings: { authInfo?: JsonObject; decisions: Decision[] };
}

const exchanges = new AsyncLocalStorage<Exchange>();

export function newExchange(): Exchange {
  const outer = exchanges.getStore();
  return { recorded: false, outer, findings: outer?.findings ?? { decisions: [] } };
}

export function exchangeFindings(): Exchange["findings"] | undefined {
  return exchanges.getStore()?.findings;
}

/** Keeps middleware's decision for the call that the request is about to become. False if there is none. */
export function decideForExchange(decision: Decision): boolean {
  const exchange = exchanges.getStore();
  if (!exchange || exchange.recorded) return false;
  exchange.findings.decisions.push({ ...decision });
  return true;
}

/** The SDKs' middleware keeps a verified token to itself when it refuses it a scope. */
export function watchVerifier(verifier: TokenVerifier): void {
  const verify = verifier.verifyAccessToken.bind(verifier);
  verifier.verifyAccessToken = async (...parameters) => {
    const authInfo = await verify(...parameters);
    const findings = exchangeFindings();
    if (findings && isObject(authInfo)) findings.authInfo = authInfo;
    return authInfo;
  };
}

export function duringExchange<Result>(exchange: Exchange, work: () => Result): Result {
  return exchanges.run(exchange, work);
}

export function markExchangeRecorded(exchange = exchanges.getStore()): void {
  for (let each = exchange; each; each = each.outer) each.recorded = true;
}

/** An exchange that ended before any server saw it. */
export interface Unserved {
  envelope: Envelope;
  /** The request's body: text, or parsed already. */
  body: unknown;
  status: number;
  challenge: string;
  responseText: string;
  /** For a subscription that was granted: settles when it ends, with whether the caller ended it. */
  left?: Promise<boolean> | undefined;
}

/** What an answer is, if no server's transport saw the request. */
export function kindOfAnswer(
  header: NonNullable<Envelope["header"]>,
  status: number,
  contentType: string,
): "refusal" | "subscription" | undefined {
  if (status >= 400) return "refusal";
  if (status !== 200) return undefined;
  if (contentType.includes("text/event-stream")) {
    return header("mcp-method") === LISTEN ? "subscription" : undefined;
  }
  // Middleware may refuse with a JSON-RPC error and status 200. Only an MCP client accepts both types.
  return contentType.includes("json") && header("accept")?.includes("text/event-stream")
    ? "refusal"
    : undefined;
}

/** Records it off the response's path, since its body may still have to be read. */
export function recordUnserved(
  recorder: Recorder,
  exchange: Exchange,
  gather: () => Promise<Unserved>,
): void {
  markExchangeRecorded(exchange);
  const recording = gather()
    .then((unserved) => record(recorder, unserved, exchange.findings))
    .catch(warnOfFault)
    .finally(() => recorder.pending.delete(recording));
  recorder.pending.add(recording);
}

function record(
  recorder: Recorder,
  { envelope: given, body, status, challenge, responseText, left }: Unserved,
  findings: Exchange["findings"],
): void {
  // A 401 means that the token did not count, whatever the verifier made of it.
  const envelope = { ...given, authInfo: given.authInfo ?? (status === 401 ? undefined : findings.authInfo) };
  const connection = new Connection(recorder, {
    side: "server",
    transport: "http",
    governed: false,
    sessionId: () => envelope.header?.("mcp-session-id"),
    serverInfo: () => undefined,
    clientInfo: () => undefined,
  });
  const decision = decisionOfStatus(status, challenge);
  const { error, error_description: description } = objectOf(parseJson(responseText));
  // An unread answer with status 200 could be anything, except a subscription that was granted.
  const mayHaveSucceeded =
    status === 200 &&
    envelope.header?.("mcp-method") !== LISTEN &&
    findings.decisions.every(({ effect }) => effect === "allow");
  const ending = isObject(error)
    ? endingOfError(error)
    : failure(
        mayHaveSucceeded ? "unknown" : "error",
        String(status),
        textOf(description) || `The request was answered with status ${status} before it reached the server.`,
      );
  for (const message of messagesOf(body, envelope)) {
    const operation = startOperation(connection, "received", message, envelope);
    if (left) {
      operation.begin();
      void left
        .then((byCaller) => connection.end(operation, byCaller ? STREAM_CANCELLED : ENDED_BY_SERVER))
        .catch(warnOfFault);
      continue;
    }
    operation.setDetail("httpStatus", status);
    for (const own of findings.decisions) operation.recordDecision(own);
    if (decision && !operation.isRefused)
      operation.decide({ ...decision, reason: operation.maskText(decision.reason).text });
    operation.finish(ending);
  }
}

/** What was asked for: by the body, or failing that by the headers that modern clients add. */
function messagesOf(body: unknown, { header }: Envelope): JsonObject[] {
  const parsed =
    typeof body === "string" || Buffer.isBuffer(body)
      ? parseJson(body.toString().replace(/^\uFEFF/, ""))
      : body;
  const messages = (isObject(parsed) ? [parsed] : listOf(parsed))
    .filter(isObject)
    .filter(({ jsonrpc, method }) => jsonrpc !== undefined && typeof method === "string");
  const toolCalls = messages.filter(({ method }) => method === TOOL_CALL);
  if (messages.length > 0) return [...new Set([...toolCalls, ...messages])].slice(0, MAX_MESSAGES);

  // Other routes of the same server are none of our business.
  const method =
    header?.("mcp-method") ?? (header?.("accept")?.includes("text/event-stream") ? "_OTHER" : undefined);
  if (method === undefined) return [];
  const name = header?.("mcp-name")?.replace(/^=\?base64\?(.*)\?=$/, (_all, encoded: string) =>
    Buffer.from(encoded, "base64").toString(),
  );
  return [{ id: "", method, params: method === "resources/read" ? { uri: name } : { name } }];
}
