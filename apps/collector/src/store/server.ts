import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type ClickHouseClient,
  ClickHouseLogLevel,
  type ClickHouseSettings,
  createClient,
} from "@clickhouse/client";
import type { ClickHouseOptions } from "../options.ts";
import { StartupError } from "../startup-error.ts";
import {
  type Cells,
  COMMON_SETTINGS,
  DEFAULT_DATABASE,
  type Engine,
  EngineError,
  leavingFree,
  READ_SETTINGS,
  WRITE_SETTINGS,
} from "./engine.ts";
import { migrate } from "./migrations.ts";
import { Pool } from "./pool.ts";
import { type Sql, sql, unsafeRaw } from "./sql.ts";

const RUNNING_READS = 8;
const MAX_WAITING_READS = 64;
const RUNNING_WRITES = 32;

/** Also bounds the time between an insert's condition and its commit, which its token must cover. */
const MAX_WRITE_SECONDS = 30;

/** Every replica then answers with all that was confirmed, or refuses to answer. */
const REPLICATED_SETTINGS = {
  insert_quorum: "auto",
  insert_quorum_parallel: 0,
  select_sequential_consistency: 1,
};

/** The embedded engine's. Some earlier ones ignore the deduplication token of an INSERT … SELECT, silently. */
const OLDEST_VERSION = "26.7";

/** UNSATISFIED_QUORUM_FOR_PREVIOUS_WRITE */
const NOT_ITS_TURN_CODE = "286";
const TURN_PATIENCE_MS = 10_000;

const AUTHENTICATION_CODES = ["192", "193", "194", "516"];
const ACCESS_DENIED_CODES = ["164", "497"];

type Settings = Record<string, string | number>;

/** Opens a database on a ClickHouse server, at the current schema. */
export async function openServer(options: ClickHouseOptions, { mustExist = false } = {}): Promise<Engine> {
  const { database = DEFAULT_DATABASE } = options;
  const url = URL.canParse(options.url) ? new URL(options.url) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new StartupError("The ClickHouse URL must start with http:// or https://, and name its HTTP port.");
  if (!/^[A-Za-z_]\w*$/.test(database))
    throw new StartupError("The ClickHouse database's name may hold only letters, digits and underscores.");

  let engine: Engine | undefined;
  try {
    await checkVersion(url, options);
    engine = connect(url, options, "system", "server");
    if (mustExist) {
      const found = await engine.lookUp(
        sql`SELECT 1 FROM system.tables WHERE database = ${database} AND name = 'records'`,
      );
      if (found.length === 0)
        throw new StartupError(
          `ClickHouse at ${url.origin} has no trail in the database ${database}. Check its name.`,
        );
    }
    const kind = await prepareDatabase(engine, database);
    await engine.close();
    engine = connect(url, options, database, kind);
    await migrate(engine);
    return engine;
  } catch (cause) {
    await engine?.close();
    if (!(cause instanceof EngineError)) throw cause;
    throw new StartupError(`ClickHouse at ${url.origin} ${explain(cause, database)}`, { cause });
  }
}

/** Asks without settings, which an old server would not know. */
async function checkVersion(url: URL, options: ClickHouseOptions): Promise<void> {
  const client = clientOf(url, options, "system");
  let version: string;
  try {
    const result = await client.query({ query: "SELECT version()", format: "JSONCompact" });
    version = (await result.json<[string]>()).data[0]?.[0] ?? "";
  } catch (error) {
    throw EngineError.from(error);
  } finally {
    await client.close();
  }
  if (version.localeCompare(OLDEST_VERSION, "en", { numeric: true }) < 0)
    throw new StartupError(
      `ClickHouse at ${url.origin} has version ${version}. Upgrade it to ${OLDEST_VERSION} or newer.`,
    );
}

/** Replicas take one insert into a table at a time, and refuse the others at once without storing anything. */
async function inItsTurn(insert: () => Promise<unknown>): Promise<void> {
  const deadline = performance.now() + TURN_PATIENCE_MS;
  for (let mostMs = 20; ; mostMs = Math.min(2 * mostMs, 500)) {
    try {
      await insert();
      return;
    } catch (error) {
      if ((error as { code?: string }).code !== NOT_ITS_TURN_CODE || performance.now() > deadline)
        throw error;
      await sleep(Math.random() * mostMs);
    }
  }
}

