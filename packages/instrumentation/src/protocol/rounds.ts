import type { Masker } from "@tooltrail/masking";
import { DETAILS } from "@tooltrail/record";
import { BoundedMap } from "../bounded-map.ts";
import { monotonicMs } from "../clock.ts";
import type { TracePoint } from "../context.ts";
import { type JsonObject, objectOf } from "../json.ts";
import type { CallRecord } from "../records.ts";
import type { Connection } from "./connection.ts";
import { callerKey } from "./identity.ts";
import type { Direction } from "./link.ts";
import type { Operation } from "./operation.ts";

/** A person may be answering, so the wait is long. */
const WINDOW_MS = 3_600_000;
const MAX_KEYS = 10_000;
const MAX_ALIKE = 100;

/** What the next round of a call takes over from the one before. */
export interface Round extends Pick<CallRecord, "call" | "step" | "startedAt" | "decision"> {
  startedMs: number;
  askedAtMs: number;
  place: TracePoint;
  /** Other calls were waiting with the same state and arguments, so this may be the wrong one. */
  ambiguous: boolean;
}

/**
 * Joins the rounds of a multi round-trip call, which the protocol gives no common id. A round joins
 * only the same caller's call with the same arguments, and each question is answered once, so
 * replaying a state hides no call behind another.
 */
export class Rounds {
  readonly #masker: Masker;
  readonly #waiting = new BoundedMap<string, Round[]>(MAX_KEYS);

  constructor(masker: Masker) {
    this.#masker = masker;
  }

  awaitInput(operation: Operation, result: unknown): void {
    const { connection, direction, record, params, scope, startedMs, argumentsKey } = operation;
    const continuation = this.#continuation(record, params, argumentsKey, objectOf(result).requestState);
    operation.setDetail("continuation", continuation);
    const key = waitingKey(connection, direction, continuation);
    const alike = this.#waiting.get(key) ?? [];
    for (const other of alike) other.ambiguous = true;
    const round: Round = {
      call: record.call,
      step: record.step + 1,
      startedAt: record.startedAt,
      decision: record.decision,
      startedMs,
      askedAtMs: monotonicMs(),
      place: { ...scope, spanId: record.parentSpanId, operation: undefined } as TracePoint,
      ambiguous: alike.length > 0,
    };
    this.#waiting.set(key, [...alike.slice(1 - MAX_ALIKE), round]);
  }

  /** The round that this request continues, if it continues one that was seen here. */
  resume(
    connection: Connection,
    direction: Direction,
    record: CallRecord,
    params: Readonly<JsonObject>,
  ): Round | undefined {
    if (params.requestState === undefined && params.inputResponses === undefined) return undefined;
    const argumentsKey = this.#masker.fingerprint(params.arguments);
    const continuation = this.#continuation(record, params, argumentsKey, params.requestState);
    record.details = { [DETAILS.continuation.attribute]: continuation };
    const key = waitingKey(connection, direction, continuation);
    const [round, ...others] = (this.#waiting.get(key) ?? []).filter(
      ({ askedAtMs }) => monotonicMs() - askedAtMs < WINDOW_MS,
    );
    if (others.length > 0) this.#waiting.set(key, others);
    else this.#waiting.delete(key);
    return round;
  }

  describe(operation: Operation, round: Round): void {
    operation.inheritDecision(round.decision);
    operation.setDetail("round", round.step + 1);
    if (round.ambiguous) operation.setDetail("linkInferred", true);
  }

  #continuation(
    { identity, method }: CallRecord,
    params: Readonly<JsonObject>,
    argumentsKey: string,
    state: unknown,
  ): string {
    return this.#masker.fingerprint([
      callerKey(identity),
      method,
      params.name ?? params.uri,
      argumentsKey,
      state,
    ]);
  }
}

function waitingKey(connection: Connection, direction: Direction, continuation: string): string {
  return `${connection.serverKey}\n${direction}\n${continuation}`;
}
