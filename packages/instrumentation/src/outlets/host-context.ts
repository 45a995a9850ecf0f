import {
  context,
  createContextKey,
  isSpanContextValid,
  ROOT_CONTEXT,
  TraceFlags,
  trace,
} from "@opentelemetry/api";
import { parseTraceContext, scopes, type TracePoint } from "../context.ts";
import { errorCode, warnOnce } from "../warn.ts";

const REGISTRY = Symbol.for("opentelemetry.js.api.1");
const UNTRACED = ROOT_CONTEXT.setValue(
  createContextKey("OpenTelemetry SDK Context Key SUPPRESS_TRACING"),
  true,
);

/** Asked on every call, since a host may start its SDK late. The API itself only hands out no-ops. */
export function hostProvider(signal: "trace" | "metrics"): unknown {
  return (globalThis as { [REGISTRY]?: Record<string, unknown> })[REGISTRY]?.[signal];
}

export function activeHostSpan(): TracePoint | undefined {
  const span = hostProvider("trace") ? trace.getSpanContext(context.active()) : undefined;
  if (!span || !isSpanContextValid(span)) return undefined;
  const flags = span.traceFlags & TraceFlags.SAMPLED ? "01" : "00";
  return parseTraceContext(
    `00-${span.traceId}-${span.spanId}-${flags}`.toLowerCase(),
    span.traceState?.serialize(),
  );
}

/** For the library's own timers and requests, which belong to no call and must not be traced. */
export function outsideAnyTrace<Result>(work: () => Result): Result {
  return context.with(UNTRACED, () => (scopes.getStore() ? scopes.run(undefined, work) : work()));
}

/** A fault in the host's SDK costs only the host's own span or measurement. */
export function inHostSdk<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch (error) {
    warnOnce(
      "host-sdk",
      `the host's OpenTelemetry threw (${errorCode(error)}), so some of its spans are missing. Calls and their records are not affected; check its processors and sampler.`,
    );
    return undefined;
  }
}
