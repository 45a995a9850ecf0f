import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { EVENT, type Row } from "@tooltrail/record";
import { CONTENT_TYPES, type Signal } from "@tooltrail/record/otlp";
import { rowBytes } from "@tooltrail/record/rows";
import { StartupError } from "../../startup-error.ts";
import type { ForwardOptions, IngestLogger } from "../contract.ts";
import { encodeRows, signalOf } from "./encode.ts";

const DEFAULT_MAX_QUEUED_BYTES = 32 * 1024 * 1024;
/** Under the 4 MiB that many backends take. */
const MAX_BATCH_BYTES = 2 * 1024 * 1024;
const REQUEST_TIMEOUT_MS = 10_000;
const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 30_000;
const CLOSE_GRACE_MS = 2000;
const WARNING_INTERVAL_MS = 60_000;
const RETRYABLE_STATUSES = [429, 502, 503, 504];

/** Sends a copy of stored rows to another OTLP endpoint. Whatever that endpoint does, ingest never waits for it. */
export class Forwarder {
  private readonly options: ForwardOptions;
  private readonly logger: IngestLogger;
  private readonly url: URL;
  private readonly headers: Headers;
  private readonly queues: Record<Signal, Row[]> = { traces: [], logs: [] };
  private readonly draining = new Map<Signal, Promise<void>>();
  private readonly stop = new AbortController();
  private readonly quietUntilMs = new Map<string, number>();
  private queuedBytes = 0;

  constructor(options: ForwardOptions, logger: IngestLogger) {
    const url = URL.canParse(options.url) ? new URL(options.url) : undefined;
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
      throw new StartupError(
        "The forwarding URL must start with http:// or https://. Give credentials as headers.",
      );
    }
    this.options = options;
    this.logger = logger;
    this.url = url;
    this.headers = new Headers(options.headers);
    this.headers.set("content-type", CONTENT_TYPES.protobuf);
    this.headers.set("content-encoding", "gzip");
  }

  offer(rows: Row[]): void {
    const maxBytes = this.options.maxQueuedBytes ?? DEFAULT_MAX_QUEUED_BYTES;
    let dropped = 0;
    for (const row of rows) {
      // A running call comes again, under the same span id, when it ends.
      if (row.outcome === "running" || row.name === EVENT.heartbeat) continue;
      const bytes = rowBytes(row);
      if (this.queuedBytes + bytes > maxBytes) {
        dropped++;
        continue;
      }
      const signal = signalOf(row);
      this.queuedBytes += bytes;
      this.queues[signal].push(row);
      if (!this.draining.has(signal)) this.draining.set(signal, this.drain(signal));
    }
    if (dropped > 0) this.drop(dropped, "its queue is full");
  }

  async close(): Promise<void> {
    const impatience = setTimeout(() => this.stop.abort(), CLOSE_GRACE_MS);
    await Promise.all(this.draining.values());
    clearTimeout(impatience);
  }

  private async drain(signal: Signal): Promise<void> {
    const queue = this.queues[signal];
    // Lets the sender have its answer first.
    await sleep(0);
    while (queue.length > 0) {
      let bytes = 0;
      const overflow = queue.findIndex((row, index) => {
        if (index > 0 && bytes + rowBytes(row) > MAX_BATCH_BYTES) return true;
        bytes += rowBytes(row);
        return false;
      });
      const batch = queue.splice(0, overflow < 0 ? queue.length : overflow);
      try {
        this.stop.signal.throwIfAborted();
        await this.send(signal, await promisify(gzip)(encodeRows(batch), { level: 1 }));
      } catch (error) {
        this.drop(batch.length, this.stop.signal.aborted ? "the collector is stopping" : String(error));
      }
      this.queuedBytes -= bytes;
    }
    this.draining.delete(signal);
  }

  /** Retries for as long as a retry may help. Meanwhile the queue's bound decides what is dropped. */
  private async send(signal: Signal, body: Buffer): Promise<void> {
    const url = new URL(this.url);
    url.pathname = url.pathname.replace(/(\/v1\/(traces|logs))?\/?$/, `/v1/${signal}`);
    for (let delayMs = FIRST_RETRY_MS; ; delayMs *= 2) {
      const response = await this.post(url, body);
      if (response?.ok) return;
      if (response && !RETRYABLE_STATUSES.includes(response.status)) {
        throw new Error(`the endpoint answered ${response.status}`);
      }
      const askedMs = Number(response?.headers.get("retry-after")) * 1000;
      const waitMs = Math.min(askedMs > 0 ? askedMs : delayMs * (0.5 + Math.random()), MAX_RETRY_MS);
      await sleep(waitMs, undefined, { signal: this.stop.signal });
    }
  }

  /** Undefined where there was no answer. */
  private async post(url: URL, body: Buffer): Promise<Response | undefined> {
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    const timeout = setTimeout(abort, REQUEST_TIMEOUT_MS);
    this.stop.signal.addEventListener("abort", abort);
    try {
      // A redirect would take the records, and the credentials, to a host that nobody named.
      const response = await fetch(url, {
        method: "POST",
        headers: this.headers,
        body,
        redirect: "manual",
        signal: attempt.signal,
      });
      await response.body?.pipeTo(new WritableStream()).catch(() => undefined);
      return response;
    } catch (error) {
      this.warn({ err: error }, "The forwarding endpoint does not answer; retrying");
      return undefined;
    } finally {
      clearTimeout(timeout);
      this.stop.signal.removeEventListener("abort", abort);
    }
  }

  private drop(count: number, cause: string): void {
    this.options.onDropped?.(count);
    this.warn({ count, cause }, "Stored records were not forwarded");
  }

  private warn(details: object, message: string): void {
    if (performance.now() < (this.quietUntilMs.get(message) ?? 0)) return;
    this.quietUntilMs.set(message, performance.now() + WARNING_INTERVAL_MS);
    this.logger.warn(details, message);
  }
}
