import {
  BLOCK_LEAVES,
  type Checkpoint,
  consistencyPath,
  Frontier,
  type Hash,
  type Keyring,
  type Range,
  type SigningKey,
  signCheckpoint,
  verifyConsistency,
} from "@tooltrail/ledger";
import type { Engine } from "../store/engine.ts";
import { readLatestCheckpoints, storeCheckpoint } from "../store/ledger/notes.ts";
import { TreeStore } from "../store/ledger/tree.ts";
import { readPosition } from "../store/positions.ts";
import type { CheckpointFolder } from "./checkpoint-folder.ts";
import { hashPath, walk } from "./tree-reader.ts";
import { signedAmong } from "./trust.ts";

/** Signing on would put the key's name to a history that it knows to be false. */
export class Contradiction extends Error {
  override readonly name = "Contradiction";
  /** Kafka may yet bring back what the database lacks, so it is worth looking again at this size. */
  readonly untilSize: number;

  constructor(message: string, untilSize = Number.POSITIVE_INFINITY) {
    super(message);
    this.untilSize = untilSize;
  }
}

export interface Resumed {
  tree: Frontier;
  /** The latest checkpoint, unless the shard has none. */
  latest: Checkpoint | undefined;
  /** The rows after it, which are in the tree as they were found stored. */
  readBack: Range;
}

/**
 * Rebuilds a shard's tree up to its stored end, from the last checkpoint that the keyring verifies.
 * `remembered` are checkpoints that this process has signed.
 */
export async function resume(
  shard: number,
  { engine, folder, keyring }: { engine: Engine; folder: CheckpointFolder; keyring: Keyring },
  remembered: readonly Checkpoint[],
): Promise<Resumed> {
  // Checkpoints before rows, so that a rival writer cannot put them ahead.
  const kept = [
    ...(await folder.latest(shard)),
    ...(await readLatestCheckpoints(engine, "lookUp", shard)),
    ...remembered.map(({ text }) => ({ text, source: "memory" })),
  ];
  const { head } = await readPosition(engine, shard);
  const signed = signedAmong(kept, keyring).filter(({ checkpoint }) => checkpoint.shard === shard);
  const latest = signed[0]?.checkpoint;
  if (!latest && kept.length > 0)
    throw new Contradiction(
      "Its checkpoints were signed with another key. Give the collector that signing key.",
    );
  if (latest && latest.size > head)
    throw new Contradiction(
      `A checkpoint covers ${latest.size} records, but the database ends at ${head}. It was cut short, or an older copy was restored. See 'When signing stops' in docs/audit.md.`,
      latest.size,
    );

  const store = new TreeStore(engine, shard);
  const frontiers = signed.map(({ checkpoint, frontier }) => frontier && Frontier.of(checkpoint, frontier));
  const stored = frontiers.find((frontier) => frontier !== undefined);
  // A database that was refilled from Kafka can have a checkpoint without the blocks under it.
  const tree =
    stored && (await store.hasBlocksBelow(Math.floor(stored.size / BLOCK_LEAVES))) ? stored : new Frontier();
  const start = { size: tree.size, root: tree.root() };
  await readBack(store, tree, head);

  // The database's older checkpoints are for `verify` to compare: a changed row must not stop the signing.
  const outside = new Set(kept.filter(({ source }) => source !== "database").map(({ text }) => text));
  for (const { checkpoint } of signed) {
    const isStart = checkpoint.size === start.size && checkpoint.root === start.root;
    if (isStart || (checkpoint.size < start.size && !outside.has(checkpoint.text))) continue;
    const proof = await hashPath(store, consistencyPath(checkpoint.size, tree.size));
    // Retention may have dropped the records at which an old checkpoint ended.
    const holds = proof
      ? verifyConsistency(checkpoint, { size: tree.size, root: tree.root() }, proof)
      : checkpoint.size < start.size;
    if (!holds)
      throw new Contradiction(
        `The stored records are not those of the checkpoint of ${checkpoint.size} records.`,
      );
  }
  return { tree, latest, readBack: [latest?.size ?? 0, head] };
}

/**
 * For a writer that will store without signing: signs the database's last checkpoint again, but not as
 * closed. Its rows would otherwise look like an intruder's once the contradiction has been resolved.
 */
export async function reopen(
  shard: number,
  engine: Engine,
  keyring: Keyring,
  key: SigningKey,
): Promise<void> {
  const [latest] = signedAmong(await readLatestCheckpoints(engine, "lookUp", shard), keyring);
  if (!latest?.checkpoint.closed) return;
  const { size, signedAtMs, intruded } = latest.checkpoint;
  const { head } = await readPosition(engine, shard);
  const changes = {
    closed: false,
    signedAtMs: signedAtMs + 1,
    intruded: intruded ?? (head > size ? ([size, head] as const) : undefined),
  };
  await storeCheckpoint(
    engine,
    signCheckpoint({ ...latest.checkpoint, ...changes }, key),
    key.verifier,
    latest.frontier ?? [],
  );
}

async function readBack(store: TreeStore, tree: Frontier, head: number): Promise<void> {
  const blocks: [number, Hash][] = [];
  tree.onBlock = (hash) => blocks.push([Math.floor(tree.size / BLOCK_LEAVES), hash]);
  const broken = (): Contradiction =>
    new Contradiction(`The records around index ${tree.size} have a gap or a repeat.`);
  let removedUpTo = 0;
  const steps = walk(store, [tree.size, head], {
    row(index, leaf) {
      if (index < removedUpTo) return;
      if (index !== tree.size) throw broken();
      tree.append(leaf);
    },
    remnant({ start, level, hash }) {
      if (start !== tree.size || start % 2 ** level !== 0) return;
      tree.append(hash, level);
      removedUpTo = tree.size;
    },
  });
  for await (const reached of steps) {
    if (tree.size < reached || tree.size > head) throw broken();
    await store.addBlocks(blocks.splice(0));
  }
}
