import type { Handover, SigningKey } from "@tooltrail/ledger";
import type { BaseLogger } from "pino";
import { Problem } from "../api/problem.ts";
import type { RowSink } from "../ingest/contract.ts";
import type { StoreOptions } from "../options.ts";
import { StartupError } from "../startup-error.ts";
import type { Engine } from "../store/engine.ts";
import { ACT, readActs } from "../store/ledger/acts.ts";
import { storeHandover } from "../store/ledger/notes.ts";
import { actRows } from "./acts.ts";
import { type Outside, outsideOf } from "./outside.ts";
import { Sealer, type SealingContext } from "./sealer.ts";
import { loadKeyring } from "./trust.ts";
import { Webhook } from "./webhook.ts";

const TICK_MS = 500;

/** The writer's side of the ledger: the key, and a `Sealer` for each shard. */
export class Signing {
  readonly #outside: Outside;
  readonly #context: SealingContext;
  readonly #sealers = new Map<number, Sealer>();
  readonly #timer: NodeJS.Timeout;
  #ticking: Promise<void> | undefined;

  private constructor(outside: Outside, context: Omit<SealingContext, "loadKeyring">) {
    const { engine, folder } = context;
    this.#outside = outside;
    this.#context = {
      ...context,
      loadKeyring: () => loadKeyring(this.#context.key.verifier, engine, folder),
    };
    this.#timer = setInterval(() => {
      this.#ticking ??= this.sign(false).then(() => {
        this.#ticking = undefined;
      });
    }, TICK_MS).unref();
  }

  static async open(
    engine: Engine,
    options: StoreOptions,
    logger: Pick<BaseLogger, "warn" | "error">,
  ): Promise<Signing> {
    const outside = outsideOf(options);
    const url = options.ledger?.webhookUrl;
    const webhook = url === undefined ? undefined : new Webhook(url, logger);
    const key = await takeKey(engine, outside).catch((cause: NodeJS.ErrnoException) => {
      if (!cause.syscall) throw cause;
      throw new StartupError(
        `The ledger cannot use ${cause.path} (${cause.code}). Check its permissions and the disk.`,
        { cause },
      );
    });
    return new Signing(outside, { engine, folder: outside.folder, webhook, logger, key });
  }

  sealer(shard: number): Sealer {
    const sealer = this.#sealers.get(shard) ?? new Sealer(shard, this.#context);
    this.#sealers.set(shard, sealer);
    return sealer;
  }

  problemOf(shard: number): string | undefined {
    return this.#sealers.get(shard)?.problem;
  }

  async sign(urgent: boolean): Promise<void> {
    await Promise.all(
      [...this.#sealers.values()].filter(({ isActive }) => isActive).map((sealer) => sealer.sign(urgent)),
    );
  }

  /** Puts each handover on record that is not yet, and shows them all to the webhook. */
  async announceHandovers(sink: RowSink): Promise<void> {
    const { engine, webhook, loadKeyring } = this.#context;
    const { handovers } = await loadKeyring();
    if (handovers.length === 0) return;
    const recorded = new Set((await readActs(engine, [ACT.keyHandover])).map(({ requestId }) => requestId));
    for (const { from, to, text } of handovers) {
      webhook?.post(`key ${to.id}`, text);
      const message = `The signing key ${from.id} handed over to ${to.id}.`;
      if (!recorded.has(to.id))
        await sink.accept(
          actRows({ workspace: "", name: ACT.keyHandover, id: to.id, message, details: { note: text } }),
        );
    }
  }

  /** Give it one call at a time. */
  async rotate(sink: RowSink): Promise<void> {
    if (this.#outside.keys.isGiven) throw new Problem(409, KEY_IS_A_SETTING);
    const problem = [...this.#sealers.values()].find((sealer) => sealer.problem)?.problem;
    if (problem) throw new Problem(409, `The ledger is not being signed. ${problem}`);
    await this.#outside.keys.beginRotation();
    this.#context.key = await takeKey(this.#context.engine, this.#outside);
    await this.announceHandovers(sink);
    await this.sign(true);
  }

  /** After the writers have stopped. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#ticking;
    await Promise.all([...this.#sealers.values()].map((sealer) => sealer.release()));
    await this.#context.webhook?.close();
  }
}

export const KEY_IS_A_SETTING =
  "The signing key is a setting of the writers. Give them the new one as ledger.signingKey, and the old one as ledger.previousSigningKey.";

async function takeKey(engine: Engine, outside: Outside): Promise<SigningKey> {
  const { key, handover } = await outside.keys.signingKey();
  if (handover) await handOver(engine, outside, handover);
  await outside.keys.settle(await loadKeyring(key.verifier, engine, outside.folder));
  return key;
}

/** A slip in the settings must not make a key hand over twice, or back to an earlier one: that could not be undone. */
async function handOver(engine: Engine, { folder }: Outside, offered: Handover): Promise<void> {
  const { handovers } = await loadKeyring(offered.from, engine, folder);
  const made = handovers.find(({ from }) => from.text === offered.from.text || from.text === offered.to.text);
  if (made && (made.from.text !== offered.from.text || made.to.text !== offered.to.text)) {
    throw new StartupError(
      `The signing key ${made.from.id} has already handed over to ${made.to.id}. Check which key is the new one and which the previous.`,
    );
  }
  await storeHandover(engine, (made ?? offered).text);
  await folder.keepHandover(made ?? offered);
}
