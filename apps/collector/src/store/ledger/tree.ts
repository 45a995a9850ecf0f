import {
  ENTRY_FORMAT,
  HASH_BYTES,
  type Hash,
  hashesToBytes,
  normalized,
  type Range,
  type Remnant,
} from "@tooltrail/ledger";
import { ENCODED_FIELDS } from "@tooltrail/record/rows";
import { column, TABLE } from "../columns.ts";
import { type Engine, EngineError } from "../engine.ts";
import { commaList, eachOf, type Sql, sql, unsafeRaw } from "../sql.ts";
import { rowsAt, windowsOf } from "./row-sets.ts";

/** The same bytes as `encodeRows` gives. */
const CANONICAL_BYTES = sql`formatRowNoNewline('RowBinary', ${commaList(ENCODED_FIELDS.map(column))})`;
const LEAF_HASH = sql`SHA256(concat(char(0, ${unsafeRaw(String(ENTRY_FORMAT))}), ${CANONICAL_BYTES}))`;

/** Sorting the columns before they are encoded costs three times as much as sorting the result. */
const BY_INDEX = sql`ORDER BY "index" SETTINGS query_plan_execute_functions_after_sorting = 0, max_threads = 1,
  max_block_size = 4096`;

const MAX_ENTRY_PAGE_BYTES = 32 * 1024 ** 2;
const MAX_BLOCKS_IN_QUERY = 1024 ** 2;

export interface Leaf {
  index: number;
  hash: Hash;
}

/** A row as its leaf was hashed. `decodeRows` reads the bytes. */
export interface Entry {
  index: number;
  bytes: Uint8Array;
}

const uint64At = (bytes: Buffer, at: number): number =>
  bytes.readUInt32LE(at) + bytes.readUInt32LE(at + 4) * 2 ** 32;

const hashAt = (bytes: Buffer, at: number): Hash => bytes.toString("latin1", at, at + HASH_BYTES) as Hash;

const hexOf = (hash: Hash): string => hashesToBytes([hash]).toString("hex");

/** One shard's rows and hashes as the database holds them. None of it is to be trusted. */
export class TreeStore {
  readonly shard: number;
  readonly #engine: Engine;

  constructor(engine: Engine, shard: number) {
    this.#engine = engine;
    this.shard = shard;
  }

