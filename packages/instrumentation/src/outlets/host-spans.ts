import {
  type Context,
  context,
  createTraceState,
  isSpanContextValid,
  type Link,
  propagation,
  type Span,
  SpanKind,
  SpanStatusCode,
  TraceFlags,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import { FIELDS, MIRROR_ATTRIBUTE } from "@tooltrail/record";
import { elapsedUs, monotonicMs } from "../clock.ts";
import { randomHex, type Scope, type TracePoint } from "../context.ts";
import { objectOf } from "../json.ts";
import type { Envelope } from "../protocol/link.ts";
import type { Operation } from "../protocol/operation.ts";
import { operationAttributes, SCOPE_NAME } from "./conventions.ts";
import { hostProvider, inHostSdk } from "./host-context.ts";
import { recordOperationDuration } from "./host-metrics.ts";
import { adoptSdkSpan, keepingOurSpan } from "./sdk-tracing.ts";

let made: { provider: unknown; tracer: Tracer } | undefined;

function tracer(): Tracer | undefined {
  const provider = hostProvider("trace");
  if (!provider) return undefined;
  if (made?.provider !== provider) made = { provider, tracer: trace.getTracer(SCOPE_NAME) };
  return made.tracer;
}

/**
 * Starts the host's copy of a span, and gives `scope` its ids, so that the host's spans nest under
 * the record whether or not this one is sampled.
 */
export function startMirror(
  name: string,
  kind: SpanKind,
  scope: Scope,
  parent: TracePoint | undefined,
  around: Context = context.active(),
  links?: Link[],
): { span: Span; context: Context } | undefined {
  const hostTracer = tracer();
  if (!hostTracer) return undefined;
  const parentContext = withParent(around, parent);
  const span = hostTracer.startSpan(
    name,
    { kind, attributes: { [MIRROR_ATTRIBUTE]: true }, links },
    parentContext,
  );
  const ids = span.spanContext();
  if (!isSpanContextValid(ids) || ids.spanId === parent?.spanId) return undefined;
  scope.traceId = ids.traceId;
  scope.spanId = ids.spanId;
  scope.sampled = (ids.traceFlags & TraceFlags.SAMPLED) !== 0;
  return { span, context: trace.setSpan(parentContext, span) };
}

function withParent(around: Context, parent: TracePoint | undefined): Context {
  const active = trace.getSpanContext(around);
  if (!parent?.traceId) return active ? trace.deleteSpan(around) : around;
  if (active?.spanId === parent.spanId) return around;
  return trace.setSpanContext(around, {
    traceId: parent.traceId,
    // A later round of a call that had no parent stays in its trace.
    spanId: parent.spanId || randomHex(8),
    traceFlags: parent.sampled ? TraceFlags.SAMPLED : TraceFlags.NONE,
    traceState: parent.tracestate === "" ? undefined : createTraceState(parent.tracestate),
    isRemote: true,
  });
}

/** An operation's span and histogram in the host's own OpenTelemetry. It holds no payload. */
export class HostSpan {
  readonly context: Context | undefined;
  readonly #span: Span | undefined;
  readonly #startedMs = monotonicMs();
  #sdkMeasures = false;

  constructor(mirror: { span: Span; context: Context } | undefined) {
    this.#span = mirror?.span;
    this.context = mirror?.context;
  }

  /** Runs the dispatch or the sending of a message inside the span. */
  run<Result>(work: () => Result, sdkMayTrace: boolean): Result {
    if (!this.context) return work();
    const sdkMeasures = (): void => {
      this.#sdkMeasures = true;
    };
    return context.with(sdkMayTrace ? keepingOurSpan(this.context, sdkMeasures) : this.context, work);
  }

  end({ record, connection, callId }: Operation): void {
    inHostSdk(() => {
      const attributes = operationAttributes(
        record,
        record.spanKind === "client" ? connection.link.serverUrl : undefined,
      );
      if (!this.#sdkMeasures) recordOperationDuration(record, attributes, elapsedUs(this.#startedMs));
      const span = this.#span;
      if (!span?.isRecording()) return;
      span.setAttributes(attributes);
      span.setAttribute("tooltrail.call.id", callId);
      span.setAttribute(FIELDS.outcome.attribute, record.outcome);
      span.setAttribute(FIELDS.effect.attribute, record.decision.effect);
      if (record.decision.rule !== "") span.setAttribute(FIELDS.rule.attribute, record.decision.rule);
      if (record.requestId !== "") span.setAttribute(FIELDS.requestId.attribute, record.requestId);
      if (record.session !== "") span.setAttribute(FIELDS.session.attribute, record.session);
      if (record.resourceUri !== "") span.setAttribute(FIELDS.resourceUri.attribute, record.resourceUri);
      if ("error.type" in attributes) span.setStatus({ code: SpanStatusCode.ERROR, message: record.message });
      span.end();
    });
  }
}

/** Undefined if the host has no provider. */
export function startHostSpan(
  operation: Operation,
  parent: TracePoint | undefined,
  { header }: Envelope,
): HostSpan | undefined {
  if (!hostProvider("trace") && !hostProvider("metrics")) return undefined;
  return inHostSdk(() => {
    const { record, scope, params, direction } = operation;
    if (direction === "sent") {
      return adoptSdkSpan(operation)
        ? undefined
        : new HostSpan(startMirror(record.name, SpanKind.CLIENT, scope, parent));
    }
    const { baggage } = objectOf(params._meta);
    const around =
      typeof baggage === "string" ? propagation.extract(context.active(), { baggage }) : context.active();
    const httpSpan = header ? trace.getSpanContext(around) : undefined;
    const links =
      httpSpan && isSpanContextValid(httpSpan) && httpSpan.spanId !== parent?.spanId
        ? [{ context: httpSpan }]
        : undefined;
    return new HostSpan(startMirror(record.name, SpanKind.SERVER, scope, parent, around, links));
  });
}

/** The host's baggage in its wire form, to travel in `_meta`. */
export function hostBaggage(hostContext: Context): unknown {
  if (!propagation.getBaggage(hostContext)) return undefined;
  const carrier: Record<string, unknown> = {};
  propagation.inject(hostContext, carrier);
  return carrier.baggage;
}
