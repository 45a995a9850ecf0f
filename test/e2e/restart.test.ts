import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
import { createTrail } from "@tooltrail/instrumentation";
import { afterEach, expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.ts";

const sandbox = new Sandbox();
afterEach(() => sandbox.close());

const BATCH = 200;

test("what was acknowledged survives kill -9 once, and what was not arrives later", async () => {
  let tooltrail = await sandbox.up();
  const { home } = tooltrail;
  const trail = createTrail({ service: "counter", home });
  const server = trail.instrument(new McpServer({ name: "counter", version: "1.0.0" }));
  server.registerTool("count", {}, () => ({ content: [] }));
  const client = new Client({ name: "host", version: "1.0.0" });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);

  let made = 0;
  const makeCalls = async () => {
    for (let count = 0; count < BATCH; count++, made++)
      await client.callTool({ name: "count", arguments: {} });
  };
  const expectEachOnce = async () => {
    const requestIds = (await tooltrail.api.calls({ tool: "count" })).map((call) => call.requestId);
    expect([requestIds.length, new Set(requestIds).size]).toEqual([made, made]);
  };
  const flush = () => trail.flush({ timeoutMs: 30_000 });

  await makeCalls();
  expect(await flush()).toBe(true);
  await tooltrail.program.stop("SIGKILL");
  tooltrail = await sandbox.up({ home });
  await expectEachOnce();

  // This time the kill meets a delivery under way, and calls go on with no collector at all.
  await makeCalls();
  const delivered = flush();
  await tooltrail.program.stop("SIGKILL");
  await makeCalls();
  tooltrail = await sandbox.up({ home });
  await delivered;
  expect(await flush()).toBe(true);
  await expectEachOnce();
  await trail.shutdown();
}, 120_000);
