import { BoundedMap } from "../bounded-map.ts";
import { monotonicMs } from "../clock.ts";
import { randomHex } from "../context.ts";

const IDLE_GAP_MS = 120_000;
/** A caller that never pauses still gets chains that can be read. */
const MAX_CALLS = 500;
const MAX_CALLERS = 10_000;

interface Chain {
  id: string;
  calls: number;
  activeAtMs: number;
}

/** Groups the calls of hosts that propagate no context: same conversation, same caller, no long pause. */
export class InferredChains {
  readonly #byCaller = new BoundedMap<string, Chain>(MAX_CALLERS);
  readonly #byId = new BoundedMap<string, Chain>(MAX_CALLERS);

  join(caller: string): string {
    const nowMs = monotonicMs();
    let chain = this.#byCaller.get(caller);
    if (!chain || nowMs - chain.activeAtMs > IDLE_GAP_MS || chain.calls >= MAX_CALLS) {
      chain = { id: randomHex(16), calls: 0, activeAtMs: nowMs };
      this.#byCaller.set(caller, chain);
      this.#byId.set(chain.id, chain);
    }
    chain.calls++;
    chain.activeAtMs = nowMs;
    return chain.id;
  }

  /** The pause is counted from the end of a call, however long that took. */
  touch(id: string): void {
    const chain = this.#byId.get(id);
    if (chain) chain.activeAtMs = monotonicMs();
  }
}
