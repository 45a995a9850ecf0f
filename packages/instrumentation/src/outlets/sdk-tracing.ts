import { type Context, context, type Span, SpanKind, trace } from "@opentelemetry/api";
import { MIRROR_ATTRIBUTE } from "@tooltrail/record";
import { objectOf, textOf } from "../json.ts";
import type { Operation } from "../protocol/operation.ts";

// MCP SDK v2 has tracing of its own (`openTelemetry: true`). One operation must give one span.

/**
 * Our span says all that the SDK's does, and masks the session id, the URI and the error text,
 * which the SDK exports as they are. So where we hold the server or client, ours takes over.
 */
export function takeOverSdkTracing(protocol: { _instrumentation?: unknown }): void {
  if (protocol._instrumentation !== undefined) protocol._instrumentation = undefined;
}

function isSdkSpan(span: unknown): span is Span {
  return textOf(objectOf(objectOf(span).instrumentationScope).name).startsWith("@modelcontextprotocol/");
}

/** Where we hold only the transport, the SDK's span of a sent message exists already: share its ids. */
export function adoptSdkSpan({ params, scope, record }: Operation): boolean {
  const { traceparent } = objectOf(params._meta);
  if (typeof traceparent !== "string") return false;
  const span = trace.getSpan(context.active());
  if (!isSdkSpan(span) || !traceparent.includes(span.spanContext().spanId)) return false;
  ({ traceId: scope.traceId, spanId: scope.spanId } = span.spanContext());
  record.parentSpanId = textOf(objectOf(objectOf(span).parentSpanContext).spanId);
  span.setAttribute(MIRROR_ATTRIBUTE, true);
  return true;
}

/**
 * And for a received message the SDK starts its span during dispatch, after ours. This context
 * notices that span being set, and keeps ours in its place.
 */
export function keepingOurSpan(ours: Context, onSdkSpan: () => void, derived = ours): Context {
  return {
    getValue: (key) => derived.getValue(key),
    deleteValue: (key) => derived.deleteValue(key),
    setValue(key, value) {
      if (!isSdkSpan(value) || objectOf(value).kind !== SpanKind.SERVER) {
        return keepingOurSpan(ours, onSdkSpan, derived.setValue(key, value));
      }
      // A span that never ends is never exported.
      value.end = () => {};
      onSdkSpan();
      return ours;
    },
  };
}
