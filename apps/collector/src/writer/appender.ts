import { type Hash, leafHash } from "@tooltrail/ledger";
import type { Row } from "@tooltrail/record";
import type { Sealer } from "../ledger/sealer.ts";
import type { Position } from "../store/positions.ts";
import type { ShardStore } from "../store/shard.ts";
import { findContentRepeats } from "./content-repeats.ts";
import { findErasedRepeats } from "./erased-repeats.ts";
import { NumberedRepeats } from "./numbered-repeats.ts";

export interface Batch {
  rows: readonly Row[];
  /** One time for the whole batch, so that it falls in one partition. */
  sealedAt: number;
  /** The Kafka offset after it. */
  logOffset?: number;
}

export interface AppendObserver {
  /**
   * Rows that are now durable, in the order of their indexes. What another process appended is
   * skipped, and can be read with `ShardStore.rows`.
   */
  stored(rows: readonly Row[], shard: number): void;
  repeatsDropped(count: number): void;
}

/** Rows with their indexes, and the hashes of the very bytes that went to the database. */
interface Offer {
  rows: readonly Row[];
  leaves: Hash[];
}

const isNumbered = (row: Row): boolean => row.producer !== "";

function endsWith({ head, salt }: Position, rows: readonly Row[]): boolean {
  const last = rows.at(-1);
  return last?.index === head - 1 && last.salt.padEnd(salt.length, "0") === salt;
}

/**
 * Appends batches to one shard: drops repeats, numbers the rest, inserts and confirms. What it
 * stores depends only on the batch and on the rows already stored. Give it one batch at a time.
 */
export class Appender {
  readonly #store: ShardStore;
  readonly #observer: AppendObserver;
  readonly #sealer: Sealer | undefined;
  readonly #numbered: NumberedRepeats;
  #head = 0;
  /** The last rows whose insert failed, and may have landed or may yet. */
  #inDoubt: Offer | undefined;

  constructor(store: ShardStore, observer: AppendObserver, sealer?: Sealer) {
    this.#sealer = sealer;
    this.#store = store;
    this.#observer = observer;
    this.#numbered = new NumberedRepeats(store);
  }

  /** Every index below this one is durably stored. */
  get head(): number {
    return this.#head;
  }

  /** Learns where the shard ends. Call it before the first batch, and after one that failed. */
  async sync(): Promise<Position> {
    const position = await this.#store.position();
    if (position.head !== this.#head) this.#jumpTo(position);
    else this.#sealer?.expect(position.head);
    return position;
  }

  /** Whether the shard now ends before what was confirmed. It may be asked during a batch. */
  async hasLostRows(): Promise<boolean> {
    const confirmed = this.#head;
    return (await this.#store.position()).head < confirmed;
  }

  /** Signs what is stored. `forGood` is for a shard's only writer, and adds that nothing more will come. */
  async stop(forGood: boolean): Promise<void> {
    await (forGood && !this.#inDoubt ? this.#sealer?.close() : this.#sealer?.release());
  }

  /**
   * True once every row of the batch is durable, as itself or as an earlier copy. False if the shard
   * had moved on meanwhile, by another writer or by an insert that landed late.
   */
  async append({ rows: given, sealedAt, logOffset = 0 }: Batch): Promise<boolean> {
    let rows: readonly Row[] = [];
    const leaves: Hash[] = [];
    try {
      await this.#sealer?.ready();
      rows = await this.#dropRepeats(given, sealedAt);
      rows.forEach((row, place) => {
        row.shard = this.#store.shard;
        row.index = this.#head + place;
        row.sealedAt = sealedAt;
      });
      if (rows.length > 0) {
        const position = await this.#store.append(rows, this.#head, logOffset, (bytes) =>
          leaves.push(leafHash(bytes)),
        );
        if (!endsWith(position, rows)) {
          this.#jumpTo(position);
          return false;
        }
        this.#head = position.head;
        this.#inDoubt = undefined;
        this.#announce({ rows, leaves });
      }
    } catch (error) {
      this.#numbered.forget();
      if (rows.length > 0) this.#inDoubt = { rows, leaves };
      throw error;
    }
    if (rows.length < given.length) this.#observer.repeatsDropped(given.length - rows.length);
    return true;
  }

  #jumpTo(position: Position): void {
    this.#head = position.head;
    this.#numbered.forget();
    if (this.#inDoubt && endsWith(position, this.#inDoubt.rows)) this.#announce(this.#inDoubt);
    this.#inDoubt = undefined;
    this.#sealer?.expect(position.head);
  }

  #announce({ rows, leaves }: Offer): void {
    this.#sealer?.written(this.#head - leaves.length, leaves);
    this.#observer.stored(rows, this.#store.shard);
  }

  async #dropRepeats(rows: readonly Row[], sealedAt: number): Promise<readonly Row[]> {
    const unnumbered = rows.filter((row) => !isNumbered(row));
    const repeats = new Set([
      ...(await this.#numbered.find(rows.filter(isNumbered))),
      ...(await findContentRepeats(this.#store, unnumbered, sealedAt)),
      ...(await findErasedRepeats(this.#store, unnumbered)),
    ]);
    return repeats.size === 0 ? rows : rows.filter((row) => !repeats.has(row));
  }
}
