import { type HrTime, SpanStatusCode } from "@opentelemetry/api";
import type { logs, tracing } from "@opentelemetry/sdk-node";
import type { Masker } from "@tooltrail/masking";
import { FIELD_LIST, MIRROR_ATTRIBUTE, type SpanKind } from "@tooltrail/record";
import type { Attributes } from "@tooltrail/record/otlp-writer";
import { scopes } from "../context.ts";
import { textOf } from "../json.ts";
import type { Operation } from "../protocol/operation.ts";
import type { Recorder } from "../recorder.ts";
import { SEVERITY } from "../records.ts";
import { safely } from "../warn.ts";

const KIND_NAMES: SpanKind[] = ["internal", "server", "client", "producer", "consumer"];
const MAX_ATTRIBUTES = 128;

/** On a producer's record these would be read as the row's own fields. */
const RESERVED = new Set(FIELD_LIST.flatMap(([, field]) => field.attribute ?? []));

function microseconds([seconds, nanoseconds]: HrTime): number {
  return seconds * 1e6 + Math.round(nanoseconds / 1000);
}

/** What a handler puts in a span or a log record often comes from its call's arguments. */
function unquoterOf(masker: Masker, call: Operation | undefined): (text: string) => string {
  return call ? masker.unquoter(call.withheld) : (text) => text;
}

function maskAttributes(masker: Masker, attributes: object, unquote: (text: string) => string): Attributes {
  const masked: Attributes = {};
  for (const [key, value] of Object.entries(attributes).slice(0, MAX_ATTRIBUTES)) {
    if (value == null || key === "error.type") continue;
    const kept = masker.attribute(key, value);
    masked[RESERVED.has(key) ? `host.${key}` : masker.label(key)] =
      typeof kept === "number" || typeof kept === "boolean"
        ? kept
        : unquote(typeof kept === "string" ? kept : JSON.stringify(kept ?? null));
  }
  return masked;
}

/** Masks the host's spans and writes them to the trail's journal. */
export class JournalSpanProcessor implements tracing.SpanProcessor {
  readonly #recorder: Recorder;
  /** A span may end outside that call's context. */
  readonly #callOfSpan = new WeakMap<object, Operation>();

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  onStart(span: tracing.Span): void {
    const call = scopes.getStore()?.operation;
    if (call) this.#callOfSpan.set(span, call);
  }

  onEnd(span: tracing.ReadableSpan): void {
    if (span.attributes[MIRROR_ATTRIBUTE] !== true) safely(() => this.#record(span));
  }

  async forceFlush(): Promise<void> {}

  async shutdown(): Promise<void> {}

  #record(span: tracing.ReadableSpan): void {
    const { masker, store } = this.#recorder;
    const call = this.#callOfSpan.get(span);
    const unquote = unquoterOf(masker, call);
    const failed = span.status.code === SpanStatusCode.ERROR;
    const exception = span.events.findLast(({ name }) => name === "exception")?.attributes;
    const statusText = span.status.message ?? textOf(exception?.["exception.message"]);
    const { text: message, found: messageFound } = call?.maskText(statusText) ?? masker.text(statusText);
    const { traceId, spanId } = span.spanContext();
    const isQuery = Object.keys(span.attributes).some((key) => key.startsWith("db."));
    store.span({
      traceId,
      spanId,
      parentSpanId: span.parentSpanContext?.spanId ?? "",
      inferredChainId: "",
      name: unquote(masker.label(isQuery ? masker.sql(span.name) : span.name)),
      spanKind: KIND_NAMES[span.kind] ?? "internal",
      startedAt: microseconds(span.startTime),
      durationUs: Math.max(0, microseconds(span.duration)),
      outcome: failed ? "error" : "ok",
      errorType: failed
        ? masker.label(textOf(span.attributes["error.type"] ?? exception?.["exception.type"])) || "_OTHER"
        : "",
      message: failed ? message : "",
      messageFound,
      details: maskAttributes(masker, { ...exception, ...span.attributes }, unquote),
    });
  }
}

/** The same for log records, such as those that OpenTelemetry's bridges take from a logger. */
export class JournalLogProcessor implements logs.LogRecordProcessor {
  readonly #recorder: Recorder;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  onEmit({ body, severityNumber, spanContext, attributes }: logs.SdkLogRecord): void {
    safely(() => {
      const { masker, store } = this.#recorder;
      const call = scopes.getStore()?.operation;
      const text = typeof body === "string" ? body : masker.value(body, { level: "content" }).json;
      const { text: message, found: messageFound } = call?.maskText(text) ?? masker.text(text);
      store.note({
        severity: severityNumber ?? SEVERITY.info,
        message,
        messageFound,
        traceId: spanContext?.traceId,
        spanId: spanContext?.spanId,
        details: maskAttributes(masker, attributes, unquoterOf(masker, call)),
      });
    });
  }

  async forceFlush(): Promise<void> {}

  async shutdown(): Promise<void> {}
}
