import { PassThrough } from "node:stream";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { propagation, trace } from "@opentelemetry/api";
import { pino } from "pino";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { createTestTrail } from "../../src/testing.ts";
import { warnOnce } from "../../src/warn.ts";
import {
  bareTransport,
  eventually,
  outcomes,
  POLICY,
  policy,
  privateWord,
  text,
  toolCall,
} from "./support/helpers.ts";
import { openRig } from "./support/rig.ts";
import { SDKS } from "./support/sdks.ts";
import { SETUPS } from "./support/setups.ts";

vi.mock("../../src/warn.ts", async (original) => ({ ...(await original()), warnOnce: vi.fn() }));
beforeEach(() => void vi.mocked(warnOnce).mockClear());

const warnings = () =>
  vi
    .mocked(warnOnce)
    .mock.calls.map(([, words]) => words)
    .join("\n");
const [LEGACY, MODERN] = [false, true].map((modern) => SETUPS.find((setup) => setup.modern === modern));

describe("options", () => {
  test.each([
    [{ polcy: "a.yaml" }, /no option polcy.*policy/],
    [{ policy: ["a.yaml"] }, /policy must be a path/],
    [{ policy: null }, /policy must be a path/],
    [{ policy: {} }, /policy\.files must be a list/],
    [{ policy: { files: ["a.yaml"], strategy: "first" } }, /policy\.strategy must be one of/],
    [{ capture: "content" }, /capture must be an object/],
    [{ capture: { tools: { echo: { result: "content" } } } }, /no option capture\.tools\.echo\.result/],
    [{ capture: { fields: { note: "all" } } }, /capture\.fields\.note must be one of "shape"/],
    [{ masking: { patterns: [{ class: "badge", pattern: "B-\\d+" }] } }, /pattern/],
    [{ logger: () => {} }, /logger must be "stderr"/],
    [{ strict: "true" }, /strict must be one of/],
    [{ identify: "sub" }, /identify must be a function/],
    [{ journal: { maxBytes: 10 } }, /maxBytes must be at least/],
    ["billing", /must be an object/],
  ])("%j is refused with its cause", (options, message) => {
    expect(() => createTestTrail(options)).toThrow(message);
  });

  test("what cannot be instrumented is refused", () => {
    const trail = createTestTrail();
    for (const target of [undefined, {}, Promise.resolve()])
      expect(() => trail.instrument(target)).toThrow(/takes an McpServer/);
    expect(() => trail.instrumentFetch({ fetch() {} })).toThrow(/handler\.fetch/);
    expect(() => trail.instrument(bareTransport(trail), { policy: "a.yaml" })).toThrow(/createTrail/);
  });
});

describe("a policy", () => {
  describe.each([LEGACY, MODERN])("under $revision", (setup) => {
    test.each([
      ["malformed", () => policy("rules: [")],
      ["unmatchable", () => policy(POLICY.replace("==", "="))],
      ["missing", () => "no/such/policy.yaml"],
    ])("that is %s refuses every tool call on either side, and says why", async (_fault, make) => {
      for (const side of ["server", "client"]) {
        const rig = await openRig(setup, { [side]: { policy: make() } });
        expect(await rig.call("echo")).toMatchObject({ isError: true });
        expect((await rig.mcp.listTools()).tools).not.toEqual([]);
        expect(rig.ran).toEqual([]);
        expect(rig[side].refused()).toMatchObject([{ decision: { rule: "policy_not_loaded" } }]);
      }
      expect(warnings()).toMatch(/policy\.yaml.*every tool call is refused/s);
    });
  });

  test("is left out with policy: false, until any instrument() asks for it", () => {
    const trail = createTestTrail({ policy: policy() });
    const transport = trail.instrument(
      { async start() {}, async send() {}, onmessage() {} },
      { policy: false },
    );
    transport.onmessage(toolCall(undefined, "erase"));
    trail.instrument(transport).onmessage(toolCall(undefined, "erase"));
    trail.instrument(transport, { policy: false }).onmessage(toolCall(undefined, "erase"));
    expect(outcomes(trail)).toEqual(["ok", "denied", "denied"]);
  });
});

test("identify maps a token to a caller, and one that throws leaves only the client id", () => {
  const trail = createTestTrail({ identify: ({ extra }) => ({ user: extra.person.id }) });
  const transport = bareTransport(trail);
  for (const extra of [{ person: { id: "user-1" } }, { sub: "user-2" }])
    transport.onmessage(toolCall(undefined, "echo"), { authInfo: { clientId: "client-1", extra } });
  expect(trail.calls().map(({ identity }) => [identity.user, identity.clientId])).toEqual([
    ["user-1", "client-1"],
    ["", "client-1"],
  ]);
  expect(warnings()).toContain("the identify option threw");
});

