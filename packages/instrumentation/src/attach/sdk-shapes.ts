import type { ChildProcess } from "node:child_process";
import type { Transport as TransportKind } from "@tooltrail/record";
import { isObject, listOf, objectOf, textOf } from "../json.ts";
import { type Envelope, NO_ENVELOPE } from "../protocol/link.ts";

// What the library relies on in the MCP SDKs, v1 and v2 alike. It imports neither. Members with an
// underscore are private to them, so each is optional here and covered by a test.

export interface SendOptions {
  relatedRequestId?: unknown;
  requestSignal?: AbortSignal;
  onRequestStreamEnd?(...parameters: unknown[]): unknown;
}

export type MessageHandler = (message: unknown, extra?: unknown) => unknown;

export interface SdkTransport {
  start(...parameters: unknown[]): Promise<void>;
  send(message: unknown, options?: SendOptions): Promise<void>;
  setProtocolVersion?(version: string): void;
  onmessage?: MessageHandler;
  onclose?(): unknown;
  sessionId?: unknown;
  _serverParams?: unknown;
  _stdin?: unknown;
  _process?: ChildProcess;
  _url?: unknown;
  _endpoint?: unknown;
  _commonHeaders?(...parameters: unknown[]): Promise<object>;
  /** The real stdio transport behind one of `serveStdio`'s channels. */
  _wire?: unknown;
}

/** A `Server` or a `Client`. */
export interface SdkProtocol {
  connect(transport: unknown, ...rest: unknown[]): unknown;
  transport?: unknown;
  getServerVersion?(): unknown;
  getClientVersion?(): unknown;
  _serverInfo?: unknown;
  _clientInfo?: unknown;
  _setupTimeout?(id: unknown, ms: unknown, totalMs: unknown, onTimeout: () => void, resets: unknown): void;
  _resetTimeout?(id: unknown): unknown;
  _instrumentation?: unknown;
}

export interface TokenVerifier {
  verifyAccessToken(...parameters: unknown[]): unknown;
}

export function isVerifier(value: unknown): value is TokenVerifier {
  return isObject(value) && typeof value.verifyAccessToken === "function";
}

export function isTransport(value: unknown): value is SdkTransport {
  return isObject(value) && typeof value.send === "function" && typeof value.start === "function";
}

export function isProtocol(value: unknown): value is SdkProtocol {
  return (
    isObject(value) && typeof value.connect === "function" && typeof value.setRequestHandler === "function"
  );
}

/** By members rather than by class name, which a minifier changes. */
export function kindOfTransport(transport: SdkTransport): TransportKind {
  const has = (...members: string[]): boolean => members.some((member) => member in transport);
  if (has("_serverParams", "_stdin", "_wire")) return "stdio";
  if (has("_messageQueue")) return "memory";
  if (has("handlePostMessage", "_eventSourceInit")) return "sse";
  return has("handleRequest", "terminateSession", "_classification") ? "http" : "other";
}

/** `serveStdio` takes its transport's messages without the second parameter that a server declares. */
export function isStdioQueue(transport: SdkTransport, handler: MessageHandler): boolean {
  return transport._stdin !== undefined && handler.length === 1;
}

/** A client of the first HTTP transport knows its session only as part of the address that it posts to. */
export function sessionIdOf({ sessionId, _endpoint: endpoint }: SdkTransport): unknown {
  if (!(endpoint instanceof URL)) return sessionId;
  return endpoint.searchParams.get("sessionId") ?? endpoint.searchParams.get("session_id") ?? undefined;
}

export function commandOf({ _serverParams }: SdkTransport): string | undefined {
  const { command, args } = objectOf(_serverParams);
  return typeof command === "string" ? [command, ...listOf(args).map(textOf)].join("\0") : undefined;
}

export function envelopeOf(extra: unknown): Envelope {
  const { authInfo, request, requestInfo } = objectOf(extra);
  if (authInfo === undefined && request === undefined && requestInfo === undefined) return NO_ENVELOPE;
  const { headers } = objectOf(request ?? requestInfo);
  return {
    authInfo: isObject(authInfo) ? authInfo : undefined,
    header: isObject(headers) ? headerReader(headers) : undefined,
  };
}

/** Reads the web's `Headers` or Node's plain object. */
export function headerReader(headers: object): NonNullable<Envelope["header"]> {
  return (name) => {
    const value: unknown =
      "get" in headers && typeof headers.get === "function" ? headers.get(name) : objectOf(headers)[name];
    return typeof value === "string" ? value : undefined;
  };
}
