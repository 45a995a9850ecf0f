import { LRUCache } from "lru-cache";
import type { RowSink } from "../ingest/contract.ts";
import { actRows, newActId } from "../ledger/acts.ts";
import type { Principal } from "./principal.ts";

const REPEAT_WINDOW_MS = 10 * 60_000;
const MAX_REMEMBERED = 20_000;

/** Puts what people do into the ledger. Both methods resolve once the record is durable. */
export class Recorder {
  readonly #sink: RowSink;
  readonly #recent = new LRUCache<string, Promise<void>>({ max: MAX_REMEMBERED, ttl: REPEAT_WINDOW_MS });

  constructor(sink: RowSink) {
    this.#sink = sink;
  }

  record(
    { id, name, method, tokenId, workspace }: Principal,
    action: string,
    details: object,
  ): Promise<void> {
    return this.#sink.accept(
      actRows({
        workspace,
        name: `tooltrail.access.${action}`,
        id: newActId(),
        message: `${name}: ${action.replaceAll("_", " ")}`,
        details: { ...details, actor: { id, name, method, tokenId } },
      }),
    );
  }

  /** For what a page repeats as it polls: the same act by the same person is one record in ten minutes. */
  recordOnce(principal: Principal, action: string, details: object): Promise<void> {
    const { id, method, tokenId, workspace } = principal;
    const key = JSON.stringify([id, method, tokenId, workspace, action, details]);
    const earlier = this.#recent.get(key);
    if (earlier) return earlier;
    const recording = this.record(principal, action, details);
    this.#recent.set(key, recording);
    recording.catch(() => this.#recent.delete(key));
    return recording;
  }
}
