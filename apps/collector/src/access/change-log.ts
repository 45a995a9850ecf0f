import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { EVERY_WORKSPACE } from "@tooltrail/record/api";
import type { BaseLogger } from "pino";
import { Problem } from "../api/problem.ts";
import { Pushback, type RowSink } from "../ingest/contract.ts";
import { actRows, newActId } from "../ledger/acts.ts";
import { CHANGE_PREFIX } from "../store/access/changes.ts";
import type { ChangeTopic } from "./change-topic.ts";
import { type Change, formatChange, grantsAccess, parseChange } from "./changes.ts";
import type { Directory } from "./directory.ts";

/** A process trusts what it knows for this long after asking, and a change waits as long before it is done. */
const LEASE_MS = 1000;
/** Outlasts joining a group, for which brokers wait three seconds by default. */
const CATCH_UP_TIMEOUT_MS = 5000;

interface ChangeLogParts {
  directory: Directory;
  accessKey: string | undefined;
  sink: RowSink | undefined;
  /** Without Kafka, no other process makes changes. */
  topic: ChangeTopic | undefined;
  /** The changes in the ledger, where this process can read it. */
  readStored: (() => Promise<string[]>) | undefined;
  logger: Pick<BaseLogger, "warn">;
}

/** Keeps the directory current. Each change is a ledger record, and with Kafka also a message to all processes. */
export class ChangeLog {
  readonly #parts: ChangeLogParts;
  readonly #seen = new Set<string>();
  readonly #unpublished = new Set<string>();
  #askedAtMs = Number.NEGATIVE_INFINITY;
  #asking: Promise<void> | undefined;
  #warned = false;

  constructor(parts: ChangeLogParts) {
    this.#parts = parts;
  }

  async load(): Promise<void> {
    for (const text of (await this.#parts.readStored?.()) ?? []) {
      // The ledger is ahead of the topic after a restore, a move to Kafka or a crash between the two.
      if (this.#take(text) && this.#parts.topic) this.#unpublished.add(text);
    }
    this.current().catch(() => {});
  }

  /** Resolves once the directory holds every change that is done, anywhere. Rejects with `Pushback`. */
  async current(): Promise<void> {
    const { topic } = this.#parts;
    if (!topic) return;
    const neededMs = performance.now() - LEASE_MS;
    const ask = (): Promise<void> =>
      (this.#asking ??= this.#ask(topic).finally(() => {
        this.#asking = undefined;
      }));
    // Renewed early, so that steady traffic never waits.
    if (this.#askedAtMs < neededMs + LEASE_MS / 2) ask().catch(() => {});
    while (this.#askedAtMs < neededMs) await ask();
  }

  /** Resolves once the change is durable, and holds in every process. */
  async commit(change: Change): Promise<void> {
    const { accessKey, sink, topic } = this.#parts;
    if (!accessKey && grantsAccess(change))
      throw new Problem(409, "This needs an access key. Give the api and ingest roles TOOLTRAIL_ACCESS_KEY.");
    if (!sink) throw new Error("Only a process that can write records makes changes.");
    const text = formatChange(change, accessKey);
    const concernsAll = change.workspace === EVERY_WORKSPACE && change.type !== "administrator_seen";
    await sink.accept(
      actRows({
        workspace: concernsAll ? "" : change.workspace,
        name: CHANGE_PREFIX + change.type,
        id: newActId(),
        message: `${change.byName}: ${change.type.replaceAll("_", " ")}`,
        details: JSON.parse(text),
      }),
    );
    if (topic) {
      await topic.publish(text).catch(() => {
        this.#unpublished.add(text);
        throw new Pushback(503, 2, "Kafka could not take the change, so it may not hold yet.");
      });
      await sleep(LEASE_MS);
    }
    this.#take(text);
  }

  async #ask(topic: ChangeTopic): Promise<void> {
    const { readStored } = this.#parts;
    let askedAtMs = performance.now();
    const signal = AbortSignal.timeout(CATCH_UP_TIMEOUT_MS);
    const receive = (text: string): void => {
      this.#unpublished.delete(text);
      this.#take(text);
    };
    try {
      await Promise.race([topic.catchUp(receive, signal), once(signal, "abort")]);
      signal.throwIfAborted();
      for (const text of this.#unpublished) {
        await topic.publish(text);
        this.#unpublished.delete(text);
      }
    } catch {
      // People need the trail most when Kafka is down, and then nobody can make a change.
      askedAtMs = performance.now();
      const stored = await readStored?.().catch(() => undefined);
      if (!stored) throw new Pushback(503, 2, "Kafka cannot say which keys are revoked.");
      for (const text of stored) this.#take(text);
    }
    this.#askedAtMs = askedAtMs;
  }

  /** Whether it is new and counts. */
  #take(text: string): boolean {
    if (this.#seen.has(text)) return false;
    this.#seen.add(text);
    const { directory, accessKey, logger } = this.#parts;
    const change = parseChange(text, accessKey);
    if (change) directory.apply(change);
    else if (!this.#warned) {
      this.#warned = true;
      logger.warn(
        "Some keys, tokens, workspaces or group roles were made under another access key, and are ignored.",
      );
    }
    return change !== undefined;
  }
}
