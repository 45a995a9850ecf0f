import { createMasker } from "@tooltrail/masking";
import { EVENT, formatIngestKey, SILENT_AFTER_MS } from "@tooltrail/record";
import { eventPageSchema, facetsSchema } from "@tooltrail/record/api";
import { afterEach, describe, expect, test, vi } from "vitest";
import { secrets, useCollector } from "./support/collector.ts";
import { hex, idOf, nowUs, producer, row } from "./support/rows.ts";

const api = useCollector();
const ids = async (query) => (await api.calls(query)).map((call) => call.id);
const facets = async (query) => facetsSchema.parse(await api.json(`/api/v1/facets?${query}`));
const masker = createMasker({ key: secrets.maskKey });

afterEach(() => vi.useRealTimers());

describe("one call", () => {
  test("comes back as it was sent, with payloads only when asked for by id", async () => {
    const sent = producer().call({
      startedAt: Date.UTC(2026, 7, 1, 12) * 1000 + 42,
      durationUs: 1500,
      user: "üser-1",
      scopes: ["read", "write"],
      assurance: "verified",
      outcome: "denied",
      effect: "deny",
      rule: "owner-only",
      enforced: true,
      arguments: '{"to":"[email:abc]"}',
      argumentsBytes: 30,
      argumentsFound: ["email:abc"],
      errorType: "tool_error",
      message: "not the owner",
    });
    await api.send([sent]);

    const [listed] = await api.calls(`traceId=${sent.traceId.toUpperCase()}`);
    expect(listed).toMatchObject({
      id: idOf(sent),
      chainId: sent.traceId,
      parentSpanId: null,
      startedAt: "2026-08-01T12:00:00.000042Z",
      durationMs: 1.5,
      identity: { user: "üser-1", agent: null, scopes: ["read", "write"], assurance: "verified" },
      decision: { effect: "deny", rule: "owner-only", enforced: true },
    });
    expect(listed).not.toHaveProperty("arguments");
    expect(await api.call(idOf(sent))).toMatchObject({
      ...listed,
      arguments: { value: { to: "[email:abc]" }, bytes: 30, found: [{ class: "email", token: "abc" }] },
      result: null,
      error: { type: "tool_error", message: "not the owner" },
    });
  });

  test("is readable even if its payload is not JSON or is nested without end", async () => {
    const sent = producer().call({ arguments: "{oops", result: "[".repeat(50_000) + "]".repeat(50_000) });
    await api.send([sent]);
    const call = await api.call(idOf(sent));
    expect([call.arguments.value, call.result.value]).toEqual([sent.arguments, sent.result]);
  });

  test("of another SDK gets an id of the collector's choosing, also where span ids repeat", async () => {
    const shared = { kind: "call", traceId: hex(16), spanId: hex(8), startedAt: nowUs(), spanKind: "server" };
    await api.send(["a", "b"].map((tool) => row({ ...shared, method: "tools/call", tool, call: 7 })));
    const calls = await api.calls(`traceId=${shared.traceId}`);
    expect(calls.map((call) => [call.tool, call.possiblySampled])).toEqual([
      ["b", true],
      ["a", true],
    ]);
    for (const { id, tool } of calls) expect((await api.call(id)).tool).toBe(tool);
  });

  test("is 404 for an id that nothing has", async () => {
    for (const id of ["1-2-3", "nonsense", "zzzzzzzzzzz-x0-zzzzzzzzzzz"])
      expect((await api.get(`/api/v1/calls/${id}`)).status).toBe(404);
  });
});

