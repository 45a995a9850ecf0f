import { setImmediate as nextTurn } from "node:timers/promises";
import { InMemoryTransport } from "@modelcontextprotocol/server";
import { z } from "zod";
import { makeExchanges } from "./payloads.ts";
import { VARIANTS, type VariantName } from "./variants.ts";

export interface Job {
  variant: VariantName;
  sinkUrl: string;
  seed: number;
  bytes: number;
  warmUpCalls: number;
  calls: number;
}

const MAX_POOL_BYTES = 16 * 1024 * 1024;
const CALLS_BETWEEN_TURNS = 10;

const job: Job = JSON.parse(process.argv[2] ?? "");
const exchanges = makeExchanges(job.seed, job.bytes, Math.min(job.calls, MAX_POOL_BYTES / job.bytes / 2));
const { server, registrar, client, caller, finish } = await VARIANTS[job.variant](job.sinkUrl);

let callCount = 0;
const current = () => exchanges[callCount % exchanges.length] ?? { arguments: {}, resultText: "" };
const inputSchema = z.object({
  ticketId: z.string(),
  limit: z.number(),
  includeClosed: z.boolean(),
  text: z.string(),
});
registrar.registerTool("update_ticket", { inputSchema }, async () => ({
  content: [{ type: "text", text: current().resultText }],
}));

const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
// Every call carries a verified caller, as it would over HTTP.
const authInfo = {
  token: "t".repeat(40),
  clientId: "support-agent",
  scopes: ["tickets:write"],
  extra: { sub: "user-17" },
};
const send = clientEnd.send.bind(clientEnd);
clientEnd.send = (message) => send(message, { authInfo });
await server.connect(serverEnd);
await client.connect(clientEnd);
await client.listTools();

async function run(calls: number): Promise<void> {
  for (let left = calls; left > 0; left--, callCount++) {
    const result = await caller.callTool({ name: "update_ticket", arguments: current().arguments });
    if (result.isError) throw new Error(`The call failed: ${JSON.stringify(result.content)}`);
    // In memory nothing waits on I/O, and exporters need the event loop to turn.
    if (callCount % CALLS_BETWEEN_TURNS === 0 || job.bytes > 100_000) await nextTurn();
  }
}

await run(job.warmUpCalls);
const before = process.cpuUsage();
await run(job.calls);
await finish();
const { user, system } = process.cpuUsage(before);
process.stdout.write(`${(user + system) / job.calls}\n`, () => process.exit());
