import {
  BLOCK_LEAVES,
  type Checkpoint,
  type Frontier,
  type Hash,
  type Keyring,
  ledgerNameOf,
  type Range,
  type SigningKey,
  signCheckpoint,
} from "@tooltrail/ledger";
import type { BaseLogger } from "pino";
import type { Engine } from "../store/engine.ts";
import { storeCheckpoint } from "../store/ledger/notes.ts";
import { TreeStore } from "../store/ledger/tree.ts";
import type { CheckpointFolder } from "./checkpoint-folder.ts";
import { Contradiction, reopen, resume } from "./resume.ts";
import type { Webhook } from "./webhook.ts";

const ACTIVE_INTERVAL_MS = 3000;
const IDLE_INTERVAL_MS = 3600_000;
const WARNING_INTERVAL_MS = 60_000;

export interface SealingContext {
  engine: Engine;
  folder: CheckpointFolder;
  webhook: Webhook | undefined;
  logger: Pick<BaseLogger, "warn" | "error">;
  /** Read anew for each checkpoint, since a rotation replaces it. */
  key: SigningKey;
  loadKeyring(): Promise<Keyring>;
}

/** The tree of one shard. It follows what the writer wrote, and reads back only what it did not see written. */
export class Sealer {
  /** This process is the shard's writer. */
  isActive = false;
  readonly #shard: number;
  readonly #context: SealingContext;
  #tree: Frontier | undefined;
  #isBehind = true;
  #halt: Contradiction | undefined;
  #facts = { ledger: "", readBack: 0, intruded: undefined as Range | undefined };
  #newBlocks: [position: number, hash: Hash][] = [];
  #published: { checkpoint: Checkpoint; key: SigningKey; atMs: number } | undefined;
  #lastSignedAtMs = 0;
  #warnedAtMs = Number.NEGATIVE_INFINITY;
  #work: Promise<unknown> = Promise.resolve();

  constructor(shard: number, context: SealingContext) {
    this.#shard = shard;
    this.#context = context;
  }

  /** Why it has stopped signing. Records are still stored. */
  get problem(): string | undefined {
    return this.#halt?.message;
  }

  /** The writer has read where the shard ends. */
  expect(head: number): void {
    this.isActive = true;
    if (this.#tree?.size !== head) this.#isBehind = true;
  }

  /** Must have resolved before the writer inserts, so that a checkpoint says that the shard is open. */
  async ready(): Promise<void> {
    if (this.#isBehind && !this.problem) await this.#inTurn(() => this.#catchUp());
  }

  /** These leaves are durable, from this index on. */
  written(firstIndex: number, leaves: readonly Hash[]): void {
    if (this.#halt && firstIndex + leaves.length >= this.#halt.untilSize) this.#halt = undefined;
    const tree = this.#tree;
    if (!tree || this.#isBehind) return;
    if (firstIndex !== tree.size) this.#isBehind = true;
    else for (const leaf of leaves) tree.append(leaf);
  }

  /** Signs if there is anything new to say. Unless it is `urgent`, only every few seconds. It never rejects. */
  async sign(urgent = false): Promise<void> {
    await this.#logged(async () => {
      await this.ready();
      await this.#inTurn(async () => {
        const ageMs = performance.now() - (this.#published?.atMs ?? 0);
        if (ageMs >= (this.#hasNews() ? (urgent ? 0 : ACTIVE_INTERVAL_MS) : IDLE_INTERVAL_MS))
          await this.#publish();
      });
    });
  }

  /** Signs what is left, for the shard's next writer to go on from. */
  release(): Promise<void> {
    this.isActive = false;
    return this.#logged(() => this.#inTurn(async () => (this.#hasNews() ? this.#publish() : undefined)));
  }

  /** The last word of a shard's only writer: a row that is found after this checkpoint is not one of its own. */
  async close(): Promise<void> {
    this.isActive = false;
    await this.#logged(() => this.#inTurn(() => this.#publish(!this.#isBehind)));
  }

  #hasNews(): boolean {
    return (
      this.#published?.checkpoint.size !== this.#tree?.size || this.#published?.key !== this.#context.key
    );
  }

  async #catchUp(): Promise<void> {
    if (!this.#isBehind || this.problem) return;
    if (this.#hasNews()) await this.#publish();
    const { engine, key, loadKeyring } = this.#context;
    const keyring = await loadKeyring();
    const isRetired = keyring.current.text !== key.verifier.text;
    try {
      if (isRetired)
        throw new Contradiction(
          `The signing key has handed over to ${keyring.current.id}. Give the collector that one.`,
        );
      const remembered = this.#published ? [this.#published.checkpoint] : [];
      const { tree, latest, readBack } = await resume(this.#shard, { ...this.#context, keyring }, remembered);
      const found = readBack[1] - readBack[0];
      this.#facts = {
        ledger: latest?.ledger ?? ledgerNameOf(keyring.first),
        readBack: (latest?.readBack ?? 0) + found,
        intruded: latest?.intruded ?? (latest?.closed && found > 0 ? readBack : undefined),
      };
      this.#lastSignedAtMs = Math.max(this.#lastSignedAtMs, latest?.signedAtMs ?? 0);
      tree.onBlock = (hash) => this.#newBlocks.push([Math.floor(tree.size / BLOCK_LEAVES), hash]);
      this.#tree = tree;
    } catch (error) {
      if (!(error instanceof Contradiction)) throw error;
      if (!isRetired) await reopen(this.#shard, engine, keyring, key);
      this.#halt = error;
      this.#context.logger.error(
        { shard: this.#shard },
        `Records are stored but no longer signed. ${error.message}`,
      );
      return;
    }
    await this.#publish();
    this.#isBehind = false;
  }

  async #publish(closed = false): Promise<void> {
    const { engine, folder, webhook, key } = this.#context;
    const [shard, tree] = [this.#shard, this.#tree];
    if (!tree || this.problem) return;
    // Checkpoints of one size are told apart by their time, whatever the clock does.
    const signedAtMs = Math.max(Date.now(), this.#lastSignedAtMs + 1);
    this.#lastSignedAtMs = signedAtMs;
    const { size, hashes } = tree;
    const checkpoint = signCheckpoint(
      { ...this.#facts, shard, size, root: tree.root(), signedAtMs, closed },
      key,
    );
    const blocks = [...this.#newBlocks];
    await new TreeStore(engine, shard).addBlocks(blocks);
    this.#newBlocks.splice(0, blocks.length);
    await storeCheckpoint(engine, checkpoint, key.verifier, hashes);
    this.#published = { checkpoint, key, atMs: performance.now() };
    webhook?.post(`shard ${shard}`, checkpoint.text);
    await this.#logged(() => folder.keepCheckpoint(checkpoint));
  }

  #inTurn(task: () => Promise<void>): Promise<void> {
    const done = this.#work.then(task);
    this.#work = done.catch(() => {});
    return done;
  }

  /** A failure is tried again twice a second, and is worth a line now and then. */
  async #logged(task: () => Promise<void>): Promise<void> {
    await task().catch((error: unknown) => {
      if (performance.now() - this.#warnedAtMs < WARNING_INTERVAL_MS) return;
      this.#warnedAtMs = performance.now();
      this.#context.logger.warn(
        { shard: this.#shard, cause: String(error) },
        "A checkpoint could not be written.",
      );
    });
  }
}
