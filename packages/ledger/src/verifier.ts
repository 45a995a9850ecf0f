import type { Row } from "@tooltrail/record";
import type { Verdict } from "@tooltrail/record/api";
import { encodeRows } from "@tooltrail/record/rows";
import { byAge, type Checkpoint, parseCheckpoint } from "./checkpoint.ts";
import { Findings } from "./findings.ts";
import { Frontier } from "./frontier.ts";
import { type Hash, leafHash } from "./hash.ts";
import type { Keyring } from "./keyring.ts";
import { LedgerFormatError } from "./note.ts";
import { orderIn, type Removal, rowSetOf } from "./orders.ts";
import { ShardVerifier } from "./shard-verifier.ts";
import type { StoredBlocks, Witnessed } from "./tree-check.ts";

/** A signed note as someone kept it. Nothing about it has been checked. */
export interface KeptCheckpoint {
  text: string;
  /** Such as `database` or the name of a file. */
  source: string;
  frontier?: readonly Hash[] | undefined;
}

export interface LedgerEvidence {
  keyring: Keyring;
  checkpoints: readonly KeptCheckpoint[];
  /** The stored rows that look like orders. One counts only if it then turns out to be a signed leaf. */
  orders: readonly Row[];
}

/** Verifies a whole ledger, one shard after another. Only the keyring is trusted. */
export class LedgerVerifier {
  readonly #key: string;
  readonly #orders: readonly Row[];
  readonly #signed = new Map<number, (Witnessed & { generation: number })[]>();
  readonly #findings = new Map<number, Findings>();
  readonly #verifiers: ShardVerifier[] = [];

  constructor({ keyring, checkpoints, orders }: LedgerEvidence) {
    this.#key = keyring.trusted.text;
    this.#orders = orders;
    if (keyring.forked) {
      const message = `The key ${keyring.current.id} has introduced two successors, so it may have been stolen.`;
      this.#findingsOf(0).add("bad_checkpoint", [0, 0], message);
    }
    for (const kept of checkpoints) this.#admit(kept, keyring);
  }

  /** The shards for which something was signed. Each must be verified, even if none of its rows is left. */
  get signedShards(): number[] {
    return [...this.#signed.keys()];
  }

  /** The size of the largest checkpoint of a shard. */
  reachOf(shard: number): number {
    return (this.#signed.get(shard) ?? []).reduce((size, each) => Math.max(size, each.checkpoint.size), 0);
  }

  shard(shard: number, blocks: StoredBlocks): ShardVerifier {
    const checkpoints = this.#signed.get(shard) ?? [];
    const anchor = checkpoints
      .filter(({ generation }) => generation >= 0)
      .sort((a, b) => a.generation - b.generation || byAge(a.checkpoint, b.checkpoint))
      .at(-1)?.checkpoint;
    const orders = new Map(
      this.#orders.flatMap((row) => {
        const order = row.shard === shard && orderIn(row);
        return order ? [[row.index, { leaf: leafHash(encodeRows([row])), order }] as const] : [];
      }),
    );
    const findings = this.#findingsOf(shard);
    const reach = this.reachOf(shard);
    const verifier = new ShardVerifier({ shard, checkpoints, anchor, reach, orders, blocks, findings });
    this.#verifiers.push(verifier);
    return verifier;
  }

  finish(): Verdict {
    const skipped = this.signedShards.find((shard) => !this.#verifiers.some((each) => each.isDone(shard)));
    if (skipped !== undefined) throw new Error(`Shard ${skipped} has not been verified to its end`);
    const sealed = this.#verifiers.flatMap(({ sealedOrders }) => sealedOrders);
    const orderedAs = (removal: Removal) =>
      rowSetOf(sealed.flatMap((order) => (order.removal === removal ? order.ranges : [])));
    const ordered = { erased: orderedAs("erased"), expired: orderedAs("expired") };
    const shards = this.#verifiers.map((verifier) => verifier.summarize(ordered));
    const findings = [...this.#findings].sort(([a], [b]) => a - b).flatMap(([, each]) => each.list());
    return { intact: findings.length === 0, key: this.#key, findings, shards };
  }

  #admit({ text, source, frontier }: KeptCheckpoint, keyring: Keyring): void {
    let checkpoint: Checkpoint;
    try {
      checkpoint = parseCheckpoint(text);
    } catch (error) {
      if (!(error instanceof LedgerFormatError)) throw error;
      this.#findingsOf(0).add("bad_checkpoint", [0, 0], `A checkpoint (${source}) cannot be read.`);
      return;
    }
    const { shard, size, note } = checkpoint;
    const generation = keyring.generationOf(note);
    if (generation === undefined) {
      const message = `A checkpoint (${source}) is not signed by the trusted key, or by one that it introduced.`;
      this.#findingsOf(shard).add("bad_checkpoint", [0, size], message);
      return;
    }
    const signed = this.#signed.get(shard) ?? [];
    signed.push({ checkpoint, source, generation, frontier: frontier && Frontier.of(checkpoint, frontier) });
    this.#signed.set(shard, signed);
  }

  #findingsOf(shard: number): Findings {
    const findings = this.#findings.get(shard) ?? new Findings(shard);
    this.#findings.set(shard, findings);
    return findings;
  }
}
