import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Sandbox, type Tooltrail } from "../support/sandbox.ts";
import { textOfFiles, textOfStore } from "../support/stored-text.ts";

const sandbox = new Sandbox();
const chains = new Map();
let demo: Tooltrail;

beforeAll(async () => {
  demo = await sandbox.up({ args: ["--demo"] });
  // No waiting: the link promises that everything is there.
  const calls = await demo.api.calls({ method: "tools/call" });
  for (const id of new Set(calls.map((call) => call.chainId))) {
    const chain = await demo.api.chain(id);
    chains.set(chain.spans.find((span) => span.parentSpanId === null)?.name, chain);
  }
});
afterAll(() => sandbox.close());

const callOf = (chain, tool) => chains.get(chain).calls.find((call) => call.tool === tool);

/** Each call and span as a path from the chain's root. */
function outline({ calls, spans }) {
  const nodes = [...calls, ...spans].map((node) => ({
    name: node.tool ?? node.name,
    ids: [node, ...(node.otherViews ?? [])].map((view) => view.spanId),
    parentId: (node.otherViews?.[0] ?? node).parentSpanId,
  }));
  const pathOf = ({ name, parentId }) =>
    parentId === null ? "" : `${pathOf(nodes.find(({ ids }) => ids.includes(parentId)))}/${name}`;
  return nodes.map(pathOf).filter(Boolean).sort();
}

test("prints its link and how to record one's own calls, and no warning", () => {
  expect(demo.program.stdout).toContain("To record your own");
  expect(demo.program.stderr).toBe("");
});

test("one chain runs from the agent through both servers to the database and the HTTP API", () => {
  const chain = chains.get("Resolve a double charge");
  expect(chain).toMatchObject({ inferred: false, truncated: false });
  expect(outline(chain)).toEqual([
    "/delete_incident",
    "/get_charges",
    "/get_charges/SELECT incidents",
    "/get_charges/list_charges",
    "/get_charges/list_charges/GET",
    "/get_incident",
    "/get_incident/SELECT incidents",
    "/read_text_file",
    "/refund_charge",
    "/refund_charge/UPDATE incidents",
    "/refund_charge/create_refund",
    "/refund_charge/create_refund/POST",
    "/subscribe_customer",
    "/subscribe_customer/INSERT subscribers",
  ]);
  expect(chain.spans.find((span) => span.name === "POST")).toMatchObject({
    service: "billing",
    attributes: { "http.response.status_code": 201 },
  });
});

test("the delete is refused by a named rule, for a verified caller", () => {
  expect(callOf("Resolve a double charge", "delete_incident")).toMatchObject({
    outcome: "denied",
    decision: {
      effect: "deny",
      source: "policy",
      rule: "agents-never-delete",
      policy: "support",
      enforced: true,
    },
    identity: { agent: "support-agent", user: "user-17", tenant: "example", assurance: "verified" },
  });
});

test("the official server's call is seen from the client alone, with no check claimed", () => {
  expect(callOf("Resolve a double charge", "read_text_file")).toMatchObject({
    side: "client",
    server: "secure-filesystem-server",
    transport: "stdio",
    outcome: "ok",
    otherViews: [],
    decision: { effect: "none" },
    identity: { assurance: "local" },
  });
});

test("found and not found both succeed, and invalid input does not", () => {
  const answer = (status) => ({ outcome: "ok", result: { value: { structuredContent: { status } } } });
  expect(chains.get("Look up three incidents").calls).toMatchObject([
    answer("Found"),
    answer("NotFound"),
    { outcome: "tool_error", error: { message: expect.stringContaining("incidentId") } },
  ]);
});

test("an agent that no rule allows is refused by default", () => {
  expect(chains.get("Refund as the reporting agent").calls).toMatchObject([
    { tool: "get_charges", outcome: "ok", decision: { rule: "anyone-may-read" } },
    { tool: "list_charges", outcome: "ok", identity: { agent: "support-server" } },
    {
      tool: "refund_charge",
      outcome: "denied",
      decision: { rule: "default_action" },
      identity: { agent: "reporting-agent" },
    },
  ]);
});

test("an application's own decision is on the hop that made it", () => {
  expect(chains.get("Refund more than the limit").calls).toMatchObject([
    { service: "support", outcome: "tool_error", decision: { effect: "allow", source: "policy" } },
    {
      service: "billing",
      outcome: "denied",
      decision: { effect: "deny", source: "application", rule: "refund-limit" },
    },
  ]);
});

test("a 401 is a refusal, and its caller is not verified", () => {
  expect(callOf("Call with a revoked token", "get_incident")).toMatchObject({
    side: "server",
    outcome: "denied",
    errorType: "401",
    decision: { effect: "deny", source: "oauth" },
    identity: { assurance: "claimed", user: null },
  });
});

test("a timeout is on record from the caller that gave up", () => {
  const call = callOf("Wait for a stalled provider", "get_charges");
  expect([call, ...call.otherViews].find((view) => view.side === "client").outcome).toBe("timeout");
});

test("the killed server's call is recovered from its journal", () => {
  expect(callOf("Export a statement as billing is killed", "build_statement")).toMatchObject({
    side: "server",
    service: "billing",
    outcome: "interrupted",
    arguments: { value: { customerId: "cus-311" } },
  });
});

test("the e-mail address and the API key arrive masked, with one token for one value", () => {
  const { email, apiKey } = callOf("Resolve a double charge", "subscribe_customer").arguments.value;
  expect(email).toMatch(/^\[email:\w+\]$/);
  expect(apiKey).toMatch(/^\[\w+:\w+\]$/);
  expect(callOf("Resolve a double charge", "delete_incident").arguments.value.requestedBy).toBe(email);
});

test("it stops cleanly, having kept neither value and nothing outside its own folder", async () => {
  expect(await demo.program.stop()).toMatchObject({ status: 0, stderr: "" });
  const rows = await textOfStore(sandbox, join(demo.home, "demo"));
  expect(rows).toContain("INC-1042");
  expect(/sk_live_\w{32}|customer-\w+@/.exec(rows + textOfFiles(demo.home))?.[0]).toBeUndefined();
  expect(["data", "journal", "mask-key"].filter((name) => existsSync(join(demo.home, name)))).toEqual([]);
});
