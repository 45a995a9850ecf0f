import type { Row } from "@tooltrail/record";
import { column, fieldValue, TABLE, timeIn, timeValue } from "./columns.ts";
import type { Engine } from "./engine.ts";
import { CONTENT_FIELDS, ENCODED_FIELDS, encodeRows } from "./row-binary.ts";
import { commaList, eachOf, oneOf, type Sql, sql } from "./sql.ts";

/** The rows that one producer numbers in one series. */
export type Series = Pick<Row, "workspace" | "producer" | "recovered">;

export type SeqRange = [first: number, last: number];

/** What rows of equal content must share, and the table's order finds quickly. */
export type Moment = Pick<Row, "workspace" | "kind" | "startedAt" | "spanId">;

const INSERT_TARGET = sql`${TABLE} (${commaList(ENCODED_FIELDS.map(column))})`;
const CONTENT_DIGEST = sql`lower(hex(SHA256(formatRowNoNewline('RowBinary', ${commaList(CONTENT_FIELDS.map(column))}))))`;

/** Everything that the writer of one shard asks of the database. */
export class ShardStore {
  readonly shard: number;
  readonly #engine: Engine;

  constructor(engine: Engine, shard: number) {
    this.#engine = engine;
    this.shard = shard;
  }

  insert(rows: readonly Row[]): Promise<void> {
    return this.#engine.insert(INSERT_TARGET, encodeRows(rows));
  }

  /** The index after the highest stored one. `since` spares reading the rows that came before a batch. */
  async nextIndex(since?: Pick<Row, "index" | "sealedAt">): Promise<number> {
    const recent = since
      ? sql`"index" >= ${since.index} AND sealedAt >= ${timeValue(since.sealedAt)}`
      : sql`1`;
    const [found] = await this.#engine.lookUp<[number, number]>(
      sql`SELECT count(), max("index") FROM ${TABLE} WHERE shard = ${this.shard} AND ${recent}`,
    );
    return found?.[0] ? found[1] + 1 : (since?.index ?? 0);
  }

  /** The stored numbers of every series of these producers, in ascending ranges. */
  async storedRanges(producers: readonly string[]): Promise<(Series & { ranges: SeqRange[] })[]> {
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
    return stored;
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

  /** How many stored rows have each of these SHA-256 digests of `encodeContent`. */
  async countContents(
    moments: readonly Moment[],
    digests: readonly string[],
    sealedSince: number,
  ): Promise<Map<string, number>> {
    return new Map(
      await this.#engine.lookUp<[string, number]>(sql`
        SELECT ${CONTENT_DIGEST} AS digest, count() FROM ${TABLE}
        PREWHERE ${this.#unnumberedAt(moments, sealedSince)}
        WHERE digest IN (SELECT ${eachOf(sql`String`, digests)}) GROUP BY digest`),
    );
  }

  #unnumberedAt(moments: readonly Moment[], sealedSince: number): Sql {
    const distinct = <Name extends keyof Moment>(name: Name): Moment[Name][] => [
      ...new Set(moments.map((moment) => moment[name])),
    ];
    return sql`${oneOf(column("workspace"), distinct("workspace"))} AND ${oneOf(column("kind"), distinct("kind"))}
      AND ${timeIn("startedAt", distinct("startedAt"))} AND sealedAt >= ${timeValue(sealedSince)}
      AND shard = ${this.shard} AND producer = ''
      AND ${fieldValue("spanId")} IN (SELECT ${eachOf(sql`String`, distinct("spanId"))})`;
  }
}
