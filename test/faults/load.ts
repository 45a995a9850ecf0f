import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { formatIngestKey, type Row } from "@tooltrail/record";
import { hex, producer, row, toOtlp } from "../../apps/collector/test/support/rows.ts";
import type { Random } from "../../bench/support/random.ts";
import type { Service } from "./service.ts";

export const WORKSPACE = "test";
export const SERVICE = "campaign";
export const secrets = {
  adminToken: hex(24),
  metricsToken: hex(24),
  ingestKey: formatIngestKey(WORKSPACE, hex(24)),
  maskKey: hex(24),
};

const TOOLS = ["refund", "search", "deploy", "read_file", "notify"];
const CALLS_AT_A_TIME = 20;
const MEAN_INTERVAL_MS = 400;
/** A sender that is this far behind makes no more, which bounds the load. */
const MAX_BACKLOG = 600;
const REQUEST_TIMEOUT_MS = 10_000;
/** `Retry-After` is obeyed only up to this, to keep the rounds short. */
const MAX_RETRY_MS = 1000;
const RETRIED_STATUSES = [429, 502, 503, 504];
/** One request in this many is sent again later although it was acknowledged, as after a sender's crash. */
const REPEAT_ONE_IN = 15;

/** A record that was made. Its span id is unique. */
export interface Made {
  id: string;
  atMs: number;
  /** Set on one view of each call. */
  tool: string | undefined;
  isAcknowledged: boolean;
}

/** Senders that never stop and never give up, and the list of all that they made. */
export class Load {
  /** Oldest first. */
  readonly made: Made[] = [];
  readonly byId = new Map<string, Made>();
  readonly counts = { requests: 0, refused: 0, unanswered: 0, repeated: 0 };
  /** Answers after which a real sender would have dropped its records. */
  readonly problems: string[] = [];
  readonly #targets: Service[];
  readonly #random: Random;
  readonly #requests = new EventEmitter();
  readonly #senders: Promise<void>[];
  #isMaking = true;
  #isAbandoned = false;

  constructor(targets: Service[], random: Random) {
    this.#targets = targets;
    this.#random = random;
    this.#senders = [
      this.#keepSending(this.#numberedCalls(), true),
      this.#keepSending(this.#numberedCalls(), true),
      this.#keepSending(() => this.#foreignSpans(), false),
      this.#keepSending(() => this.#foreignSpans(), false),
    ];
  }

  /** Resolves as the next request to this process leaves. */
  async requestTo({ name }: Service): Promise<void> {
    await once(this.#requests, name);
  }

  /** Makes no more records. Those already made are still sent. */
  stopMaking(): void {
    this.#isMaking = false;
  }

  async abandon(): Promise<void> {
    this.#isAbandoned = true;
    await Promise.all(this.#senders);
  }

  /** Calls that two of Tooltrail's producers see, one from each side. */
  #numberedCalls(): () => Row[] {
    const [client, server] = [producer({ service: SERVICE }), producer({ service: SERVICE })];
    return () => {
      const sent = client.sent({ tool: this.#random.pick(TOOLS), startedAt: midMillisecond() });
      return [this.#note(sent, sent.tool), this.#note(server.received(sent))];
    };
  }

  /** Another SDK's MCP span and its child, which carry no number. */
  #foreignSpans(): Row[] {
    const shared = { service: SERVICE, traceId: hex(16), startedAt: midMillisecond(), durationUs: 900 };
    const tool = this.#random.pick(TOOLS);
    const call = row({ ...shared, spanId: hex(8), spanKind: "server", method: "tools/call", tool });
    const child = row({ ...shared, spanId: hex(8), parentSpanId: call.spanId, name: "SELECT" });
    return [this.#note(call, tool), this.#note(child)];
  }

  #note(record: Row, tool?: string): Row {
    const made = {
      id: record.spanId,
      atMs: Math.floor(record.startedAt / 1000),
      tool,
      isAcknowledged: false,
    };
    this.made.push(made);
    this.byId.set(made.id, made);
    return record;
  }

  /** A journal's retry also carries what was written meanwhile, and an SDK's is the same request again. */
  async #keepSending(make: () => Row[], isJournal: boolean): Promise<void> {
    const random = this.#random;
    let backlog: Row[] = [];
    let toRepeat: Row[] = [];
    while (!this.#isAbandoned) {
      if (this.#isMaking && backlog.length < (isJournal ? MAX_BACKLOG : 1))
        for (let call = 0; call < CALLS_AT_A_TIME; call++) backlog.push(...make());
      const retryMs = backlog.length > 0 ? await this.#send(backlog) : undefined;
      if (retryMs === undefined) {
        for (const { spanId } of backlog) (this.byId.get(spanId) as Made).isAcknowledged = true;
        if (this.#isMaking && random.int(1, REPEAT_ONE_IN) === 1) {
          if (toRepeat.length > 0 && (await this.#send(toRepeat)) === undefined) this.counts.repeated++;
          toRepeat = backlog;
        }
        backlog = [];
      }
      await sleep(retryMs ?? random.int(0, 2 * MEAN_INTERVAL_MS));
    }
  }

  /** How long to wait before trying again, or undefined once it is acknowledged. */
  async #send(rows: Row[]): Promise<number | undefined> {
    const backoffMs = this.#random.int(100, 400);
    const running = this.#targets.filter(({ urls }) => urls.length > 0);
    if (running.length === 0) return backoffMs;
    const target = this.#random.pick(running);
    const [[path, body] = []] = toOtlp(rows);
    this.counts.requests++;
    try {
      const answer = fetch(target.url + path, {
        method: "POST",
        headers: { authorization: `Bearer ${secrets.ingestKey}`, "content-type": "application/json" },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      });
      this.#requests.emit(target.name);
      const response = await answer;
      const text = await response.text();
      if (response.ok && !text.includes("rejected")) return undefined;
      this.counts.refused++;
      if (!RETRIED_STATUSES.includes(response.status))
        this.problems.push(`${target.name} answered ${response.status}, which no sender retries: ${text}`);
      return Math.min(MAX_RETRY_MS, Number(response.headers.get("retry-after")) * 1000 || backoffMs);
    } catch {
      this.counts.unanswered++;
      return backoffMs;
    }
  }
}

/** No record then lies on the edge of a time filter, which is in milliseconds. */
const midMillisecond = (): number => Date.now() * 1000 + 500;
