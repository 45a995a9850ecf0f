import type { Row } from "@tooltrail/record";
import { EngineError } from "../store/engine.ts";
import type { ShardStore } from "../store/shard.ts";
import { findContentRepeats } from "./content-repeats.ts";
import { NumberedRepeats } from "./numbered-repeats.ts";

export interface Batch {
  /** The rows of each request, in order of arrival. */
  deliveries: readonly (readonly Row[])[];
  /** One time for the whole batch, so that it falls in one partition. */
  sealedAt: number;
}

const MAX_INSERT_ATTEMPTS = 3;

const isNumbered = (row: Row): boolean => row.producer !== "";

/**
 * Appends batches to one shard: drops repeats, numbers the rest, inserts and confirms. What it
 * stores depends only on the batch and on the rows already stored. Give it one batch at a time.
 */
export class Appender {
  readonly #store: ShardStore;
  readonly #numbered: NumberedRepeats;
  #head: number;
  /** Where a batch began whose fate is not known. */
  #inDoubt: Pick<Row, "index" | "sealedAt"> | undefined;

  private constructor(store: ShardStore, head: number) {
    this.#store = store;
    this.#numbered = new NumberedRepeats(store);
    this.#head = head;
  }

  static async open(store: ShardStore): Promise<Appender> {
    return new Appender(store, await store.nextIndex());
  }

  /** Every index below this one is durably stored. */
  get head(): number {
    return this.#head;
  }

  /** Resolves with the new rows once every row of the batch is durable, as itself or as an earlier copy. */
  async append(batch: Batch): Promise<Row[]> {
    try {
      if (this.#inDoubt) this.#head = await this.#store.nextIndex(this.#inDoubt);
      const rows = await this.#dropRepeats(batch);
      const start = { index: this.#head, sealedAt: batch.sealedAt };
      rows.forEach((row, position) => {
        row.shard = this.#store.shard;
        row.index = start.index + position;
        row.sealedAt = start.sealedAt;
      });
      this.#inDoubt = start;
      await this.#insertAndConfirm(rows, start);
      this.#inDoubt = undefined;
      return rows;
    } catch (error) {
      this.#numbered.forget();
      throw error;
    }
  }

  async #dropRepeats({ deliveries, sealedAt }: Batch): Promise<Row[]> {
    const rows = ([] as Row[]).concat(...deliveries);
    const unnumbered = deliveries.map((delivery) => delivery.filter((row) => !isNumbered(row)));
    const repeats = new Set([
      ...(await this.#numbered.find(rows.filter(isNumbered))),
      ...(await findContentRepeats(this.#store, unnumbered, sealedAt)),
    ]);
    return repeats.size === 0 ? rows : rows.filter((row) => !repeats.has(row));
  }

  /** Neither an insert's success nor its failure is believed: the highest stored index decides. */
  async #insertAndConfirm(rows: readonly Row[], start: Pick<Row, "index" | "sealedAt">): Promise<void> {
    let failure: unknown;
    for (let attempt = 1; this.#head < start.index + rows.length; attempt++) {
      const refused = failure instanceof EngineError && failure.fault !== "other";
      if (refused || attempt > MAX_INSERT_ATTEMPTS)
        throw failure ?? new EngineError("other", "The engine accepted a batch and did not store it");
      failure = await this.#store.insert(rows.slice(this.#head - start.index)).catch((error) => error);
      this.#head = await this.#store.nextIndex(start);
    }
  }
}
