import { expect } from "vitest";
import { events, eventually, newGate, outcomes, text, toolCall, watchedTrail } from "../support/helpers.ts";
import { ANYTHING } from "../support/rig.ts";

function withoutTraceContext(message) {
  const copy = JSON.parse(JSON.stringify(message));
  const meta = copy.params?._meta;
  if (!meta) return copy;
  delete meta.traceparent;
  delete meta.tracestate;
  if (Object.keys(meta).length === 0) delete copy.params._meta;
  if (Object.keys(copy.params).length === 0) delete copy.params;
  return copy;
}

function deepFreeze(value) {
  for (const member of Object.values(value)) if (typeof member === "object") deepFreeze(member);
  return Object.freeze(value);
}

async function reportProgress(_args, { notify, meta: { progressToken } }) {
  for (const progress of [1, 2, 3])
    await notify({ method: "notifications/progress", params: { progressToken, progress } });
  return text("done");
}

function offerEverything(server) {
  server.registerResource("readme", "file:///docs/readme.md", {}, ({ href }) => ({
    contents: [{ uri: href, text: "Hello." }],
  }));
  server.registerPrompt("greet", {}, () => ({ messages: [] }));
  server.server.fallbackRequestHandler = async () => ({ answered: true });
}

const SERVER_REQUESTS = {
  ping: undefined,
  "roots/list": undefined,
  "sampling/createMessage": { messages: [], maxTokens: 5 },
  "elicitation/create": { message: "Sure?", requestedSchema: { type: "object", properties: {} } },
  "acme/ask": { about: 1 },
};

