import { setTimeout as sleep } from "node:timers/promises";
import {
  type Checkpoint,
  extend,
  type Hash,
  inclusionPath,
  type Keyring,
  leafHash,
  type Range,
  RangeVerifier,
  rangeProofPath,
} from "@tooltrail/ledger";
import { Problem } from "../api/problem.ts";
import type { Engine } from "../store/engine.ts";
import { readLatestCheckpoints } from "../store/ledger/notes.ts";
import { type Entry, TreeStore } from "../store/ledger/tree.ts";
import { hashPath, hashSubtrees } from "./tree-reader.ts";
import { signedAmong } from "./trust.ts";

const SIGNING_TIMEOUT_MS = 15_000;
const POLL_MS = 100;

/** The ledger is in no state to give what was asked for. */
export class LedgerError extends Problem {
  constructor(message: string) {
    super(409, message);
  }
}

export interface ProofsContext {
  engine: Engine;
  signal: AbortSignal;
  /** Undefined until a writer has signed something. */
  keyring(): Promise<Keyring | undefined>;
  /** Asks the writers of this process, if there are any, to sign at once. */
  hurry(): Promise<void>;
  /** Why this process has stopped signing a shard. */
  problemOf(shard: number): string | undefined;
}

/** A `RangeVerifier` that is given `proof` and then `entries`, page after page, accepts them. */
export interface ProvenPage {
  proof: Hash[];
  entries: Entry[];
}

const damaged = (shard: number): LedgerError =>
  new LedgerError(`The records of shard ${shard} do not match its checkpoint. Run \`tooltrail verify\`.`);

/** Checkpoints, proofs and canonical bytes, for whoever hands records to an auditor. */
export class Proofs {
  readonly #context: ProofsContext;

  constructor(context: ProofsContext) {
    this.#context = context;
  }

  /** `current` is the public key, and `handovers` lead to it from each earlier one. */
  keyring(): Promise<Keyring | undefined> {
    return this.#context.keyring();
  }

  /** The latest checkpoint of each shard, with its signature checked. */
  async latestCheckpoints(): Promise<Map<number, Checkpoint>> {
    const keyring = await this.keyring();
    const signed = keyring
      ? signedAmong(await readLatestCheckpoints(this.#context.engine, "read"), keyring)
      : [];
    const counting = signed.filter(({ generation }) => generation >= 0).reverse();
    return new Map(counting.map(({ checkpoint }) => [checkpoint.shard, checkpoint]));
  }

  /** A checkpoint of at least `size` records. It waits for one, which takes a few seconds at most. */
  async checkpointCovering(shard: number, size: number): Promise<Checkpoint> {
    for (const deadline = performance.now() + SIGNING_TIMEOUT_MS; ; await sleep(POLL_MS)) {
      this.#context.signal.throwIfAborted();
      await this.#context.hurry();
      const checkpoint = (await this.latestCheckpoints()).get(shard);
      if (checkpoint && checkpoint.size >= size) return checkpoint;
      const problem = this.#context.problemOf(shard);
      if (problem || performance.now() > deadline)
        throw new LedgerError(
          `The records of shard ${shard} are not being signed. ${problem ?? "Check that a writer runs."}`,
        );
    }
  }

  /** The canonical bytes of the rows in ascending ranges, without proofs. Removed rows are left out. */
  entries(shard: number, ranges: readonly Range[]): AsyncGenerator<Entry[]> {
    return new TreeStore(this.#context.engine, shard).entries(ranges);
  }

  /**
   * The same with one range proof for them all, in constant memory. The last page has only hashes.
   * It checks what it gives, and throws in place of the last page if that does not lead to the root.
   */
  async *provenEntries(checkpoint: Checkpoint, ranges: readonly Range[]): AsyncGenerator<ProvenPage> {
    const { shard, size } = checkpoint;
    const store = new TreeStore(this.#context.engine, shard);
    let unread: Iterator<Hash, undefined> = [].values();
    const verifier = new RangeVerifier(checkpoint, () => unread.next().value);
    let provenTo = 0;
    async function proofUpTo(end: number, included: readonly Range[]): Promise<Hash[]> {
      const proof = await hashSubtrees(store, rangeProofPath(included, end, provenTo));
      if (!proof.every((hash) => hash !== undefined)) throw damaged(shard);
      provenTo = end;
      unread = proof.values();
      return proof;
    }

    for await (const entries of store.entries(ranges)) {
      const included: Range[] = [];
      for (const { index } of entries) extend(included, index, index + 1);
      const proof = await proofUpTo((included.at(-1) as Range)[1], included);
      for (const { index, bytes } of entries) verifier.add(index, leafHash(bytes));
      yield { proof, entries };
    }
    const proof = await proofUpTo(size, []);
    if (!verifier.finish()) throw damaged(shard);
    yield { proof, entries: [] };
  }

  /** RFC 9162's proof for one record, which other tools can check. */
  async inclusionProof({ shard, size }: Checkpoint, index: number): Promise<Hash[]> {
    const proof = await hashPath(new TreeStore(this.#context.engine, shard), inclusionPath(index, size));
    if (!proof) throw new LedgerError("The record has been dropped, or its neighbours are missing.");
    return proof;
  }
}
