import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { createTrail } from "@tooltrail/instrumentation";
import { afterEach, beforeEach, expect, test } from "vitest";
import { poll } from "../support/poll.ts";
import { ROOT, Sandbox, type Tooltrail } from "../support/sandbox.ts";
import { connectTo } from "./fixtures/connect.ts";

const sandbox = new Sandbox();
let tooltrail: Tooltrail;
let env: { HOME: string };

beforeEach(async () => {
  // Nothing is configured: the command and the servers meet in ~/.tooltrail.
  env = { HOME: sandbox.folder() };
  tooltrail = await sandbox.up({
    home: join(env.HOME, ".tooltrail"),
    env: { ...env, TOOLTRAIL_HOME: undefined },
  });
});
afterEach(() => sandbox.close());

/** Makes two calls at once, and checks that each reached billing under its own parent. */
async function callThroughSupport(client) {
  const support = await connectTo("support.js", { env, client });
  const invoiceIds = ["inv-1", "inv-2"];
  const results = await Promise.all(
    invoiceIds.map((invoiceId) => support.call("check_invoice", { invoiceId })),
  );
  expect(results.map(({ content }) => content[0].text)).toEqual(["inv-1 is paid", "inv-2 is paid"]);
  expect(await support.close()).toBe("");

  const { api } = tooltrail;
  await api.awaitCalls({ tool: "check_invoice", service: "support" }, 2);
  const inner = await poll("both sides of the calls to billing", async () => {
    const calls = await api.calls({ tool: "get_invoice" });
    return calls.filter((call) => call.otherViews.length === 1).length === 2 && calls;
  });
  const outer = [];
  for (const { id, chainId } of inner) {
    const { calls } = await api.chain(chainId);
    const call = calls.find((other) => other.id === id);
    const parent = calls.find((other) => other.spanId === call.otherViews[0].parentSpanId);
    expect(call).toMatchObject({ service: "billing", outcome: "ok", disagreements: [] });
    expect(parent).toMatchObject({ service: "support", tool: "check_invoice", traceId: call.traceId });
    expect(parent.arguments.value).toEqual(call.arguments.value);
    outer.push(parent);
  }
  return outer;
}

test("the server under test has the README's first lines", () => {
  const [, lines] = /```ts\n(.+?)\n```/s.exec(readFileSync(join(ROOT, "README.md"), "utf8"));
  const server = readFileSync(join(ROOT, "test/e2e/fixtures/billing.js"), "utf8");
  expect(server.split("\n")).toEqual(expect.arrayContaining(lines.split("\n")));
});

test("a call from one server to another is in its caller's chain", async () => {
  const trail = createTrail({ service: "agent", home: tooltrail.home });
  const outer = await callThroughSupport(trail.instrument(new Client({ name: "agent", version: "1.0.0" })));
  await trail.shutdown();

  expect(outer[0].chainId).not.toBe(outer[1].chainId);
  for (const { chainId } of outer) {
    expect(await tooltrail.api.chain(chainId)).toMatchObject({
      inferred: false,
      calls: [{ tool: "check_invoice", otherViews: [{ service: "agent" }] }, { tool: "get_invoice" }],
    });
  }
});

test("so it is when the first caller is not instrumented, in a chain marked as inferred", async () => {
  const outer = await callThroughSupport(undefined);
  expect(outer).toMatchObject([
    { chainInferred: true, otherViews: [] },
    { chainInferred: true, otherViews: [] },
  ]);
});
