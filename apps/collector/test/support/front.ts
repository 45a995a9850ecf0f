import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { rm, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Session } from "chdb";

// A stand-in for a ClickHouse server, for tests only: the embedded engine behind as much of the HTTP
// interface as @clickhouse/client uses. Given `upstream`, it puts its faults before a real server.

export interface Faults {
  /** Every connection is cut. */
  down?: boolean;
  /** Every request waits this long first. */
  slowMs?: number;
  /** Inserts fail as on a full disk. */
  full?: boolean;
  /** The next insert of records waits for `release`. With `timeout`, its sender is first told that it failed. */
  hold?: "silently" | "timeout" | undefined;
}

interface Answer {
  status: number;
  body: Uint8Array | string;
}

const NOT_SETTINGS = ["query", "query_id", "database", "default_format", "wait_end_of_query"];
const quoted = (text: string) => `'${text.replace(/[\\']/g, "\\$&")}'`;
const failure = (code: number, name: string): Answer => ({
  status: 500,
  body: `Code: ${code}. DB::Exception: Made by the test front. (${name})`,
});

export async function startFront(options: {
  dataDir: string;
  port?: number;
  password?: string;
  upstream?: string;
}) {
  const { dataDir, port = 0, password, upstream } = options;
  const path = join(dataDir, "clickhouse");
  // Keeps the engine open. Each request has a session of its own, so that no setting sticks.
  const anchor = upstream ? undefined : new Session(path);
  const faults: Faults = {};
  const held: (() => Promise<Answer>)[] = [];
  const working = new Set<Promise<unknown>>();

  async function execute({ searchParams }: URL, body: Buffer): Promise<Answer> {
    const session = new Session(path);
    const file = join(dataDir, randomUUID());
    try {
      let query = searchParams.get("query");
      if (query === null) query = String(body);
      else {
        await writeFile(file, body);
        query = query
          .replace("input(", `file(${quoted(file)}, RowBinary, `)
          .replace(/ FORMAT RowBinary$/, "");
      }
      const settings = [...searchParams].filter(([name]) => !NOT_SETTINGS.includes(name));
      await session.queryAsync(`USE \`${searchParams.get("database") ?? "default"}\``);
      if (settings.length > 0)
        await session.queryAsync(`SET ${settings.map(([name, value]) => `${name} = ${quoted(value)}`)}`);
      const format = searchParams.get("default_format") ?? "TSV";
      return { status: 200, body: (await session.queryAsync(query, { format })).bytes() };
    } catch (error) {
      return { status: 500, body: (error as Error).message };
    } finally {
      session.close();
      await rm(file, { force: true });
    }
  }

  async function pass({ search }: URL, body: Buffer, authorization = ""): Promise<Answer> {
    const response = await fetch(new URL(search, upstream), {
      method: "POST",
      headers: { authorization },
      body: new Uint8Array(body),
    });
    return { status: response.status, body: new Uint8Array(await response.arrayBuffer()) };
  }

  async function answer(request: IncomingMessage): Promise<Answer | undefined> {
    const url = new URL(request.url ?? "", "http://front");
    const body = await buffer(request);
    if (url.pathname === "/faults") {
      Object.assign(faults, JSON.parse(String(body)));
      return { status: 200, body: String(held.length) };
    }
    if (url.pathname === "/release") {
      const answers = await Promise.all(held.splice(0).map((run) => run()));
      return { status: 200, body: JSON.stringify(answers.map(({ status }) => status)) };
    }
    if (faults.slowMs) await sleep(faults.slowMs);
    if (faults.down) return undefined;
    const { authorization } = request.headers;
    if (password !== undefined && authorization !== `Basic ${btoa(`default:${password}`)}`)
      return failure(516, "AUTHENTICATION_FAILED");

    const run = () => {
      const work = upstream ? pass(url, body, authorization) : execute(url, body);
      working.add(work);
      return work.finally(() => working.delete(work));
    };
    const query = url.searchParams.get("query") ?? String(body.subarray(0, 32));
    if (faults.full && query.startsWith("INSERT")) return failure(243, "NOT_ENOUGH_SPACE");
    const { hold } = faults;
    if (!hold || !query.startsWith("INSERT INTO records")) return run();
    faults.hold = undefined;
    return new Promise((resolve) => {
      if (hold === "timeout") resolve({ status: 504, body: "Gateway Timeout" });
      held.push(() => {
        const work = run();
        resolve(work);
        return work;
      });
    });
  }

  const server = createServer(async (request: IncomingMessage, response: ServerResponse) => {
    const given = await answer(request).catch(() => undefined);
    if (given) response.writeHead(given.status).end(given.body);
    else response.destroy();
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    ...frontControls(url),
    async close() {
      server.close();
      server.closeAllConnections();
      await Promise.allSettled(working);
      anchor?.close();
    },
  };
}

/** Works on a front in any process. */
export function frontControls(url: string) {
  const post = async (path: string, body: object) =>
    (await fetch(url + path, { method: "POST", body: JSON.stringify(body) })).json();
  return {
    url,
    setFaults: (faults: Faults) => post("/faults", faults),
    heldInserts: () => post("/faults", {}) as Promise<number>,
    /** Lets the held inserts land, and gives the HTTP status of each. */
    release: () => post("/release", {}) as Promise<number[]>,
  };
}