async function prepareDatabase(engine: Engine, database: string): Promise<"server" | "replicated"> {
  const [found] = await engine.lookUp<[string]>(
    sql`SELECT engine FROM system.databases WHERE name = ${database}`,
  );
  if (!found) await engine.execute(unsafeRaw(`CREATE DATABASE IF NOT EXISTS \`${database}\``));
  return found?.[0] === "Replicated" || found?.[0] === "Shared" ? "replicated" : "server";
}

function explain(error: EngineError, database: string): string {
  const { code = "" } = error.cause as { code?: string };
  if (AUTHENTICATION_CODES.includes(code)) return "refused the user name or password.";
  if (ACCESS_DENIED_CODES.includes(code))
    return `does not let this user prepare the database ${database}. Grant it CREATE, SELECT and INSERT there.`;
  return /^\d+$/.test(code)
    ? `could not prepare the database ${database} (${error.message}).`
    : `cannot be reached (${code || "no answer in its protocol"}). Check that it runs, and that this is its HTTP port.`;
}

function clientOf(url: URL, options: ClickHouseOptions, database: string): ClickHouseClient {
  return createClient({
    // The client would read a path as the database's name, and a query as its own configuration.
    url: url.origin,
    pathname: url.pathname.replace(/\/$/, ""),
    username: options.username ?? (decodeURIComponent(url.username) || "default"),
    password: options.password ?? decodeURIComponent(url.password),
    database,
    application: "tooltrail",
    max_open_connections: RUNNING_READS + RUNNING_WRITES,
    request_timeout: (MAX_WRITE_SECONDS + 5) * 1000,
    log: { level: ClickHouseLogLevel.OFF },
  });
}

function connect(
  url: URL,
  options: ClickHouseOptions,
  database: string,
  kind: "server" | "replicated",
): Engine {
  const client = clientOf(url, options, database);
  const common = {
    ...COMMON_SETTINGS,
    wait_end_of_query: 1,
    ...(kind === "replicated" && REPLICATED_SETTINGS),
  };
  // A query may hold what someone searched for, or whom they are erasing.
  const forReads = { ...common, ...READ_SETTINGS, log_queries: 0 };
  const forWrites = { ...common, ...WRITE_SETTINGS, max_execution_time: MAX_WRITE_SECONDS };
  const readers = new Pool<ClickHouseClient>(Array(RUNNING_READS).fill(client), MAX_WAITING_READS);
  const writers = new Pool<ClickHouseClient>(Array(RUNNING_WRITES).fill(client), Number.POSITIVE_INFINITY);
  const request = (query: Sql, settings: Settings) => ({
    query: query.inline(),
    clickhouse_settings: settings as ClickHouseSettings,
  });

  async function select<Result extends Cells>(query: Sql, settings: Settings): Promise<Result[]> {
    const result = await client.query({ ...request(query, settings), format: "JSONCompact" });
    return (await result.json<Result>()).data;
  }

  return {
    kind,
    read: (query) => readers.use(() => select(query, forReads)),
    readBytes: (query) =>
      readers.use(async () => {
        const { stream } = await client.exec(request(query, { ...forReads, default_format: "RowBinary" }));
        return Buffer.concat(await stream.toArray());
      }),
    lookUp: (query) => writers.use(() => select(query, forWrites)),
    async execute(statement) {
      await writers.use(() => inItsTurn(() => client.command(request(statement, forWrites))));
    },
    insert: ({ target, structure, data, condition, token, minFreeBytes }) =>
      writers.use(() =>
        inItsTurn(async () => {
          const query = sql`INSERT INTO ${target} ${leavingFree(minFreeBytes)} SELECT * FROM input(${structure}) WHERE ${condition} FORMAT RowBinary`;
          const settings = { ...forWrites, insert_deduplicate: 1, insert_deduplication_token: token };
          const values = Readable.from([data], { objectMode: false });
          const { stream } = await client.exec({ ...request(query, settings), values });
          await stream.toArray();
        }),
      ),
    close: () => client.close(),
  };
}
