import { open, unlink } from "node:fs/promises";
import { join } from "node:path";
import { type ClickHouseClient, ClickHouseLogLevel, createClient, type DataFormat } from "@clickhouse/client";
import { StartupError } from "../startup-error.ts";
import {
  type Cells,
  COMMON_SETTINGS,
  DEFAULT_DATABASE,
  type Engine,
  type Insert,
  leavingFree,
  READ_SETTINGS,
  WRITE_SETTINGS,
} from "./engine.ts";
import { Pool } from "./pool.ts";
import { inert, type Sql, sql, unsafeRaw } from "./sql.ts";

/** Each running query holds one of Node's four pool threads: one is the writer's, one is left for files. */
const READ_CONNECTIONS = 2;
const MAX_WAITING_READS = 64;

/** Opens ClickHouse inside this process. The caller must hold the lock on `dataDir`. */
export async function openEmbeddedEngine(dataDir: string): Promise<Engine> {
  const connect = await loadEngine(dataDir);
  const writer = new Pool([await connect(WRITE_SETTINGS)], Number.POSITIVE_INFINITY);
  const readers = new Pool(
    await Promise.all(Array.from({ length: READ_CONNECTIONS }, () => connect(READ_SETTINGS))),
    MAX_WAITING_READS,
  );
  return {
    kind: "embedded",
    read: (query) => readers.use((client) => select(client, query)),
    readBytes: (query) => readers.use((client) => selectBytes(client, query)),
    lookUp: (query) => writer.use((client) => select(client, query)),
    execute: (statement) => writer.use((client) => execute(client, statement)),
    insert: (rows) => writer.use((client) => insert(client, join(dataDir, "batch"), rows)),
    async close() {
      // Closing a connection under a running query aborts the whole process.
      const clients = await Promise.all([readers.drain(), writer.drain()]);
      for (const client of clients.flat()) await client.close();
    },
  };
}

async function loadEngine(
  dataDir: string,
): Promise<(settings: Record<string, number>) => Promise<ClickHouseClient>> {
  const { createChdbConnection } = await import("chdb/connection").catch((cause: unknown) => {
    throw new StartupError(
      `The embedded database cannot be loaded on this system (${process.platform}, ${process.arch}). ` +
        "Use macOS or Linux with glibc (WSL 2 on Windows), and install with optional dependencies.",
      { cause },
    );
  });
  return async (settings) => {
    let client: ClickHouseClient;
    try {
      const connection = createChdbConnection({ path: join(dataDir, "clickhouse") });
      // The two packages each carry their own copy of the connection's types.
      client = createClient({ connection: connection as never, log: { level: ClickHouseLogLevel.OFF } });
    } catch (cause) {
      throw new StartupError(
        `The database in ${dataDir} cannot be opened. Stop any other process that uses the folder, ` +
          "and check that its disk has room and that this user owns its files.",
        { cause },
      );
    }
    await client.command({ query: `CREATE DATABASE IF NOT EXISTS ${DEFAULT_DATABASE}` });
    await client.command({ query: `USE ${DEFAULT_DATABASE}` });
    // Settings stick to an embedded connection, so each gets its own once and no query brings any.
    const assignments = Object.entries({ ...COMMON_SETTINGS, ...settings }).map((entry) => entry.join(" = "));
    await client.command({ query: `SET ${assignments.join(", ")}` });
    return client;
  };
}

async function select<Result extends Cells>(client: ClickHouseClient, query: Sql): Promise<Result[]> {
  const result = await client.query({ query: await bind(client, query), format: "JSONCompact" });
  return (await result.json<Result>()).data;
}

async function selectBytes(client: ClickHouseClient, query: Sql): Promise<Buffer> {
  // The client's types list only the formats that it can parse.
  const settings = { default_format: "RowBinary" as DataFormat };
  const { stream } = await client.exec({ query: await bind(client, query), clickhouse_settings: settings });
  const chunks: Buffer[] = await stream.toArray();
  return chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
}

async function execute(client: ClickHouseClient, statement: Sql): Promise<void> {
  await client.command({ query: await bind(client, statement) });
}

/**
 * Sets the parameters on the connection and returns the text that uses them. The client's own
 * `query_params` would put every query of the process, the writer's too, in one queue.
 */
async function bind(client: ClickHouseClient, query: Sql): Promise<string> {
  const { text, parameters } = query.compile();
  // Escaped for the literal, and again for the parameter.
  const assignments = Object.entries({ bound: 1, ...parameters }).map(
    ([name, value]) => `param_${name} = '${inert(value, "\\\\")}'`,
  );
  // Also without parameters: what a failed query had written goes to the next statement, and must end here.
  await client.command({ query: `SET ${assignments.join(", ")}` });
  return text;
}

/**
 * The engine takes binary data only from a file. This one has no name by the time it holds rows,
 * so that a crash leaves no copy of them and the folder's path never becomes SQL.
 */
async function insert(
  client: ClickHouseClient,
  path: string,
  { target, data, minFreeBytes }: Insert,
): Promise<void> {
  const file = await open(path, "w+", 0o600);
  try {
    await unlink(path);
    // Writing at positions keeps the offset at 0, which /dev/fd shares with the reader on macOS.
    for (let written = 0; written < data.length; )
      written += (await file.write(data, written, data.length - written, written)).bytesWritten;
    const source = unsafeRaw(`'/dev/fd/${file.fd}'`);
    await execute(
      client,
      sql`INSERT INTO ${target} FROM INFILE ${source} ${leavingFree(minFreeBytes)} FORMAT RowBinary`,
    );
  } finally {
    await file.close();
  }
}
