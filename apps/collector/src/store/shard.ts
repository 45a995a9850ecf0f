import { COLLECTOR_KEY_ID, normalized, type Range } from "@tooltrail/ledger";
import type { Row } from "@tooltrail/record";
import { CONTENT_FIELDS, ENCODED_FIELDS, encodeRows } from "@tooltrail/record/rows";
import { setAsideBrokenParts } from "./broken-parts.ts";
import { column, EVERY_FIELD, encodedType, fieldValue, TABLE, timeIn, timeValue } from "./columns.ts";
import { type Engine, EngineError } from "./engine.ts";
import { isAct } from "./ledger/acts.ts";
import { type RemovedNumbers, readErasedMoments, readRemovedNumbers } from "./ledger/removal.ts";
import { headIs, type Position, readPosition } from "./positions.ts";
import { commaList, eachOf, oneOf, type Sql, sql } from "./sql.ts";

/** The rows that one producer numbers in one series. */
export type Series = Pick<Row, "workspace" | "producer" | "recovered">;

export type SeqRange = [first: number, last: number];

/** What rows of equal content must share, and the table's order finds quickly. */
export type Moment = Pick<Row, "workspace" | "kind" | "startedAt" | "spanId">;

const MIN_FREE_BYTES = 256 * 1024 ** 2;
/** Signing in and setting a retention period are the way out of a full disk, and are themselves records. */
const MIN_FREE_BYTES_FOR_ACTS = 16 * 1024 ** 2;

const MAX_FAILED_INSERTS = 3;
/** Each crash of the server can leave one token without its rows. */
const MAX_SWALLOWED_TOKENS = 16;

const TARGET = sql`${TABLE} (${commaList(ENCODED_FIELDS.map(column))}, logOffset)`;
const STRUCTURE = `${ENCODED_FIELDS.map((name) => `"${name}" ${encodedType(name)}`).join(", ")}, logOffset UInt64`;
const CONTENT_DIGEST = sql`lower(hex(SHA256(formatRowNoNewline('RowBinary', ${commaList(CONTENT_FIELDS.map(column))}))))`;

const isOwn = ({ ingestKeyId }: Row): boolean => ingestKeyId === COLLECTOR_KEY_ID;

type Numbered = Series & { ranges: SeqRange[] };

function withRemoved(stored: Numbered[], removed: readonly RemovedNumbers[]): Numbered[] {
  const keyOf = ({ workspace, producer, recovered }: Series): string =>
    `${workspace}/${producer}/${recovered}`;
  const all = new Map(stored.map((series) => [keyOf(series), series]));
  for (const { ranges, ...series } of removed) {
    const kept = (all.get(keyOf(series))?.ranges ?? []).map(([first, last]): Range => [first, last + 1]);
    const joined = normalized([...kept, ...ranges]).map(([start, end]): SeqRange => [start, end - 1]);
    all.set(keyOf(series), { ...series, ranges: joined });
  }
  return [...all.values()];
}

/** Everything that the writer of one shard asks of the database. */
export class ShardStore {
  readonly shard: number;
  readonly #engine: Engine;

  constructor(engine: Engine, shard: number) {
    this.#engine = engine;
    this.shard = shard;
  }