export const CALLS = [
  {
    name: "a result passed on from another server does not rename this one",
    needs: [],
    async run(open) {
      const _meta = { "io.modelcontextprotocol/serverInfo": { name: "another", version: "9" } };
      const rig = await open({ tools: { relay: () => ({ ...text("theirs"), _meta }) } });
      await rig.call("echo");
      await rig.call("relay");
      for (const side of rig.sides) {
        const [first, second] = side.calls().map(({ server }) => server);
        expect(second).toBe(first);
      }
    },
  },
  {
    name: "no message changes but for trace context",
    async run(open) {
      const converse = async (bare) => {
        const rig = await open({ bare, tools: { work: reportProgress }, extend: offerEverything });
        await rig.mcp.listTools();
        await rig.call("echo", { note: "é😀", list: [1, null] }, { _meta: { "acme/hint": 1 } });
        await rig.call("work", {}, { onprogress() {} });
        await rig.call("missing").catch(() => {});
        await rig.request("acme/custom", { a: 1 });
        return [...rig.sent, ...rig.received];
      };
      const [plain, traced] = [await converse(true), await converse(false)];
      expect(traced).not.toEqual(plain);
      expect(traced.map(withoutTraceContext)).toEqual(plain.map(withoutTraceContext));
    },
  },
  {
    name: "the caller's and the handler's objects are left as they were",
    async run(open) {
      const result = deepFreeze({ ...text("fine"), _meta: { "acme/hint": 1 } });
      const rig = await open({ tools: { fixed: () => result } });
      const message = toolCall("mine", "fixed", { email: "someone@example.com" });
      message.params._meta = { "acme/hint": 1 };
      await rig.send(deepFreeze(message));
      expect((await rig.answerTo("mine")).result).toMatchObject(result);
      expect(rig.sent.at(-1).params._meta.traceparent).toMatch(/^00-/);
      for (const side of rig.sides) expect(outcomes(side)).toEqual(["ok"]);
    },
  },
  {
    name: "each side records a call once, and the two records pair",
    async run(open, { transport, revision, stateless, modern, carrier }) {
      const rig = await open();
      await rig.call("echo", { count: 2 });
      const [[served, ...moreServed], [made, ...moreMade]] = rig.sides.map((side) => side.calls());
      expect([moreServed, moreMade]).toEqual([[], []]);
      const shared = {
        tool: "echo",
        outcome: "ok",
        transport,
        protocolVersion: revision,
        arguments: { count: 2 },
      };
      expect(made).toMatchObject({ ...shared, side: "client", server: "test-server", client: "test-host" });
      expect(served).toMatchObject({
        ...shared,
        side: "server",
        traceId: made.traceId,
        parentSpanId: made.spanId,
        requestId: made.requestId,
        // Without a session, a request of an older revision does not say who sent it.
        client: stateless && !modern ? "" : "test-host",
      });
      expect(served.session !== "").toBe(carrier === "stateful" || carrier === "sse");
      expect(made.session !== "").toBe(served.session !== "");
      expect(served.decision.effect).toBe("none");
    },
  },
  {
    name: "every request and notification to a server is recorded, unknown ones too",
    async run(open, { modern }) {
      const rig = await open({ extend: offerEverything });
      const requests = {
        "tools/list": {},
        "resources/list": {},
        "resources/templates/list": {},
        "resources/read": { uri: "file:///docs/readme.md" },
        "prompts/list": {},
        "prompts/get": { name: "greet" },
        "acme/custom": { a: 1 },
        ...(!modern && { ping: {}, "logging/setLevel": { level: "info" } }),
      };
      for (const [method, params] of Object.entries(requests)) await rig.request(method, params);
      await rig.mcp.notification({ method: "notifications/acme/seen" });
      const opening = modern ? ["server/discover"] : ["initialize", "notifications/initialized"];
      const methods = [...opening, ...Object.keys(requests), "notifications/acme/seen"];
      for (const side of rig.sides) {
        await eventually(() =>
          expect(side.calls({ method: "*" }).map(({ method, outcome }) => [method, outcome])).toEqual(
            methods.map((method) => [method, "ok"]),
          ),
        );
        expect(side.calls({ method: "prompts/get" })[0].prompt).toBe("greet");
        expect(side.calls({ method: "resources/read" })[0].resourceUri).toBe("file:///docs/readme.md");
      }
    },
  },
  {
    name: "every request and notification to a client is recorded under the call that made it",
    needs: ["an older revision", "a server that outlasts a request"],
    async run(open) {
      const ask = async (_args, { request, notify }) => {
        for (const [method, params] of Object.entries(SERVER_REQUESTS))
          await request({ method, params }, ANYTHING);
        await notify({ method: "notifications/acme/done" });
        return text("asked");
      };
      const rig = await open({ tools: { ask }, answer: () => ({ action: "decline" }) });
      expect(await rig.call("ask")).toEqual(text("asked"));
      const [call] = rig.server.calls();
      for (const method of [...Object.keys(SERVER_REQUESTS), "notifications/acme/done"]) {
        const [sent] = rig.server.calls({ method });
        expect(sent).toMatchObject({ direction: "sent", outcome: "ok", parentSpanId: call.spanId });
        expect(rig.client.calls({ method })).toMatchObject([
          { direction: "received", outcome: "ok", traceId: call.traceId, parentSpanId: sent.spanId },
        ]);
      }
    },
  },
  {
    name: "progress reaches the caller, and is counted on its call",
    async run(open) {
      const rig = await open({ tools: { work: reportProgress } });
      await rig.call("work", {}, { onprogress() {} });
      expect(rig.received.filter(({ method }) => method === "notifications/progress")).toHaveLength(3);
      for (const side of rig.sides) {
        expect(side.calls()[0].attributes["tooltrail.progress.count"]).toBe(3);
        expect(side.calls({ method: "notifications/progress" })).toEqual([]);
      }
    },
  },
  {
    name: 'the ids 0 and "0" are two calls',
    async run(open) {
      const gate = newGate();
      const rig = await open({
        tools: { slow: () => gate.opened.then(() => ({ ...text("no"), isError: true })) },
      });
      const sending = rig.send(toolCall(0, "slow"));
      await rig.started();
      await rig.send(toolCall("0", "echo"));
      await rig.answerTo("0");
      for (const side of rig.sides) expect(outcomes(side)).toEqual(["running", "ok"]);
      gate.open();
      await sending;
      for (const side of rig.sides)
        await eventually(() => expect(outcomes(side)).toEqual(["tool_error", "ok"]));
    },
  },
  {
    name: "an id that is reused while open hides neither call, and each gets its own outcome",
    needs: ["answers that are not routed by id"],
    async run(open) {
      const gate = newGate();
      const rig = await open({
        tools: { slow: () => gate.opened.then(() => ({ ...text("no"), isError: true })) },
      });
      const sending = rig.sendUntraced(toolCall(77, "slow"));
      await rig.started();
      await rig.sendUntraced(toolCall(77, "echo"));
      await eventually(() => expect(outcomes(rig.server)).toEqual(["running", "ok"]));
      gate.open();
      await sending;
      await eventually(() => expect(outcomes(rig.server)).toEqual(["tool_error", "ok"]));
    },
  },
  {
    name: "concurrent handlers each see their own call",
    async run(open) {
      const gate = newGate();
      const decide = async ({ number }, { trail }) => {
        await gate.opened;
        trail.recordDecision({ effect: "allow", rule: `rule-${number}` });
        return text("fine");
      };
      const rig = await open({ tools: { decide } });
      const calls = [1, 2, 3, 4].map((number) => rig.call("decide", { number }));
      await rig.started(4);
      gate.open();
      await Promise.all(calls);
      const seen = rig.server.calls().map((call) => [call.arguments.number, call.decision.rule]);
      expect(seen.sort()).toEqual([1, 2, 3, 4].map((number) => [number, `rule-${number}`]));
    },
  },
  {
    name: "a connection's start and close are recorded once",
    async run(open, { stateless, carrier }) {
      const rig = await open();
      await rig.call("echo");
      await rig.mcp.close();
      const phases = (side) => [
        events(side, "connection.start").length,
        events(side, "connection.close").length,
      ];
      expect(phases(rig.client)).toEqual([1, 1]);
      // A stateless server has no connection to speak of, and a session outlives its client.
      const expected = stateless ? [0, 0] : [1, carrier === "stateful" ? 0 : 1];
      await eventually(() => expect(phases(rig.server)).toEqual(expected));
    },
  },
  {
    name: "a client that asks for the 2026 revision first, and falls back, has both attempts recorded",
    needs: ["a v2 client", "a v1 server"],
    async run(open) {
      const clientOptions = { versionNegotiation: { mode: "auto" }, supportedProtocolVersions: undefined };
      const rig = await open({ clientOptions });
      await rig.call("echo");
      await rig.server.flush();
      for (const side of rig.sides) {
        expect(side.calls({ method: "*" })).toMatchObject([
          { method: "server/discover", outcome: "error" },
          { method: "initialize", outcome: "ok" },
          { method: "notifications/initialized" },
          { method: "tools/call", outcome: "ok", protocolVersion: "2025-11-25" },
        ]);
      }
      expect(events(rig.client, "connection.start")).toHaveLength(1);
    },
  },
  {
    name: "instrumenting again, or after connecting, records each call once",
    async run(open, { stateless }) {
      const rig = await open();
      const late = watchedTrail();
      for (const trail of [rig.client, late, late]) {
        expect(trail.instrument(rig.mcp)).toBe(rig.mcp);
        trail.instrument(rig.transport);
      }
      for (const trail of [rig.server, late]) trail.instrument(rig.mcpServer);
      await rig.call("echo");
      for (const side of rig.sides) expect(outcomes(side)).toEqual(["ok"]);
      expect(outcomes(late, { side: "client" })).toEqual(["ok"]);
      expect(outcomes(late, { side: "server" })).toEqual(stateless ? [] : ["ok"]);
    },
  },
];