describe("recordDecision", () => {
  test("reports a mistake, and never throws", async () => {
    const decide = (_args, { trail }) => {
      for (const wrong of [undefined, { effect: "denied" }, { effect: "deny", source: "me" }])
        trail.recordDecision(wrong);
      return text("fine");
    };
    const rig = await openRig(LEGACY, { tools: { decide } });
    await rig.call("decide");
    rig.server.recordDecision({ effect: "deny" });
    expect(rig.server.calls()).toMatchObject([{ outcome: "ok", decision: { effect: "none" } }]);
    expect(warnings()).toMatch(/an effect of allow.*inside the handler/s);
  });

  test("is put on no call, rather than the wrong one, where only serveStdio's transport is instrumented", async () => {
    const trail = createTestTrail();
    const input = new PassThrough();
    const makeServer = () => {
      const server = new SDKS.v2.McpServer({ name: "test-server", version: "1" });
      server.registerTool("decide", {}, () => {
        trail.recordDecision({ effect: "deny" });
        return text("no");
      });
      server.registerTool("echo", {}, () => text("fine"));
      return server;
    };
    const serving = serveStdio(makeServer, {
      transport: trail.instrument(new SDKS.v2.StdioServerTransport(input, new PassThrough())),
    });
    input.write(
      [toolCall(1, "echo"), toolCall(2, "decide")].map((message) => `${JSON.stringify(message)}\n`).join(""),
    );
    await eventually(() => expect(outcomes(trail)).toEqual(["ok", "ok"]));
    expect(warnings()).toContain("inside the handler of an instrumented server");
    await serving.close();
  });
});

test("chain() puts the calls made in it in one chain, and passes on what its work returns or throws", async () => {
  const rig = await openRig(LEGACY);
  expect(
    await rig.client.chain("run", async () => [await rig.call("erase"), await rig.call("lookup")]),
  ).toEqual([text("erased"), text("found")]);
  await expect(rig.client.chain("run", () => Promise.reject(new Error("Gave up.")))).rejects.toThrow(
    "Gave up.",
  );
  await rig.call("echo");
  const chains = rig.server.calls().map(({ chainId }) => chainId);
  expect(chains.map((chain) => chains.indexOf(chain))).toEqual([0, 0, 2]);
});

test("a host whose OpenTelemetry is broken still has its calls served, recorded and paired", async () => {
  const broken = () => {
    throw new Error("Broken.");
  };
  trace.setGlobalTracerProvider({ getTracer: () => ({ startSpan: broken }) });
  propagation.setGlobalPropagator({ inject() {}, extract: broken, fields: () => [] });
  onTestFinished(() => {
    trace.disable();
    propagation.disable();
  });
  const rig = await openRig(MODERN);
  expect(await rig.call("erase", {}, { _meta: { baggage: "a=b" } })).toMatchObject(text("erased"));
  expect(rig.server.calls()).toMatchObject([{ outcome: "ok", parentSpanId: rig.client.calls()[0].spanId }]);
});

describe("the log line", () => {
  test("through pino has the call's facts and none of its content", async () => {
    const lines = [];
    const logger = pino({}, { write: (line) => lines.push(JSON.parse(line)) });
    const rig = await openRig(LEGACY, { server: { logger, policy: policy(), agent: "agent-1" } });
    const about = privateWord();
    await rig.call("echo", { about });
    await rig.call("erase");
    const [{ id, traceId, durationMs }] = rig.server.calls();
    expect(lines.filter(({ tool }) => tool)).toMatchObject([
      {
        level: 30,
        msg: "tools/call echo: ok",
        callId: id,
        traceId,
        durationMs,
        agent: "agent-1",
        effect: "allow",
        resultBytes: expect.toSatisfy((bytes) => bytes > 40),
      },
      { level: 40, tool: "erase", outcome: "denied", rule: "no-erasing" },
    ]);
    expect(JSON.stringify(lines)).not.toContain(about);
  });

  test.each([
    ["throws", () => JSON.parse("")],
    ["rejects", () => Promise.reject(new Error("Full."))],
  ])("from a logger that %s costs no call and no record", async (_how, info) => {
    const rig = await openRig(LEGACY, { server: { logger: { info } } });
    expect(await rig.call("erase")).toEqual(text("erased"));
    expect(outcomes(rig.server)).toEqual(["ok"]);
    expect(warnings()).toContain("the logger threw");
  });
});

test("a test trail filters its calls, and forgets them when cleared", async () => {
  const rig = await openRig(LEGACY);
  await rig.call("echo");
  await rig.call("lookup");
  expect(rig.server.calls({ tool: "lookup", outcome: undefined })).toMatchObject([{ tool: "lookup" }]);
  expect(rig.server.calls({ side: "client" })).toEqual([]);
  rig.server.clear();
  expect([rig.server.calls({ method: "*" }), rig.server.logs()]).toEqual([[], []]);
});

test("a secret that a schema gives as a default is not in the recorded definition", async () => {
  const trail = createTestTrail();
  const secret = privateWord();
  const properties = {
    password: { type: "string", default: secret },
    order: { enum: ["newest first"], default: "newest first" },
  };
  const wire = bareTransport(trail);
  wire.onmessage({ jsonrpc: "2.0", id: 1, method: "tools/list" });
  await wire.send({
    jsonrpc: "2.0",
    id: 1,
    result: { tools: [{ name: "sign_in", inputSchema: { type: "object", properties } }] },
  });
  const { attributes } = trail.logs().find(({ event }) => event === "tooltrail.catalogue.tool");
  expect(JSON.parse(attributes["tooltrail.tool.definition"]).inputSchema.properties).toEqual({
    ...properties,
    password: { type: "string", default: expect.stringMatching(/^\[secret:/) },
  });
});
