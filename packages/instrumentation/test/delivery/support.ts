import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { secrets } from "../../../../apps/collector/test/support/collector.ts";

export { scratchFolders, secrets, useCollector } from "../../../../apps/collector/test/support/collector.ts";

export const PATIENCE = { timeout: 40_000, interval: 100 };

/** Stands between producers and the real collector, and fails as told. */
export async function startFront(collectorUrl) {
  const front = { url: "", mode: "pass", poison: undefined, bodies: [] };
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body || front.mode === "away") return void request.socket.destroy();
    front.bodies.push(body);
    if (front.mode === "hang") return;
    if (front.mode === "stranger") return void response.end();
    if (front.mode === "busy") return void response.writeHead(429, { "retry-after": "1" }).end();
    if (front.poison && body.includes(front.poison)) return void response.writeHead(400).end();
    const { authorization, "content-type": type } = request.headers;
    const headers = { authorization, "content-type": type };
    const answer = await fetch(collectorUrl + request.url, { method: "POST", headers, body });
    await answer.arrayBuffer();
    if (front.mode === "lose-acks" && body.length > 0) return void request.socket.destroy();
    response
      .writeHead(answer.status, { "tooltrail-workspace": answer.headers.get("tooltrail-workspace") ?? "" })
      .end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  front.url = `http://127.0.0.1:${server.address().port}`;
  onTestFinished(() => void server.close().closeAllConnections());
  return front;
}

export function remote(url, home) {
  return { url, home, ingestKey: secrets.ingestKey, maskKey: secrets.maskKey };
}

/** An instrumented server with an `echo` tool and a `hang` tool, and a plain client for it. */
export async function serve(trail) {
  const ran = [];
  const server = trail.instrument(new McpServer({ name: "store", version: "1.0.0" }));
  const inputSchema = z.object({ n: z.number() });
  server.registerTool("echo", { inputSchema }, async ({ n }) => {
    ran.push(n);
    return { content: [] };
  });
  server.registerTool("hang", { inputSchema }, () => new Promise(() => {}));
  const client = new Client({ name: "agent", version: "1.0.0" });
  const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
  await server.connect(serverEnd);
  await client.connect(clientEnd);
  onTestFinished(async () => {
    await client.close();
    await trail.shutdown();
  });
  return { ran, client, call: (n, name = "echo") => client.callTool({ name, arguments: { n } }) };
}

/** Runs the built library in a process of its own. `shell` is a command to run before it. */
export function startProducer(job, shell = "true") {
  const script = join(import.meta.dirname, "producer.js");
  const child = spawn(
    "sh",
    ["-c", `${shell}; exec "$@"`, "sh", process.execPath, script, JSON.stringify(job)],
    {
      env: { PATH: process.env.PATH },
    },
  );
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (chunk) => (output[name] += chunk));
  onTestFinished(() => void child.kill("SIGKILL"));
  const said = (word) =>
    [...output.stdout.matchAll(new RegExp(`^${word} (\\d+)\\n`, "gm"))].map(([, n]) => Number(n));
  return { child, output, said, closed: once(child, "close") };
}

export function segmentsIn(home) {
  return readdirSync(home, { recursive: true }).filter((name) => name.endsWith(".segment"));
}
