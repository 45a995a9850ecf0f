import { createWithheld, type MaskedText, type Withheld } from "@tooltrail/masking";
import { DETAILS, type DetailName, EVENT, formatCallId } from "@tooltrail/record";
import type { AttributeValue } from "@tooltrail/record/otlp-writer";
import { elapsedUs } from "../clock.ts";
import type { Scope } from "../context.ts";
import { EMPTY_OBJECT, type JsonObject } from "../json.ts";
import type { HostSpan } from "../outlets/host-spans.ts";
import type { Recorder } from "../recorder.ts";
import { type CallRecord, type Note, type RecordedDecision, SEVERITY } from "../records.ts";
import type { Decision } from "../types.ts";
import type { Connection } from "./connection.ts";
import type { Ending } from "./endings.ts";
import { isRefusal, NO_DECISION } from "./gate.ts";
import { inFlight } from "./in-flight.ts";
import { type Direction, TOOL_CALL } from "./link.ts";

const MAX_OTHER_DECISIONS = 16;
/** An ended call is kept in mind for late answers, log lines and tasks, but no more of it than this. */
const MAX_HELD_BYTES_AFTER_END = 32 * 1024;

/** One request or notification, from when it is seen until its row is written. */
export class Operation {
  /** The request as it came, until it ends. Never stored. */
  params: Readonly<JsonObject>;
  readonly connection: Connection;
  readonly direction: Direction;
  readonly id: unknown;
  readonly record: CallRecord;
  readonly scope: Scope;
  /** By the monotonic clock. A later round keeps the start of the first. */
  readonly startedMs: number;
  readonly withheld: Withheld = createWithheld();
  /** The size of the unmasked values that it refers to. */
  heldBytes = 0;
  hostSpan: HostSpan | undefined;
  bearerToken: unknown;
  /** If set, the request must go no further, and this is its answer. */
  refusal: JsonObject | undefined;
  /** If set, the request waits for it, and may have been refused or cancelled by then. */
  cleared: Promise<void> | undefined;
  /** A later request that reused this one's id while it was open. */
  next: Operation | undefined;
  progressCount = 0;
  ended = false;
  readonly #recorder: Recorder;
  #argumentsKey: string | undefined;
  #begun = false;
  #reportedRunning = false;
  #inheritedDecision: RecordedDecision = NO_DECISION;
  #otherDecisions: RecordedDecision[] | undefined;

  constructor(
    connection: Connection,
    direction: Direction,
    id: unknown,
    params: Readonly<JsonObject>,
    record: CallRecord,
    scope: Scope,
    startedMs: number,
  ) {
    this.#recorder = connection.recorder;
    this.connection = connection;
    this.direction = direction;
    this.id = id;
    this.params = params;
    this.record = record;
    this.scope = scope;
    this.startedMs = startedMs;
    scope.operation = this;
  }

  get callId(): string {
    return formatCallId({
      startedAt: this.record.startedAt,
      producer: this.#recorder.store.producer,
      call: this.record.call,
    });
  }

  get elapsedUs(): number {
    return elapsedUs(this.startedMs);
  }

  /** A keyed hash of the arguments, until the call ends. */
  get argumentsKey(): string {
    this.#argumentsKey ??= this.#recorder.masker.fingerprint(this.params.arguments);
    return this.#argumentsKey;
  }

  /** Adds what was said for this call in another message, which its errors and logs may quote. */
  withhold(value: unknown, bytes: number): void {
    this.withheld.add(value);
    this.#hold(bytes);
  }

  absorbWithheld(other: Withheld, bytes: number): void {
    this.withheld.absorb(other, bytes);
    this.#hold(bytes);
  }