describe("the last word", () => {
  test("is all that is shown, filtered on and counted, in whatever order rows arrive", async () => {
    const service = hex(4);
    const trail = producer({ service });
    const running = trail.call({ step: 0, outcome: "running", effect: "none" });
    await api.send([trail.later(running, { outcome: "error", effect: "allow" })]);
    await api.send([running]);

    expect(await api.calls(`service=${service}`)).toMatchObject([{ outcome: "error" }]);
    expect(await ids(`service=${service}&outcome=running`)).toEqual([]);
    expect(await ids(`service=${service}&effect=none`)).toEqual([]);
    expect((await api.call(idOf(running))).steps).toMatchObject([{ outcome: "running" }]);
    expect((await facets(`service=${service}&fields=outcome,effect`)).facets).toEqual({
      outcome: [{ value: "error", count: 1 }],
      effect: [{ value: "allow", count: 1 }],
    });
  });

  test("is the live row's where a journal was recovered by mistake", async () => {
    const service = hex(4);
    const live = producer({ service }).call();
    await api.send([live, { ...live, recovered: true, outcome: "interrupted" }]);
    expect(await api.calls(`service=${service}`)).toMatchObject([{ outcome: "ok" }]);
    expect((await facets(`service=${service}&fields=outcome`)).facets.outcome).toEqual([
      { value: "ok", count: 1 },
    ]);
  });

  test("`running` reads as `unknown` only while its producer is silent", async () => {
    const service = hex(4);
    const trail = producer({ service });
    await api.send([trail.call({ outcome: "running", startedAt: nowUs() - 86_400e6 })]);
    const seenAs = async () => [
      (await api.calls(`service=${service}`))[0].outcome,
      (await facets(`service=${service}&fields=outcome`)).facets.outcome[0].value,
      (await ids(`service=${service}&outcome=running`)).length,
      (await ids(`service=${service}&outcome=unknown`)).length,
    ];
    expect(await seenAs()).toEqual(["running", "running", 1, 0]);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + SILENT_AFTER_MS + 1000 });
    expect(await seenAs()).toEqual(["unknown", "unknown", 0, 1]);
    await api.send([trail.log({ name: EVENT.heartbeat })]);
    expect(await seenAs()).toEqual(["running", "running", 1, 0]);
  });
});

describe("a call seen from several sides", () => {
  test("is one call under either id and either filter, with the receiver on top despite its clock", async () => {
    const tool = hex(4);
    const sent = producer({ service: "agent" }).sent({ tool });
    const relayed = producer({ service: "gateway" }).received(sent, { side: "proxy" });
    const received = producer().received(relayed, { startedAt: sent.startedAt - 400 * 86_400e6 });
    await api.send([received, sent, relayed]);

    const expected = { id: idOf(received), otherViews: [{ id: idOf(sent) }, { id: idOf(relayed) }] };
    for (const filter of [
      "",
      "&service=agent",
      "&service=billing",
      "&side=proxy",
      "&side=client&side=server",
    ])
      expect(await api.calls(`tool=${tool}${filter}`)).toMatchObject([expected]);
    for (const view of [sent, relayed, received]) expect(await api.call(idOf(view))).toMatchObject(expected);
    expect((await facets(`tool=${tool}&fields=tool`)).facets.tool).toEqual([{ value: tool, count: 1 }]);
  });

  test("stays two calls when a caller reuses its ids", async () => {
    const sent = producer().sent();
    const server = producer();
    const [first, again] = [
      server.received(sent),
      server.received(sent, { startedAt: sent.startedAt + 999 }),
    ];
    await api.send([again, sent, first]);
    expect(await api.calls(`traceId=${sent.traceId}`)).toMatchObject([
      { id: idOf(again), otherViews: [] },
      { id: idOf(first), otherViews: [{ id: idOf(sent) }] },
    ]);
    expect((await facets(`traceId=${sent.traceId}&fields=tool`)).facets.tool[0].count).toBe(2);
  });

  const found = { maskKeyId: "k1", argumentsBytes: 9, argumentsFound: ["email:a"] };
  test.each([
    [{ outcome: "timeout" }, { outcome: "cancelled" }, ["outcome"]],
    [{ outcome: "ok" }, { outcome: "denied" }, ["outcome"]],
    [{ outcome: "tool_error" }, { outcome: "denied" }, []],
    [{ outcome: "ok" }, { outcome: "running" }, []],
    [{ outcome: "ok" }, { outcome: "input_required" }, ["outcome"]],
    [found, found, []],
    [found, { ...found, argumentsFound: ["email:b"] }, ["arguments"]],
    [found, { ...found, argumentsFound: ["email:b"], maskKeyId: "k2" }, []],
    [found, { ...found, argumentsBytes: 5, argumentsCut: true }, []],
    [{ ...found, resultBytes: 5 }, { ...found, resultBytes: 6 }, ["result"]],
  ])("%j against %j disagrees on %j", async (sender, receiver, disagreements) => {
    const sent = producer().sent(sender);
    await api.send([sent, producer().received(sent, receiver)]);
    expect((await api.call(idOf(sent))).disagreements).toEqual(disagreements);
  });
});

