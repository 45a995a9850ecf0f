import { setTimeout as sleep } from "node:timers/promises";
import type { BaseLogger } from "pino";
import type { Metrics } from "../metrics/index.ts";
import type { Appender } from "../writer/appender.ts";
import type { Stream } from "./connect.ts";
import { bury } from "./dead-letters.ts";
import { type Gap, gapRow } from "./gap.ts";
import type { Bounds, Claim } from "./log.ts";
import { CUT_MARK } from "./message.ts";
import { type Bookmark, type Pace, Reading } from "./reading.ts";

const MAX_RETRY_MS = 5000;

export interface WriterContext extends Stream {
  pace: Pace & { firstRetryMs: number };
  metrics: Pick<Metrics, "deadLettered" | "offsetsExpired" | "lag">;
  logger: Pick<BaseLogger, "warn" | "error">;
}

/**
 * Stores one partition as one shard. It may go on for a while after losing the partition: it then
 * offers the very batches that its successor does, and the store takes each once.
 */
export class ShardWriter {
  /** Why the last attempt failed, until one succeeds. */
  failure: string | undefined;
  readonly #context: WriterContext;
  readonly #claim: Claim;
  readonly #appender: Appender;
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;
  #reading: Reading | undefined;
  /** All before it is stored, when the shard ends at `head`. */
  #done: (Bookmark & { head: number }) | undefined;
  #committedOffset = 0;
  #behindSinceMs: number | undefined;
  #failures = 0;

  /** Starts once `after` resolves, since an appender serves one writer at a time. */
  constructor(context: WriterContext, claim: Claim, appender: Appender, after?: Promise<void>) {
    this.#context = context;
    this.#claim = claim;
    this.#appender = appender;
    this.#running = Promise.resolve(after).then(() => this.#run());
  }

  /** Finishes the batch under way. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#reading?.stop();
    await this.#running;
    await this.#appender.stop(false);
    await this.#commit();
  }

  /** Call it before asking for the partition's bounds, and give them to the function that it returns. */
  watch(): (bounds: Bounds) => Promise<void> {
    const reading = this.#reading;
    const fetchedBefore = reading?.fetchedTo ?? 0;
    return async ({ start, end }) => {
      if (this.#stopping.signal.aborted) return;
      // A partition that has lost all its messages delivers nothing that would show it.
      if (reading && reading === this.#reading && (start > reading.fetchedTo || end < fetchedBefore))
        reading.interrupt();
      const messages = Math.max(0, end - Math.max(start, this.#done?.logOffset ?? this.#committedOffset));
      this.#behindSinceMs =
        messages > 0 ? (this.#behindSinceMs ?? reading?.oldestTimestampMs ?? Date.now()) : undefined;
      const seconds = Math.max(0, Date.now() - (this.#behindSinceMs ?? Date.now())) / 1000;
      this.#context.metrics.lag(this.#claim.partition, { messages, seconds });
      await this.#commit();
      // Without new messages, no insert would show that the database has lost rows.
      if (reading && (await this.#appender.hasLostRows())) reading.stop();
    };
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    let isReplaced = false;
    while (!signal.aborted) {
      try {
        const { from, bounds } = await this.#findPlace(isReplaced);
        isReplaced = false;
        if (from && !signal.aborted) isReplaced = await this.#follow(from, bounds);
      } catch (error) {
        if (signal.aborted) return;
        this.failure = String(error);
        this.#context.logger.error(
          { shard: this.#claim.partition, cause: this.failure },
          "A shard cannot be written. Its records wait in Kafka.",
        );
        const waitMs = Math.min(MAX_RETRY_MS, this.#context.pace.firstRetryMs * 2 ** this.#failures++);
        await sleep(waitMs, undefined, { signal }).catch(() => {});
      }
    }
  }

  /** The rows say where to go on. Where the log does not continue from there, that is recorded first. */
  async #findPlace(isReplaced: boolean): Promise<{ from?: Bookmark; bounds: Bounds }> {
    const { log, topics } = this.#context;
    const { partition } = this.#claim;
    const committed = (await log.committed(topics.records, topics.records)).get(partition);
    this.#committedOffset = committed?.offset ?? 0;
    const { head, ...stored } = await this.#appender.sync();

    // A batch of nothing but repeats leaves no row, so only a note can say that it was read.
    const [notedHead, sealedAt = 0] = (committed?.note || "none").split(" ").map(Number);
    const notes = [this.#done, { head: notedHead, logOffset: this.#committedOffset, sealedAt }];
    let from: Bookmark = stored;
    for (const note of notes) if (note?.head === head && note.logOffset > from.logOffset) from = note;

    const bounds = (await log.bounds(topics.records))[partition];
    if (!bounds) throw new Error(`Kafka has no partition ${partition}`);
    // A rival may have recorded the replacement since it was noticed.
    if ((isReplaced && head === this.#done?.head) || from.logOffset > bounds.end)
      await this.#recordGap("log_replaced", from, bounds);
    else if (from.logOffset < bounds.start) await this.#recordGap("offsets_expired", from, bounds);
    else return { from, bounds };
    return { bounds };
  }

  async #recordGap(reason: Gap["reason"], from: Bookmark, { start }: Bounds): Promise<void> {
    const { topics, metrics, logger } = this.#context;
    const { partition } = this.#claim;
    const gap = { reason, topic: topics.records, partition, fromOffset: from.logOffset, toOffset: start };
    const sealedAt = Date.now() * 1000;
    const row = gapRow(gap, sealedAt);
    if (!(await this.#appender.append({ rows: [row], sealedAt, logOffset: start }))) return;
    if (reason === "offsets_expired") metrics.offsetsExpired(partition, start - from.logOffset);
    logger.error({ shard: partition }, row.message);
  }

  /** Stores batches until the reading breaks or is overtaken. True if the log is not the bookmark's. */
  async #follow(from: Bookmark, bounds: Bounds): Promise<boolean> {
    const { log, topics, pace, metrics, logger } = this.#context;
    const { partition } = this.#claim;
    const sendCut = (): Promise<number> => log.send(topics.records, partition, { value: CUT_MARK });
    const reading = new Reading(this.#claim, from, bounds, pace, sendCut);
    this.#reading = reading;
    this.#done = { ...from, head: this.#appender.head };
    if (from.logOffset === bounds.end) this.#recovered();
    try {
      for (let batch = await reading.next(); batch; batch = await reading.next()) {
        this.#behindSinceMs = batch.firstTimestampMs;
        for (const letter of batch.deadLetters) await bury(this.#context, partition, letter);
        if (!(await this.#appender.append(batch))) break;
        for (const { offset, reason } of batch.deadLetters) {
          metrics.deadLettered(reason);
          logger.warn({ shard: partition, offset, reason }, `A message went to ${topics.deadLetters}.`);
        }
        this.#done = { logOffset: batch.logOffset, sealedAt: batch.sealedAt, head: this.#appender.head };
        this.#behindSinceMs = undefined;
        this.#recovered();
      }
      return reading.broken === "replaced";
    } finally {
      this.#reading = undefined;
      reading.stop();
    }
  }

  #recovered(): void {
    this.failure = undefined;
    this.#failures = 0;
  }

  /** For Kafka's own tools, and as the note that `#findPlace` reads. Nothing is lost if it fails. */
  async #commit(): Promise<void> {
    const done = this.#done;
    if (!done || done.logOffset === this.#committedOffset) return;
    await this.#claim.commit({ offset: done.logOffset, note: `${done.head} ${done.sealedAt}` }).then(
      () => (this.#committedOffset = done.logOffset),
      () => {},
    );
  }
}