  /** Rests only on parts that can be read, since it is what an acknowledgement rests on. */
  async position(): Promise<Position> {
    for (;;) {
      const reading = readPosition(this.#engine, this.shard);
      // A broken part may be why it fails.
      await Promise.allSettled([reading]);
      if (!(await setAsideBrokenParts(this.#engine))) return reading;
    }
  }

  /**
   * Stores the rows if the shard still ends at `head`, and resolves once it has moved on, whether by
   * these rows or by another's. An insert's own answer is not believed: the stored position decides.
   */
  async append(
    rows: readonly Row[],
    head: number,
    logOffset: number,
    onRow?: (bytes: Uint8Array) => void,
  ): Promise<Position> {
    // The condition stops an insert that is late by any length of time, and the token one that runs beside its rival.
    const insert = {
      target: TARGET,
      structure: STRUCTURE,
      data: encodeRows(rows, logOffset, onRow),
      minFreeBytes: rows.some(isAct) || rows.every(isOwn) ? MIN_FREE_BYTES_FOR_ACTS : MIN_FREE_BYTES,
      condition: headIs(this.shard, head),
    };
    let failures = 0;
    let swallowed = 0;
    for (;;) {
      // Only a success without rows spends a token: a failed insert may yet land, and must meet its own.
      const token = `${this.shard}-${head}-${swallowed}`;
      const failure = await this.#engine.insert({ ...insert, token }).catch((error: EngineError) => error);
      const position = await this.position();
      if (position.head !== head) return position;
      if (failure) {
        if (failure.fault !== "other" || ++failures === MAX_FAILED_INSERTS) throw failure;
      } else if (this.#engine.kind === "replicated" || ++swallowed === MAX_SWALLOWED_TOKENS) {
        // A replicated table commits token and part together, so there a replica is only behind.
        throw new EngineError("other", "The engine accepted a batch and did not store it");
      }
    }
  }

  /** The rows from one index up to another, in order. */
  async rows(from: number, to: number): Promise<Row[]> {
    const found = await this.#engine.read(sql`
      SELECT ${EVERY_FIELD.list} FROM ${TABLE}
      WHERE shard = ${this.shard} AND "index" >= ${from} AND "index" < ${to} ORDER BY "index"`);
    return found.map(EVERY_FIELD.toRow);
  }

  /** The numbers that every series of these producers has ever stored, in ascending ranges. */
  async storedRanges(producers: readonly string[]): Promise<Numbered[]> {
    const summaries = await this.#engine.lookUp<[string, string, boolean, number, number, number]>(sql`
      SELECT workspace, producer, recovered, min(seq), max(seq), count() FROM ${TABLE}
      WHERE producer IN (SELECT ${eachOf(sql`String`, producers)})
      GROUP BY workspace, producer, recovered`);
    const stored = [];
    for (const [workspace, producer, recovered, first, last, count] of summaries) {
      const series = { workspace, producer, recovered };
      const whole = count === last - first + 1;
      stored.push({ ...series, ranges: whole ? [[first, last] as SeqRange] : await this.#rangesOf(series) });
    }
    // After the rows, since a removal notes their numbers before it deletes them.
    return withRemoved(stored, await readRemovedNumbers(this.#engine, "lookUp", producers));
  }

  /** What is left of the erased rows without a number that started at any of these times. */
  erasedMoments(times: readonly number[]): Promise<Row[]> {
    return readErasedMoments(this.#engine, times);
  }

  /** Works in blocks, so that only the blocks with a gap are spelled out. */
  async #rangesOf({ workspace, producer, recovered }: Series): Promise<SeqRange[]> {
    const blocks = await this.#engine.lookUp<[number, number, number[]]>(sql`
      WITH groupBitmapState(seq) AS numbers
      SELECT min(seq), max(seq), if(count() = max(seq) - min(seq) + 1, [], arraySort(bitmapToArray(numbers)))
      FROM ${TABLE}
      WHERE workspace = ${workspace} AND producer = ${producer} AND recovered = ${Number(recovered)}
      GROUP BY intDiv(seq, 8192) ORDER BY 1`);
    return blocks.flatMap(([first, last, numbers]): SeqRange[] =>
      numbers.length === 0 ? [[first, last]] : numbers.map((seq) => [seq, seq]),
    );
  }

  /** Which of these moments have an unnumbered row sealed since the given time. */
  async storedMoments(moments: readonly Moment[], sealedSince: number): Promise<[number, string][]> {
    return this.#engine.lookUp(sql`
      SELECT DISTINCT ${fieldValue("startedAt")}, ${fieldValue("spanId")} FROM ${TABLE}
      WHERE ${this.#unnumberedAt(moments, sealedSince)}`);
  }

  /** Which of these SHA-256 digests of `encodeContent` belong to stored rows. */
  async storedContents(
    moments: readonly Moment[],
    digests: readonly string[],
    sealedSince: number,
  ): Promise<string[]> {
    const found = await this.#engine.lookUp<[string]>(sql`
      SELECT DISTINCT ${CONTENT_DIGEST} AS digest FROM ${TABLE}
      PREWHERE ${this.#unnumberedAt(moments, sealedSince)}
      WHERE digest IN (SELECT ${eachOf(sql`String`, digests)})`);
    return found.flat();
  }

  #unnumberedAt(moments: readonly Moment[], sealedSince: number): Sql {
    const distinct = <Name extends keyof Moment>(name: Name): Moment[Name][] => [
      ...new Set(moments.map((moment) => moment[name])),
    ];
    return sql`${oneOf(column("workspace"), distinct("workspace"))} AND ${oneOf(column("kind"), distinct("kind"))}
      AND ${timeIn("startedAt", distinct("startedAt"))} AND sealedAt >= ${timeValue(sealedSince)}
      AND producer = ''
      AND ${fieldValue("spanId")} IN (SELECT ${eachOf(sql`String`, distinct("spanId"))})`;
  }
}
