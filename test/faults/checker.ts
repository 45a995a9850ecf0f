import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { facetsSchema, verificationSchema } from "@tooltrail/record/api";
import { poll } from "../support/poll.ts";
import { type Load, type Made, SERVICE } from "./load.ts";
import { askApi, PATIENCE_MS, query, type Rig } from "./rig.ts";

const READ_INTERVAL_MS = 250;
/** Keeps a facet exact: the API estimates from 50,000 views. */
const RECORDS_TO_A_FACET = 40_000;
const FINGERPRINT = `cityHash64("index", salt, sealedAt, producer, seq, spanId) % 1000003`;

export interface Finding {
  kind: "lost" | "twice" | "unsent" | "index" | "rewritten" | "projection" | "facet" | "ledger";
  detail: string;
}

/** Compares what was sent with what is stored. It reads each row once, and then only its fingerprint. */
export class Checker {
  readonly #rig: Rig;
  readonly #load: Load;
  readonly #stored = new Set<string>();
  readonly #shards = new Map<number, { head: number; rows: number; fingerprint: number }>();
  #findings: Finding[] = [];
  /** So many of the records that were made have been found, and so many counted in facets. */
  #found = 0;
  #counted = 0;

  constructor(rig: Rig, load: Load) {
    this.#rig = rig;
    this.#load = load;
  }

  get storedCount(): number {
    return this.#stored.size;
  }

  /** Waits until all that was made by now is acknowledged and stored, and gives that moment. */
  async caughtUp(): Promise<number> {
    const nowMs = Date.now();
    await sleep(2);
    const deadline = performance.now() + PATIENCE_MS;
    const due = this.#load.made.slice(this.#found).filter(({ atMs }) => atMs <= nowMs);
    await poll(
      "the senders' records to be taken",
      () => due.every((made) => made.isAcknowledged),
      PATIENCE_MS,
    );
    while ((await this.#missingOf(due)).length > 0 && !this.#rig.storesAtOnce && performance.now() < deadline)
      await sleep(READ_INTERVAL_MS);
    this.#noteLost(due.filter(({ id }) => !this.#stored.has(id)));
    this.#found += due.length;
    return nowMs + 1;
  }

  /** The findings since the last time, under load. `untilMs` is what `caughtUp` gave. */
  async check(untilMs: number): Promise<Finding[]> {
    await this.#checkEarlierRows();
    await this.#checkProjections("producer != ''");
    await this.#checkFacets(untilMs);
    return this.#findings.splice(0);
  }

  /** Everything from the first row on, and the ledger. The load must have ended, and be stored. */
  static async checkAll(
    rig: Rig,
    load: Load,
  ): Promise<{ findings: Finding[]; stored: number; signed: number }> {
    const checker = new Checker(rig, load);
    checker.#noteLost(await checker.#missingOf(load.made));
    await checker.#checkProjections(`producer != '' OR workspace = 'test'`);
    await checker.#checkFacets(Date.now());
    const signed = await checker.#checkLedger();
    return { findings: checker.#findings, stored: checker.storedCount, signed };
  }

  #note(kind: Finding["kind"], detail: string): void {
    this.#findings.push({ kind, detail });
  }

  #noteLost(lost: Made[]): void {
    if (lost[0])
      this.#note("lost", `${lost.length} acknowledged records are not stored, such as ${lost[0].id}`);
  }

  #isRead(): string {
    const ranges = [...this.#shards].map(([shard, { head }]) => `shard = ${shard} AND "index" < ${head}`);
    return ranges.join(" OR ") || "0";
  }

  async #missingOf(due: Made[]): Promise<Made[]> {
    const rows = await query<[number, number, string, string, string, number]>(
      this.#rig,
      `SELECT shard, "index", service, name, lower(hex(spanId)), ${FINGERPRINT} FROM records
       WHERE NOT (${this.#isRead()}) ORDER BY shard, "index"`,
    );
    for (const [shard, index, service, name, id, fingerprint] of rows) {
      const read = this.#shards.get(shard) ?? { head: 0, rows: 0, fingerprint: 0 };
      if (index !== read.head) this.#note("index", `shard ${shard} has ${index} where ${read.head} is due`);
      this.#shards.set(shard, {
        head: index + 1,
        rows: read.rows + 1,
        fingerprint: read.fingerprint + fingerprint,
      });
      if (name === "tooltrail.gap") this.#note("lost", `shard ${shard} records a gap at ${index}`);
      // The collector also records events of its own.
      if (service !== SERVICE) continue;
      if (this.#stored.has(id)) this.#note("twice", `${id} is stored again at ${index} of shard ${shard}`);
      if (!this.#load.byId.has(id)) this.#note("unsent", `${id} was never sent`);
      this.#stored.add(id);
    }
    return due.filter(({ id }) => !this.#stored.has(id));
  }

  async #checkEarlierRows(): Promise<void> {
    const now = await query(
      this.#rig,
      `SELECT shard, count(), sum(${FINGERPRINT}) FROM records WHERE ${this.#isRead()} GROUP BY shard ORDER BY shard`,
    );
    const before = [...this.#shards]
      .sort(([a], [b]) => a - b)
      .map(([shard, { rows, fingerprint }]) => [shard, rows, fingerprint]);
    if (!isDeepStrictEqual(now, before))
      this.#note(
        "rewritten",
        `shards, rows and sums were ${JSON.stringify(before)}, and are ${JSON.stringify(now)}`,
      );
  }