  /** Hashed anew from the rows of one window, by ascending index. */
  async leaves(window: readonly Range[]): Promise<Leaf[]> {
    const bytes = await this.#engine.readBytes(sql`
      SELECT "index", ${LEAF_HASH} FROM ${TABLE} WHERE ${rowsAt(this.shard, window)} ${BY_INDEX}`);
    const leaves: Leaf[] = [];
    for (let at = 0; at < bytes.length; at += 8 + HASH_BYTES)
      leaves.push({ index: uint64At(bytes, at), hash: hashAt(bytes, at + 8) });
    return leaves;
  }

  /** The rows in these ranges, by ascending index, in pages of bounded size. Removed rows are left out. */
  async *entries(ranges: readonly Range[], pageRows = 4096): AsyncGenerator<Entry[]> {
    for (const window of windowsOf(ranges, pageRows)) {
      const page = await this.#entryPage(window).catch((error: unknown) => {
        if (error instanceof EngineError && error.fault === "too_costly" && pageRows > 1) return undefined;
        throw error;
      });
      if (!page) yield* this.entries(window, Math.ceil(pageRows / 8));
      else if (page.length > 0) yield page;
    }
  }

  async #entryPage(window: readonly Range[]): Promise<Entry[]> {
    const bytes = await this.#engine.readBytes(sql`
      SELECT "index", ${CANONICAL_BYTES} FROM ${TABLE} WHERE ${rowsAt(this.shard, window)}
      ${BY_INDEX}, max_result_bytes = ${unsafeRaw(String(MAX_ENTRY_PAGE_BYTES))}`);
    const entries: Entry[] = [];
    for (let at = 0; at < bytes.length; ) {
      const index = uint64At(bytes, at);
      let length = 0;
      at += 8;
      for (let shift = 0, byte = 128; byte >= 128; shift += 7) {
        byte = bytes[at++] as number;
        length |= (byte & 127) << shift;
      }
      entries.push({ index, bytes: bytes.subarray(at, at + length) });
      at += length;
    }
    return entries;
  }

  /** Those that start in the range: by ascending start, and the widest first. */
  async remnants([from, to]: Range): Promise<Remnant[]> {
    const found = await this.#engine.read<[number, number, boolean, string]>(sql`
      SELECT DISTINCT start, level, erased, hex(hash) AS digest FROM remnants
      WHERE shard = ${this.shard} AND start >= ${from} AND start < ${to}
      ORDER BY start, level DESC, erased DESC, digest`);
    return found.map(([start, level, erased, digest]) => ({
      start,
      level,
      removal: erased ? "erased" : "expired",
      hash: hashAt(Buffer.from(digest, "hex"), 0),
    }));
  }

  /** What the remnants cover that reach between the first and the last of these ranges. */
  async removedAround(ranges: readonly Range[]): Promise<Range[]> {
    const found = await this.#engine.read<Range>(sql`
      SELECT start, start + bitShiftLeft(toUInt64(1), level) AS end FROM remnants
      WHERE shard = ${this.shard} AND start < ${ranges.at(-1)?.[1] ?? 0} AND end > ${ranges[0]?.[0] ?? 0}`);
    return normalized(found);
  }

  addRemnants(remnants: readonly Remnant[]): Promise<void> {
    const tuples = remnants.map((each) => [
      each.start,
      each.level,
      Number(each.removal === "erased"),
      hexOf(each.hash),
    ]);
    return this.#insert(
      sql`remnants`,
      sql`UInt64, UInt8, UInt8, String`,
      sql`item.1, item.2, item.3, unhex(item.4)`,
      tuples,
    );
  }

  /** The stored hashes of the blocks in a range of positions. One that is not stored reads as zeros. */
  async blocks([from, to]: Range): Promise<(position: number) => Hash> {
    const hashes = Buffer.alloc((to - from) * HASH_BYTES);
    for (let start = from; start < to; start += MAX_BLOCKS_IN_QUERY) {
      const bytes = await this.#engine.readBytes(sql`
        SELECT position, hash FROM blocks FINAL WHERE shard = ${this.shard}
          AND position >= ${start} AND position < ${Math.min(to, start + MAX_BLOCKS_IN_QUERY)}`);
      for (let at = 0; at < bytes.length; at += 8 + HASH_BYTES)
        bytes.copy(hashes, (uint64At(bytes, at) - from) * HASH_BYTES, at + 8, at + 8 + HASH_BYTES);
    }
    return (position) => hashAt(hashes, (position - from) * HASH_BYTES);
  }

  async hasBlocksBelow(end: number): Promise<boolean> {
    const [found] = await this.#engine.lookUp<[number]>(sql`
      SELECT groupBitmap(position) FROM blocks WHERE shard = ${this.shard} AND position < ${end}`);
    return found?.[0] === end;
  }

  addBlocks(blocks: readonly [position: number, hash: Hash][]): Promise<void> {
    const tuples = blocks.map(([position, hash]) => [position, hexOf(hash)]);
    return this.#insert(sql`blocks`, sql`UInt64, String`, sql`item.1, unhex(item.2)`, tuples);
  }

  async #insert(table: Sql, types: Sql, values: Sql, tuples: (string | number)[][]): Promise<void> {
    if (tuples.length === 0) return;
    await this.#engine.execute(sql`
      INSERT INTO ${table} SELECT ${this.shard}, ${values} FROM (SELECT ${eachOf(sql`Tuple(${types})`, tuples)} AS item)`);
  }
}

/** Changes whenever a removal begins, goes on or ends. */
export async function removalProgress(engine: Engine): Promise<string> {
  const [found] = await engine.read(sql`
    SELECT (SELECT uniqExact(shard, start, level) FROM remnants), count(), countIf(is_done)
    FROM system.mutations WHERE database = currentDatabase() AND table = 'records'`);
  return String(found);
}
