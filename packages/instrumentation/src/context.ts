import { AsyncLocalStorage } from "node:async_hooks";
import { randomFillSync } from "node:crypto";
import type { Withheld } from "@tooltrail/masking";
import type { Operation } from "./protocol/operation.ts";

/** A place in a trace, as W3C trace context gives it. */
export interface TracePoint {
  traceId: string;
  spanId: string;
  sampled: boolean;
  /** Other vendors' `tracestate` members, passed on as they came. */
  tracestate: string;
  inferredChainId: string;
}

/** What the code that is running now runs on behalf of. */
export interface Scope extends TracePoint {
  operation: Operation | undefined;
  /** In `trail.chain`, outside any call: what the calls made in it withheld. */
  withheld?: Withheld | undefined;
}

// One for the process, even when both the ESM and the CommonJS build are loaded.
const SCOPES: unique symbol = Symbol.for("tooltrail.scopes.1");
const shared = globalThis as { [SCOPES]?: AsyncLocalStorage<Scope | undefined> };
shared[SCOPES] ??= new AsyncLocalStorage();
export const scopes = shared[SCOPES];

const randomPool = Buffer.allocUnsafe(4096);
let randomDigits = "";
let randomAt = 0;

export function randomHex(bytes: number): string {
  if (randomAt + bytes * 2 > randomDigits.length) {
    randomDigits = randomFillSync(randomPool).toString("hex");
    randomAt = 0;
  }
  randomAt += bytes * 2;
  return randomDigits.slice(randomAt - bytes * 2, randomAt);
}

/** A new span below `parent`, or the first of a new trace. */
export function childOf(parent: TracePoint | undefined): Scope {
  return {
    traceId: parent?.traceId || randomHex(16),
    spanId: randomHex(8),
    sampled: parent?.sampled ?? true,
    tracestate: parent?.tracestate ?? "",
    inferredChainId: parent?.inferredChainId ?? "",
    operation: undefined,
  };
}

const TRACEPARENT =
  /^(?:00|(?!ff)[0-9a-f]{2}(?=.{53}(?:-|$)))-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}/;
const TRACEPARENT_CHARS = 55;
const CHAIN_MEMBER = /(?:^|,)\s*tooltrail=([0-9a-f]{32})\s*(?=,|$)/;
const MAX_TRACESTATE_CHARS = 512;

export function parseTraceContext(traceparent: unknown, tracestate: unknown): TracePoint | undefined {
  if (typeof traceparent !== "string" || !TRACEPARENT.test(traceparent)) return undefined;
  if (traceparent.length !== TRACEPARENT_CHARS && traceparent.startsWith("00")) return undefined;
  const state = typeof tracestate === "string" && tracestate.length <= MAX_TRACESTATE_CHARS ? tracestate : "";
  const chain = state === "" ? null : CHAIN_MEMBER.exec(state);
  return {
    traceId: traceparent.slice(3, 35),
    spanId: traceparent.slice(36, 52),
    sampled: "13579bdf".includes(traceparent.charAt(TRACEPARENT_CHARS - 1)),
    tracestate: chain ? state.replace(chain[0], "").replace(/^,/, "") : state,
    inferredChainId: chain?.[1] ?? "",
  };
}

export function formatTraceparent({ traceId, spanId, sampled }: TracePoint): string {
  return `00-${traceId}-${spanId}-${sampled ? "01" : "00"}`;
}

/** An inferred chain travels with the trace, so that the servers further down join it. */
export function formatTracestate({ tracestate, inferredChainId }: TracePoint): string {
  if (inferredChainId === "") return tracestate;
  return tracestate === "" ? `tooltrail=${inferredChainId}` : `tooltrail=${inferredChainId},${tracestate}`;
}
