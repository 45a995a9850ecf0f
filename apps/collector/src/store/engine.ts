import { type Sql, unsafeRaw } from "./sql.ts";

/** One row of a result, in the order of the SELECT list. */
export type Cells = readonly unknown[];

/** Only a server can be reached by a second writer, or by an insert that its sender has given up on. */
export type EngineKind = "embedded" | "server" | "replicated";

export interface Insert {
  /** The table and its columns. */
  target: Sql;
  /** The same columns, as `name Type, …`. */
  structure: string;
  /** RowBinary. */
  data: Uint8Array;
  /** A server stores nothing unless this holds as the insert begins. */
  condition: Sql;
  /** A server stores at most one of the inserts that have the same token. */
  token: string;
  /** With less free disk than this, it fails. */
  minFreeBytes: number;
}

/** What the store needs of ClickHouse, embedded or not. Failures are `EngineError`s. */
export interface Engine {
  readonly kind: EngineKind;
  /** A query for a person: capped in concurrency, time, memory and size, and never in the writer's way. */
  read<Result extends Cells>(query: Sql): Promise<Result[]>;
  /** The same, with the result as RowBinary. */
  readBytes(query: Sql): Promise<Buffer>;
  /** A query for the writer, which does not wait behind `read`. */
  lookUp<Result extends Cells>(query: Sql): Promise<Result[]>;
  execute(statement: Sql): Promise<void>;
  /** Stores rows as one part. After a failure they may still be stored, even later. */
  insert(insert: Insert): Promise<void>;
  close(): Promise<void>;
}

export type EngineFault = "busy" | "too_costly" | "disk_full" | "too_many_parts" | "other";

const FAULTS: Record<string, EngineFault> = {
  159: "too_costly", // TIMEOUT_EXCEEDED
  160: "too_costly", // TOO_SLOW
  241: "too_costly", // MEMORY_LIMIT_EXCEEDED
  396: "too_costly", // TOO_MANY_ROWS_OR_BYTES
  202: "busy", // TOO_MANY_SIMULTANEOUS_QUERIES
  243: "disk_full", // NOT_ENOUGH_SPACE
  252: "too_many_parts",
  ENOSPC: "disk_full",
  EDQUOT: "disk_full",
};

/** The engine's own message may quote a query or a row, so only its code is fit for a log. */
export class EngineError extends Error {
  override readonly name = "EngineError";
  readonly fault: EngineFault;

  constructor(fault: EngineFault, message: string, cause?: unknown) {
    super(message, { cause });
    this.fault = fault;
  }

  static from(cause: unknown): EngineError {
    const { code = "unknown", type = "" } = cause as { code?: string; type?: string };
    return new EngineError(FAULTS[code] ?? "other", `ClickHouse failed with ${code} ${type}`.trim(), cause);
  }
}

export const DEFAULT_DATABASE = "tooltrail";

export const READ_SETTINGS = {
  readonly: 2,
  max_execution_time: 15,
  max_memory_usage: 1024 ** 3,
  max_result_bytes: 128 * 1024 ** 2,
};

export const WRITE_SETTINGS = {
  // The default gathers inserts in memory, which only delays a writer that gathers them itself.
  async_insert: 0,
  // A batch is atomic only as one part, so the engine must not cut it into blocks.
  max_insert_block_size: 10_000_000,
  max_insert_threads: 1,
  min_insert_block_size_rows: 10_000_000,
  min_insert_block_size_bytes: 4 * 1024 ** 3,
};

/** Given with each insert, since no insert could override the same setting of a table. */
export const leavingFree = (bytes: number): Sql =>
  unsafeRaw(`SETTINGS min_free_disk_bytes_to_perform_insert = ${BigInt(bytes)}`);

export const COMMON_SETTINGS = {
  max_query_size: 64 * 1024 ** 2,
  // Conditions here change with every snapshot, so caching them only costs memory.
  use_query_condition_cache: 0,
  output_format_json_quote_64bit_integers: 0,
};