  /** Rows go on arriving, so they are counted only as far as the projection had come. */
  async #checkProjections(ofProducers: string): Promise<void> {
    const rollups = [
      { key: "producer", end: "seq", cells: "min(seq), count()", where: ofProducers },
      {
        key: "shard",
        end: `"index"`,
        cells: `hex(argMax((salt, logOffset, sealedAt), "index").1)`,
        where: "1",
      },
    ];
    for (const { key, end, cells, where } of rollups) {
      const select = (condition: string, setting: string) =>
        query<[string | number, number]>(
          this.#rig,
          `SELECT ${key}, max(${end}), ${cells} FROM records WHERE ${condition}
           GROUP BY ${key} ORDER BY ${key} SETTINGS ${setting}`,
        );
      const projected = await select(where, "force_optimize_projection = 1");
      const reached = projected.map(([value, last]) => `${key} = '${value}' AND ${end} <= ${last}`);
      const counted = await select(
        `(${where}) AND (${reached.join(" OR ") || "1"})`,
        "optimize_use_projections = 0",
      );
      if (!isDeepStrictEqual(projected, counted))
        this.#note(
          "projection",
          `it has ${JSON.stringify(projected)}, and the rows ${JSON.stringify(counted)}`,
        );
    }
  }

  async #checkFacets(untilMs: number): Promise<void> {
    const { made } = this.#load;
    for (let first = made[this.#counted]; first && first.atMs < untilMs; first = made[this.#counted]) {
      const toMs = Math.min(untilMs, made[this.#counted + RECORDS_TO_A_FACET]?.atMs ?? untilMs);
      const sent: Record<string, number> = {};
      for (let next = made[this.#counted]; next && next.atMs < toMs; next = made[++this.#counted])
        if (next.tool) sent[next.tool] = (sent[next.tool] ?? 0) + 1;
      const range = `from=${new Date(first.atMs).toISOString()}&to=${new Date(toMs).toISOString()}`;
      const { facets } = facetsSchema.parse(await askApi(this.#rig, `facets?fields=tool&${range}`));
      const shown = Object.fromEntries((facets.tool ?? []).map(({ value, count }) => [value, count]));
      if (!isDeepStrictEqual(shown, sent))
        this.#note("facet", `${range} shows ${JSON.stringify(shown)} for ${JSON.stringify(sent)}`);
    }
  }

  /** Gives the number of signed records that were hashed anew. */
  async #checkLedger(): Promise<number> {
    const { id } = verificationSchema.parse(await askApi(this.#rig, "audit/verification", {}));
    const { verdict, error } = await poll(
      "the ledger's verification",
      async () => {
        const progress = verificationSchema.parse(await askApi(this.#rig, `audit/verification?id=${id}`));
        return progress.state !== "running" && progress;
      },
      4 * PATIENCE_MS,
    );
    if (!verdict) throw new Error(`The ledger could not be verified: ${error}`);
    const signed = verdict.shards.reduce((sum, { records }) => sum + records, 0);
    if (!verdict.intact) this.#note("ledger", JSON.stringify(verdict.findings.slice(0, 5)));
    else if (signed < this.storedCount)
      this.#note("ledger", `only ${signed} of ${this.storedCount} are signed`);
    return signed;
  }
}
