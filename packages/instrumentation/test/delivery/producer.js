// A server in a process of its own. It says on stdout which calls were dispatched and answered.
import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
import { createTrail } from "@tooltrail/instrumentation";

const { options, calls, hangEvery = 0, pauseMs = 0, ending = "return" } = JSON.parse(process.argv[2]);
const say = (line) => writeSync(1, `${line}\n`);
const hangs = (n) => hangEvery > 0 && n % hangEvery === 0;

const server = createTrail(options).instrument(new McpServer({ name: "store", version: "1.0.0" }));
server.registerTool("work", {}, async ({ mcpReq }) => {
  say(`dispatched ${mcpReq.id}`);
  if (hangs(mcpReq.id)) await new Promise(() => {});
  if (pauseMs > 0) await sleep(pauseMs);
  return { content: [] };
});
const client = new Client({ name: "agent", version: "1.0.0" });
const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
await server.connect(serverEnd);
await client.connect(clientEnd);

// The handshake was request 0, so call n is request n.
for (let n = 1; n <= calls; n++) {
  const call = client
    .callTool({ name: "work" })
    .then(({ isError }) => say(`${isError ? "refused" : "answered"} ${n}`));
  await (hangs(n) ? sleep(1) : call);
}
say("done 0");
if (ending === "exit") process.exit(3);
if (ending === "stay") await sleep(120_000);
