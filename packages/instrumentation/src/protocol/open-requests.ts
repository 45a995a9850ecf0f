import { BoundedMap } from "../bounded-map.ts";
import { scopes } from "../context.ts";
import type { Operation } from "./operation.ts";

const MAX_ABANDONED = 128;

/** The unanswered requests of one direction, by id. `0` and `"0"` are different ids. */
export class OpenRequests {
  readonly #byId = new Map<unknown, Operation>();
  #byProgressToken: Map<unknown, Operation> | undefined;
  #abandoned: BoundedMap<unknown, Operation> | undefined;

  get isEmpty(): boolean {
    return this.#byId.size === 0;
  }

  add(operation: Operation, progressToken: unknown): void {
    let last = this.#byId.get(operation.id);
    while (last?.next) last = last.next;
    if (last) last.next = operation;
    else this.#byId.set(operation.id, operation);
    if (progressToken === undefined) return;
    this.#byProgressToken ??= new Map();
    this.#byProgressToken.set(progressToken, operation);
  }

  /** Where an id was reused, a handler's answer is told by its context, and any other by order. */
  find(id: unknown): Operation | undefined {
    const first = this.#byId.get(id);
    if (!first?.next) return first;
    const running = scopes.getStore()?.operation;
    for (let each: Operation | undefined = first; each; each = each.next) if (each === running) return each;
    return first;
  }

  /** The SDKs cancel the latest request with an id. */
  findLatest(id: unknown): Operation | undefined {
    let last = this.#byId.get(id);
    while (last?.next) last = last.next;
    return last;
  }

  findByProgressToken(token: unknown): Operation | undefined {
    return this.#byProgressToken?.get(token);
  }

  remove(operation: Operation, progressToken: unknown): void {
    let before = this.#byId.get(operation.id);
    if (before !== operation) {
      while (before && before.next !== operation) before = before.next;
      if (before) before.next = operation.next;
    } else if (operation.next) this.#byId.set(operation.id, operation.next);
    else this.#byId.delete(operation.id);
    operation.next = undefined;
    if (this.#byProgressToken?.get(progressToken) === operation) this.#byProgressToken.delete(progressToken);
  }

  /** Remembers for a while a request that ended unanswered, in case its answer still comes. */
  abandon(operation: Operation): void {
    this.#abandoned ??= new BoundedMap(MAX_ABANDONED);
    this.#abandoned.set(operation.id, operation);
  }

  wasAbandoned(id: unknown): boolean {
    return this.#abandoned?.has(id) === true;
  }

  /** The abandoned request that an answer is for: its own handler gives it, or no open one has the id. */
  takeAbandoned(id: unknown): Operation | undefined {
    const operation = this.#abandoned?.get(id);
    if (!operation || (this.#byId.has(id) && scopes.getStore()?.operation !== operation)) return undefined;
    this.#abandoned?.delete(id);
    return operation;
  }

  *[Symbol.iterator](): Generator<Operation> {
    for (const first of this.#byId.values()) {
      for (let each: Operation | undefined = first; each; each = each.next) yield each;
    }
  }
}
