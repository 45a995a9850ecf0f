import { EVENT } from "@tooltrail/record";
import { expect, test } from "vitest";
import { MAX_CHAIN_ROWS } from "../src/query/chain.ts";
import { useCollector } from "./support/collector.ts";
import { hex, idOf, nowUs, producer } from "./support/rows.ts";

const api = useCollector();
const under = ({ traceId, spanId, startedAt }) => ({
  traceId,
  parentSpanId: spanId,
  startedAt: startedAt + 500,
});

test("a trace holds its paired calls, spans and logs, however old, and nothing else", async () => {
  const [agent, support, billing] = [producer(), producer(), producer()];
  const asked = agent.sent({ startedAt: 1e15, tool: "help" });
  const served = support.received(asked, { arguments: '{"id":7}' });
  const passedOn = support.sent(under(served));
  const refunded = billing.received(passedOn);
  const query = billing.span({ ...under(refunded), outcome: "error", message: "deadlock" });
  const line = billing.log({ traceId: asked.traceId, spanId: refunded.spanId, message: "retrying" });
  await api.send([
    line,
    query,
    refunded,
    passedOn,
    served,
    asked,
    agent.sent(),
    agent.log({ message: "other" }),
  ]);

  expect(await api.chain(asked.traceId)).toMatchObject({
    chainId: asked.traceId,
    inferred: false,
    truncated: false,
    calls: [
      { id: idOf(served), arguments: { value: { id: 7 } }, otherViews: [{ id: idOf(asked) }] },
      { id: idOf(refunded), otherViews: [{ parentSpanId: served.spanId }] },
    ],
    spans: [{ parentSpanId: refunded.spanId, outcome: "error", message: "deadlock" }],
    logs: [{ spanId: refunded.spanId, message: "retrying", event: null }],
  });
  expect((await api.get(`/api/v1/chains/${hex(16)}`)).status).toBe(404);
});

test("an inferred chain is whole from its own id and from any trace inside it", async () => {
  const [server, downstream, inferredChainId] = [producer(), producer(), hex(16)];
  const calls = [0, 1000].map((offset) => server.call({ inferredChainId, startedAt: 1e15 + offset }));
  const nested = downstream.call({ ...under(calls[1]), tool: "lookup" });
  await api.send([
    ...calls,
    nested,
    server.log({ inferredChainId, name: EVENT.connectionClose }),
    server.call(),
  ]);

  const whole = [...calls, nested].map(idOf);
  for (const id of [inferredChainId, calls[0].traceId, nested.traceId]) {
    expect(await api.chain(id)).toMatchObject({
      chainId: inferredChainId,
      inferred: true,
      calls: whole.map((id) => ({ id, chainId: inferredChainId, chainInferred: true })),
      logs: [{ event: EVENT.connectionClose }],
    });
    expect((await api.calls(`chainId=${id}`)).map((call) => call.id)).toEqual(whole.toReversed());
  }
  expect(await api.calls(`chainId=${hex(16)}`)).toEqual([]);
});

test("the rounds of a call are one call under its first ids, with the children of every round", async () => {
  const server = producer();
  const first = server.call({ outcome: "input_required", arguments: '{"id":7}' });
  const second = server.later(first, { spanId: hex(8), arguments: "" });
  const third = server.later(second, { traceId: hex(16), spanId: hex(8), outcome: "ok" });
  await api.send([first, second, third, server.span(under(second)), server.span(under(third))]);

  for (const { traceId } of [first, third]) {
    const { calls, spans } = await api.chain(traceId);
    expect(calls).toMatchObject([
      {
        traceId: first.traceId,
        spanId: first.spanId,
        outcome: "ok",
        arguments: { value: { id: 7 } },
        steps: [{ spanId: first.spanId }, { spanId: second.spanId }],
        lastSpan: { traceId: third.traceId, spanId: third.spanId },
      },
    ]);
    expect(spans.map((span) => span.parentSpanId)).toEqual([first.spanId, third.spanId]);
  }
});

test("a chain past the cap gives its oldest rows and says so, and the list still has its calls", async () => {
  const [trail, traceId, start] = [producer({ inferredChainId: hex(16) }), hex(16), nowUs()];
  const spans = Array.from({ length: MAX_CHAIN_ROWS }, (_, at) =>
    trail.span({ traceId, startedAt: start + at }),
  );
  for (let from = 0; from < MAX_CHAIN_ROWS; from += 10_000) await api.send(spans.slice(from, from + 10_000));
  expect((await api.json(`/api/v1/chains/${traceId}`)).truncated).toBe(false);

  const beyond = trail.call({ startedAt: start + MAX_CHAIN_ROWS });
  await api.send([beyond]);
  const chain = await api.json(`/api/v1/chains/${traceId}`);
  expect([chain.truncated, chain.spans.length, chain.calls]).toEqual([true, MAX_CHAIN_ROWS, []]);
  expect(await api.calls(`chainId=${traceId}`)).toMatchObject([{ id: idOf(beyond) }]);
});

test("payloads too large for one answer cost a chain its payloads, not its calls", async () => {
  const trail = producer({ traceId: hex(16), result: JSON.stringify("x".repeat(1_000_000)) });
  for (let request = 0; request < 10; request++)
    await api.send(Array.from({ length: 14 }, () => trail.call()));
  const { calls, truncated } = await api.chain(trail.call().traceId);
  expect([calls.length, truncated, calls[0].result]).toEqual([140, true, undefined]);
});