describe("filters", () => {
  test("take `from` as included and `to` as excluded, to the microsecond", async () => {
    const trail = producer({ service: hex(4) });
    const calls = [1, 2, 3].map((micros) => trail.call({ startedAt: Date.UTC(2020, 0) * 1000 + micros }));
    await api.send(calls);
    const within = (range) => ids(`service=${calls[0].service}&${range}`);
    expect(await within("from=2020-01-01T00:00:00.000002Z&to=2020-01-01T01:00:00.000003%2B01:00")).toEqual([
      idOf(calls[1]),
    ]);
    expect(await within("from=2020-01-01&to=9999-01-01T00:00Z")).toHaveLength(3);
  });

  test("`q` finds part of a name, a whole id, and a value that is stored nowhere", async () => {
    const address = `${hex(4)}@example.com`;
    const masked = masker.value({ to: address }, { level: "fields" });
    const trail = producer({ maskKeyId: masker.keyId });
    const mailed = trail.call({
      arguments: masked.json,
      argumentsFound: masked.found,
      agent: `Ünique-${hex(4)}`,
    });
    const answered = trail.call({ resultFound: masked.found });
    await api.send([mailed, answered, trail.call(), producer({ maskKeyId: "retired" }).call()]);

    for (const q of [
      mailed.agent.slice(0, -1).toLowerCase(),
      mailed.traceId,
      mailed.spanId,
      ` ${idOf(mailed)} `,
    ])
      expect(await ids(new URLSearchParams({ q }))).toEqual([idOf(mailed)]);
    const { calls, unsearchedMaskKeyIds } = await api.page(`q=${address.toUpperCase()}`);
    expect(calls.map((call) => call.id)).toEqual([idOf(answered), idOf(mailed)]);
    expect(unsearchedMaskKeyIds).toContain("retired");
    expect(unsearchedMaskKeyIds).not.toContain(masker.keyId);
  });
});

test("events come newest first, page by page, and heartbeats only by name", async () => {
  const service = hex(4);
  const trail = producer({ service, startedAt: nowUs() });
  await api.send([
    trail.log({ name: EVENT.processStart }),
    trail.log({ name: EVENT.heartbeat }),
    trail.log({ message: "tied" }),
    trail.log({ message: "old", startedAt: 1e15 }),
  ]);
  const page = async (query) =>
    eventPageSchema.parse(await api.json(`/api/v1/events?service=${service}&${query}`));
  const first = await page("limit=1");
  const rest = await page(`limit=2&cursor=${first.nextCursor}`);
  expect([...first.events, ...rest.events].map((each) => each.event ?? each.message)).toEqual([
    "tied",
    EVENT.processStart,
    "old",
  ]);
  expect(rest.nextCursor).toBeNull();
  expect((await page(`name=${EVENT.heartbeat}`)).events).toMatchObject([{ event: EVENT.heartbeat }]);
});

test("another workspace in the same folder sees nothing of this one, and its numbers are its own", async () => {
  const call = producer().call();
  await api.send([call]);
  const ingestKey = formatIngestKey("other", hex(24));
  await api.restart({ ingestKey });
  expect(await api.calls()).toEqual([]);
  expect((await api.json("/api/v1/events")).events).toEqual([]);
  expect((await facets("fields=tool")).facets.tool).toEqual([]);
  for (const path of [`calls/${idOf(call)}`, `chains/${call.traceId}`])
    expect((await api.get(`/api/v1/${path}`)).status).toBe(404);
  await api.send([call], ingestKey);
  expect(await ids("")).toEqual([idOf(call)]);
  await api.restart();
});