  #hold(bytes: number): void {
    this.heldBytes += bytes;
    if (this.ended && this.heldBytes > MAX_HELD_BYTES_AFTER_END) this.forgetValues();
  }

  /** Lets go of the unmasked values. From then on, its text keeps only common words. */
  forgetValues(): void {
    if (!this.ended) {
      this.#argumentsKey = this.argumentsKey;
      const { name, uri, cursor, taskId, _meta } = this.params;
      this.params = { name, uri, cursor, taskId, _meta };
    }
    this.withheld.forget();
    this.heldBytes = 0;
  }

  setDetail(name: DetailName, value: AttributeValue): void {
    this.record.details ??= {};
    this.record.details[DETAILS[name].attribute] = value;
  }

  /** True if the start is on disk. */
  begin(): boolean {
    this.#begun = true;
    inFlight.add(this);
    return this.#recorder.store.begin(this.record);
  }

  /** Masks text that belongs to this call: its errors, its reasons, its log lines. */
  maskText(text: string, maxChars?: number): MaskedText {
    const { masker } = this.#recorder;
    let rest = text;
    // These two are credentials in whatever form, so no detector is relied on to find them.
    for (const [valueClass, secret] of [
      ["secret", this.bearerToken ?? this.connection.link.bearerToken],
      ["session", this.connection.link.sessionId()],
    ] as const) {
      if (typeof secret === "string" && secret.length >= 8 && rest.includes(secret)) {
        rest = rest.replaceAll(secret, masker.token(valueClass, secret));
      }
    }
    return masker.text(rest, { withheld: this.withheld, maxChars });
  }

  /** An earlier round's decision is the call's until another is made, but says nothing of this round's outcome. */
  inheritDecision(decision: RecordedDecision): void {
    this.#inheritedDecision = decision;
    this.record.decision = decision;
  }

  get isRefused(): boolean {
    return this.record.decision !== this.#inheritedDecision && isRefusal(this.record.decision);
  }

  /** A denial stands; otherwise the latest decision is the call's, and the others are kept beside it. */
  decide(decision: RecordedDecision): void {
    const isTask = this.ended && this.record.outcome === "task";
    if (this.ended && !isTask) {
      const { effect, rule, reason } = decision;
      this.#noteLate(EVENT.lateDecision, `Decided after the call had ended: ${effect}.`, {
        effect,
        rule,
        reason,
      });
      return;
    }
    const earlier = this.record.decision;
    const keepEarlier = this.isRefused && earlier.effect !== "approval_required";
    if (!keepEarlier) this.record.decision = decision;
    if (earlier !== this.#inheritedDecision) {
      this.#otherDecisions ??= [];
      if (this.#otherDecisions.length < MAX_OTHER_DECISIONS)
        this.#otherDecisions.push(keepEarlier ? decision : earlier);
      const others = this.#otherDecisions.map(({ decisionSource, ...rest }) => ({
        source: decisionSource,
        ...rest,
      }));
      this.setDetail("earlierDecisions", JSON.stringify(others));
    }
    if (isTask) {
      // Nobody may ever ask how the task ended, so this cannot wait for its last row.
      this.record.step++;
      this.#recorder.store.call(this.record);
    } else if (this.#begun) this.#recorder.store.begin(this.record);
  }

  recordDecision({
    effect,
    rule = "",
    reason = "",
    source = "application",
    policy = "",
    enforced = true,
  }: Decision): void {
    const { masker } = this.#recorder;
    this.decide({
      effect,
      decisionSource: source,
      rule: masker.label(String(rule)),
      policy: masker.label(String(policy)),
      policyDigest: "",
      reason: this.maskText(String(reason)).text,
      enforced: enforced !== false,
    });
  }

  /** Makes a slow call visible before it ends. */
  reportRunning(): void {
    if (this.#reportedRunning || this.ended) return;
    this.#reportedRunning = true;
    this.record.durationUs = this.elapsedUs;
    this.#recorder.store.call(this.record);
    this.#recorder.store.begin(this.record);
  }

  finish(ending: Ending): void {
    if (this.ended) return;
    this.ended = true;
    if (this.#begun) inFlight.delete(this);
    this.conclude(ending);
    this.hostSpan?.end(this);
    this.hostSpan = undefined;
    this.params = EMPTY_OBJECT;
    if (this.heldBytes > MAX_HELD_BYTES_AFTER_END) this.forgetValues();
  }

  /** Writes a row with this ending. A task gets a second one, when its outcome is learned. */
  conclude({ outcome, errorType, errorText, result }: Ending, durationUs = this.elapsedUs): void {
    const { record } = this;
    const { store, masker, logLine } = this.#recorder;
    const refused = this.isRefused && (outcome === "ok" || outcome === "tool_error" || outcome === "error");
    record.durationUs = durationUs;
    record.outcome = refused ? "denied" : outcome;
    record.errorType = errorType === "" ? "" : masker.label(errorType);
    record.result = this.#maskResult(result, errorText);
    if (errorText !== "") ({ text: record.message, found: record.messageFound } = this.maskText(errorText));
    if (this.progressCount > 0) this.setDetail("progressCount", this.progressCount);
    store.call(record);
    if (this.id !== undefined) logLine?.(this);
  }

  /** A cancelled call may run on and be answered, and cancelling must not hide what it did. */
  noteLateResponse({ outcome, errorText, result }: Ending): void {
    const { json } = this.#maskResult(result, errorText);
    this.#noteLate(EVENT.lateResponse, `Answered after the call had ended: ${outcome}.`, {
      outcome,
      error: this.maskText(errorText).text,
      result: json,
    });
  }

  /** Places a note in this call's chain. */
  get place(): Pick<Note, "traceId" | "spanId" | "inferredChainId"> {
    const { traceId, spanId, inferredChainId } = this.scope;
    return { traceId, spanId, inferredChainId };
  }

  /** An error's text may quote the rest of its result. */
  #maskResult(result: unknown, errorText: string): CallRecord["result"] {
    const { capture } = this.#recorder;
    const { method, tool } = this.record;
    const withheld = errorText === "" ? undefined : this.withheld;
    const masked =
      method === TOOL_CALL && result !== undefined
        ? capture.toolResult(tool, result, withheld)
        : capture.message(result, withheld);
    if (withheld) this.heldBytes += masked.bytes;
    return masked;
  }

  #noteLate(name: string, message: string, facts: Record<string, string>): void {
    const stated = Object.entries({ call: this.callId, ...facts }).filter(([, value]) => value !== "");
    const details = Object.fromEntries(stated.map(([key, value]) => [`tooltrail.late.${key}`, value]));
    this.connection.note({ name, severity: SEVERITY.warn, message, details, ...this.place });
  }
}
