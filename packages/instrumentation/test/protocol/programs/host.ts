// Runs in a process of its own, for what a test cannot see from inside: its stderr and its heap.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { createTestTrail } from "../../../src/testing.ts";

const MEGABYTE = 1024 * 1024;

function serving(options) {
  const trail = createTestTrail(options);
  const transport = trail.instrument({ async start() {}, async send() {} });
  transport.onmessage = (_message, _extra) => {};
  const ask = (id, args) =>
    transport.onmessage({
      jsonrpc: "2.0",
      id,
      method: "tools/call",
      params: { name: "echo", arguments: args },
    });
  return { trail, transport, ask };
}

function heapMegabytes() {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / MEGABYTE;
}

const bulky = (id) => ({ rows: Buffer.alloc(MEGABYTE, `row ${id} `).toString() });

const SCENES = {
  async serve() {
    const trail = createTestTrail();
    const server = trail.instrument(new McpServer({ name: "server", version: "1" }));
    server.registerTool("introspect", {}, () => ({ content: [], structuredContent: trail.calls()[0] }));
    await server.connect(new StdioServerTransport());
  },
  async relay(server, lines) {
    const client = createTestTrail().instrument(new Client({ name: "host", version: "1" }));
    const transport = new StdioClientTransport({ command: process.execPath, args: [server] });
    await client.connect(transport);
    const seesStderr = transport.stderr !== null;
    await client.callTool({ name: "shout", arguments: { lines: Number(lines) } });
    await client.close();
    return { seesStderr };
  },
  log(count) {
    const { transport, ask } = serving({ logger: "stderr" });
    for (let id = 0; id < Number(count); id++) {
      ask(id, {});
      transport.send({ jsonrpc: "2.0", id, result: {} });
    }
    return {};
  },
  async memory() {
    const { trail, transport, ask } = serving();
    const ends = {
      cancelled: (requestId) =>
        transport.onmessage({ method: "notifications/cancelled", params: { requestId } }),
      tasks: (id) => transport.send({ id, result: { resultType: "task", taskId: `task-${id}` } }),
      rounds: (id) =>
        transport.send({ id, result: { resultType: "input_required", requestState: `state-${id}` } }),
      unanswered() {},
    };
    const grownMegabytes = {};
    for (const [name, end] of Object.entries(ends)) {
      const before = heapMegabytes();
      for (let id = 0; id < (name === "unanswered" ? 150 : 50); id++) {
        ask(id, bulky(id));
        end(id);
      }
      // Timers fire in order, so the library's own check has run by then.
      if (name === "unanswered") await new Promise((resolve) => setTimeout(resolve, 1_100));
      trail.clear();
      grownMegabytes[name] = heapMegabytes() - before;
    }
    return grownMegabytes;
  },
};

const [scene, ...args] = process.argv.slice(2);
const result = await SCENES[scene](...args);
if (result) console.log(JSON.stringify(result));
