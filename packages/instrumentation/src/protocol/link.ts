import type { Side, Transport } from "@tooltrail/record";
import type { JsonObject } from "../json.ts";

/** From the observer's point of view. */
export type Direction = "sent" | "received";

export function opposite(direction: Direction): Direction {
  return direction === "sent" ? "received" : "sent";
}

/** What a connection can learn from whatever carries it, besides the messages. */
export interface Link {
  /** Undefined until the first message shows it. */
  side: Side | undefined;
  transport: Transport;
  /** Whether the trail's policy applies. */
  governed: boolean;
  /** Where an HTTP client sends to. */
  serverUrl?: URL | undefined;
  /** What a stdio client runs. Never stored. */
  command?: string | undefined;
  /** The token that an HTTP client last sent. Never stored. */
  bearerToken?: string | undefined;
  sessionId(): unknown;
  /** `{ name, version }` of each end, where the SDK knows it. */
  serverInfo(): unknown;
  clientInfo(): unknown;
}

/** What came with one message. */
export interface Envelope {
  authInfo?: JsonObject | undefined;
  /** Present over HTTP. Takes a lowercase name. */
  header?: ((name: string) => string | undefined) | undefined;
  relatedRequestId?: unknown;
}

export function bearerTokenOf({ header }: Envelope): string | undefined {
  return header?.("authorization")?.split(" ").at(-1);
}

export const NO_ENVELOPE: Envelope = {};

const PREFIX = "io.modelcontextprotocol/";

/** Keys of `_meta` that the protocol reserves. */
export const META = {
  protocolVersion: `${PREFIX}protocolVersion`,
  clientInfo: `${PREFIX}clientInfo`,
  serverInfo: `${PREFIX}serverInfo`,
  subscriptionId: `${PREFIX}subscriptionId`,
  relatedTask: `${PREFIX}related-task`,
} as const;

export const TOOL_CALL = "tools/call";
export const LISTEN = "subscriptions/listen";

/** From this revision on there is no handshake, and closing a request's stream cancels it. */
export function isModern(protocolVersion: string): boolean {
  return protocolVersion >= "2026-07-28";
}
