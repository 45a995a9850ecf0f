import { setTimeout as sleep } from "node:timers/promises";
import { type Keyring, VerifierKey } from "@tooltrail/ledger";
import type { DiskUse, Erasure, LedgerState, Verdict } from "@tooltrail/record/api";
import type { BaseLogger } from "pino";
import { Problem } from "../api/problem.ts";
import type { RowSink } from "../ingest/contract.ts";
import type { StoreOptions } from "../options.ts";
import type { Engine } from "../store/engine.ts";
import { readDiskUse } from "../store/ledger/disk.ts";
import { readClaimedKey } from "../store/ledger/notes.ts";
import { Acts } from "./acts.ts";
import { Erasures } from "./erasures.ts";
import { Holds } from "./holds.ts";
import { type Outside, outsideOf } from "./outside.ts";
import { LedgerError, Proofs } from "./proofs.ts";
import { Remover } from "./remover.ts";
import { RetentionPeriods } from "./retention.ts";
import { KEY_IS_A_SETTING, type Signing } from "./signing.ts";
import { readState } from "./state.ts";
import { loadKeyring } from "./trust.ts";
import { type VerificationRequest, Verifications } from "./verification.ts";
import { verifyLedger } from "./verify.ts";

const UPKEEP_INTERVAL_MS = 10 * 60_000;
/** A request waits this long for its removal, which then goes on without it. */
const PATIENCE_MS = 20_000;

export interface AuditContext {
  engine: Engine;
  options: StoreOptions;
  sink: RowSink | undefined;
  /** Where this process is also a writer. */
  signing: Signing | undefined;
  logger: Pick<BaseLogger, "error">;
}

/** All that the API does with the ledger. It also drops what has expired, and finishes interrupted removals. */
export class Audit {
  readonly proofs: Proofs;
  readonly holds: Holds;
  readonly erasures: Erasures;
  readonly retention: RetentionPeriods;
  readonly verifications = new Verifications((request) => this.#verify(request));
  readonly #context: AuditContext;
  readonly #outside: Outside;
  readonly #remover: Remover;
  readonly #closing = new AbortController();
  readonly #timer: NodeJS.Timeout;
  #changes: Promise<unknown> = Promise.resolve();
  #lastUpkeepMs = 0;
  #upkeep: Promise<void> = Promise.resolve();

  constructor(context: AuditContext) {
    const { engine, options, sink, signing } = context;
    this.#context = context;
    this.#outside = outsideOf(options);
    this.proofs = new Proofs({
      engine,
      signal: this.#closing.signal,
      keyring: () => this.#keyring(),
      hurry: async () => signing?.sign(true),
      problemOf: (shard) => signing?.problemOf(shard),
    });
    const acts = new Acts(engine, sink, this.proofs, this.#closing.signal);
    this.holds = new Holds(acts);
    this.#remover = new Remover(engine, acts, this.holds, this.#closing.signal);
    this.erasures = new Erasures(engine, acts, this.holds, this.#remover);
    this.retention = new RetentionPeriods(engine, acts, this.holds);
    this.#timer = setInterval(() => this.keepUp(), UPKEEP_INTERVAL_MS).unref();
    this.keepUp();
  }

  state(): Promise<LedgerState> {
    return readState(this.#context.engine, this.proofs, this.#context.signing);
  }

  diskUse(): Promise<DiskUse> {
    return readDiskUse(this.#context.engine, Date.now());
  }

  async rotateKey(): Promise<LedgerState> {
    const { signing, sink } = this.#context;
    if (!signing || !sink) throw new Problem(409, KEY_IS_A_SETTING);
    await this.change(() => signing.rotate(sink));
    return this.state();
  }

  /** Changes take turns, so that each is checked against those before it. */
  change<Result>(task: () => Promise<Result>): Promise<Result> {
    const done = this.#changes.then(task);
    this.#changes = done.catch(() => {});
    return done;
  }

  /** Resolves when the removals now due are done, or after a while. It never rejects. */
  async keepUp(): Promise<void> {
    const { signal } = this.#closing;
    const logged = (task: () => Promise<void>): Promise<void> =>
      task().catch((error: unknown) => {
        if (!signal.aborted)
          this.#context.logger.error(
            { cause: String(error) },
            "A removal is not finished. It is tried again.",
          );
      });
    this.#lastUpkeepMs = performance.now();
    this.#upkeep = this.#upkeep.then(async () => {
      if (signal.aborted) return;
      await logged(() => this.retention.orderExpiries(Date.now() * 1000, signal));
      await logged(() => this.#remover.carryOutOrders());
    });
    await Promise.race([this.#upkeep, sleep(PATIENCE_MS, undefined, { ref: false })]);
  }

  /** Another process may have done an erasure, which this one learns only by looking. */
  async listErasures(workspace: string): Promise<Erasure[]> {
    const erasures = await this.erasures.list(workspace);
    const isStale = performance.now() - this.#lastUpkeepMs > PATIENCE_MS;
    if (isStale && erasures.some(({ state }) => state === "erasing")) this.keepUp();
    return erasures;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.#closing.abort();
    await Promise.all([this.#upkeep, this.#changes, this.verifications.ended()]);
  }

  async #verify(given: VerificationRequest): Promise<Verdict> {
    const key = given.key ?? (await this.#trustedKey());
    if (!key) throw new LedgerError("Nothing has been signed yet. Start a writer first.");
    const awaitSigning = (ends: ReadonlyMap<number, number>): Promise<unknown> =>
      Promise.allSettled(Array.from(ends, ([shard, end]) => this.proofs.checkpointCovering(shard, end)));
    const { engine } = this.#context;
    return verifyLedger({
      ...given,
      key,
      engine,
      folder: this.#outside.folder,
      awaitSigning,
      signal: this.#closing.signal,
    });
  }

  /** A process that was given no key trusts the first that it sees, and from then on only that one's line. */
  async #trustedKey(): Promise<VerifierKey | undefined> {
    const trusted = await this.#outside.keys.trusted();
    const claimed = trusted ? undefined : await readClaimedKey(this.#context.engine);
    if (claimed === undefined) return trusted;
    await this.#outside.keys.pin(VerifierKey.parse(claimed));
    return this.#outside.keys.trusted();
  }

  async #keyring(): Promise<Keyring | undefined> {
    const key = await this.#trustedKey();
    return key && loadKeyring(key, this.#context.engine, this.#outside.folder);
  }
}
