import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
import { expect, test, vi } from "vitest";
import { createTestTrail } from "../../src/testing.ts";
import { recorders } from "../../src/trail.ts";
import { privateWord } from "./support/helpers.ts";
import { ANYTHING } from "./support/rig.ts";

async function clientOf(server) {
  const client = new Client({ name: "caller", version: "1" });
  const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
  await server.connect(serverEnd);
  await client.connect(clientEnd);
  return client;
}

async function setUp() {
  const trail = createTestTrail();
  const billing = new McpServer({ name: "billing", version: "1" });
  billing.registerTool("charge", { inputSchema: ANYTHING }, ({ password, note }) => {
    throw new Error(`Rejected ${password} for ${note}`);
  });
  const client = trail.instrument(await clientOf(billing));
  const secrets = { password: privateWord(), note: privateWord() };
  const charge = () => client.callTool({ name: "charge", arguments: secrets });
  return { trail, charge, leak: new RegExp(Object.values(secrets).join("|")) };
}

test("a handler that passes on another server's error leaks nothing that it sent there", async () => {
  const { trail, charge, leak } = await setUp();
  const support = trail.instrument(new McpServer({ name: "support", version: "1" }));
  support.registerTool("relay", {}, charge);
  const { content } = await (await clientOf(support)).callTool({ name: "relay" });
  expect(content[0].text).toMatch(leak);
  expect(trail.calls({ tool: "relay" })[0].error.message).toMatch(/^Rejected \[\S+\] for \[\S+\]$/);
  expect(JSON.stringify(trail.calls())).not.toMatch(leak);
});

test("nor does a chain that ends in such an error", async () => {
  const { trail, charge, leak } = await setUp();
  const stored = vi.spyOn(recorders.get(trail).store, "span");
  const run = trail.chain("run", async () => {
    throw new Error((await charge()).content[0].text);
  });
  await expect(run).rejects.toThrow(leak);
  expect(stored.mock.calls[0][0].message).toMatch(/^Rejected \[\S+\] for \[\S+\]$/);
});
