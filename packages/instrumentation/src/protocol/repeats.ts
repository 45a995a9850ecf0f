import type { Masker } from "@tooltrail/masking";
import { BoundedMap } from "../bounded-map.ts";
import { monotonicMs } from "../clock.ts";
import { type JsonObject, objectOf, textOf } from "../json.ts";
import { callerKey } from "./identity.ts";
import type { Envelope } from "./link.ts";
import type { Operation } from "./operation.ts";

const MAX_REMEMBERED = 10_000;
const RETRY_WINDOW_MS = 600_000;

function keyIn(object: Readonly<JsonObject>): string {
  return textOf(
    object.idempotencyKey ?? object.idempotency_key ?? object["idempotency-key"] ?? object.IdempotencyKey,
  );
}

function keyInMeta(meta: Readonly<JsonObject>): string {
  for (const name in meta)
    if (name.length >= 14 && /idempotency[-_]?key$/i.test(name)) return textOf(meta[name]);
  return "";
}

/** By the server's name, since a retry often comes on a new connection. */
function writeKey({ direction, record }: Operation): string {
  return `${direction}\n${record.server}\n${record.tool}\n${callerKey(record.identity)}`;
}

/** Flags a write that may have been done twice. A tool is a write unless it says that it only reads. */
export class Repeats {
  readonly #masker: Masker;
  readonly #callByIdempotencyKey = new BoundedMap<string, string>(MAX_REMEMBERED);
  readonly #firstWithKey = new WeakMap<Operation, string>();
  readonly #unansweredCalls = new BoundedMap<string, { id: string; atMs: number }>(MAX_REMEMBERED);
  /** Spares hashing the arguments of every call, when few were ever left unanswered. */
  readonly #unansweredAtMs = new BoundedMap<string, number>(MAX_REMEMBERED);

  constructor(masker: Masker) {
    this.#masker = masker;
  }

  check(operation: Operation, { header }: Envelope, readOnly: boolean): void {
    const { params } = operation;
    const key =
      keyIn(objectOf(params.arguments)) || keyInMeta(objectOf(params._meta)) || header?.("idempotency-key");
    if (key) {
      const token = this.#masker.token("idempotency_key", key);
      operation.setDetail("idempotencyKey", token);
      if (readOnly) return;
      const sameKey = `${writeKey(operation)}\n${token}`;
      const first = this.#callByIdempotencyKey.get(sameKey);
      if (first) flag(operation, first, "same_key");
      else {
        this.#callByIdempotencyKey.set(sameKey, operation.callId);
        this.#firstWithKey.set(operation, sameKey);
      }
    } else if (
      !readOnly &&
      this.#unansweredAtMs.size > 0 &&
      isRecent(this.#unansweredAtMs.get(writeKey(operation)))
    ) {
      const earlier = this.#unansweredCalls.get(this.#argumentsKey(operation));
      if (earlier && isRecent(earlier.atMs)) flag(operation, earlier.id, "same_arguments");
    }
  }

  /** A refused call wrote nothing, so the next with its key is no repeat. */
  refused(operation: Operation): void {
    this.#callByIdempotencyKey.delete(this.#firstWithKey.get(operation) ?? "");
  }

  /** The caller never learned whether this call took effect. */
  leftUnanswered(operation: Operation): void {
    const atMs = monotonicMs();
    this.#unansweredAtMs.set(writeKey(operation), atMs);
    this.#unansweredCalls.set(this.#argumentsKey(operation), { id: operation.callId, atMs });
  }

  #argumentsKey(operation: Operation): string {
    return `${writeKey(operation)}\n${operation.argumentsKey}`;
  }
}

function isRecent(atMs: number | undefined): boolean {
  return atMs !== undefined && monotonicMs() - atMs < RETRY_WINDOW_MS;
}

function flag(operation: Operation, earlierId: string, reason: string): void {
  operation.setDetail("repeatOf", earlierId);
  operation.setDetail("repeatReason", reason);
}
