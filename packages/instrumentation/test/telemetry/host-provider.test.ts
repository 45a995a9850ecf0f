import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
import { context, metrics, propagation, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { NodeSDK, metrics as sdkMetrics, tracing } from "@opentelemetry/sdk-node";
import { describe, expect, onTestFinished, test } from "vitest";
import { createTestTrail } from "../../src/testing.ts";

class Reader extends sdkMetrics.MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

function startHost(settings = {}) {
  const exporter = new tracing.InMemorySpanExporter();
  const reader = new Reader();
  const sdk = new NodeSDK({
    autoDetectResources: false,
    spanProcessors: [new tracing.SimpleSpanProcessor(exporter)],
    metricReaders: [reader],
    logRecordProcessors: [],
    ...settings,
  });
  sdk.start();
  onTestFinished(async () => {
    await sdk.shutdown();
    for (const api of [trace, metrics, context, propagation]) api.disable();
  });
  return {
    spans: (name) => exporter.getFinishedSpans().filter((span) => name === undefined || span.name === name),
    async points(name) {
      const { resourceMetrics } = await reader.collect();
      const all = resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
      return all
        .filter(({ descriptor }) => descriptor.name === name)
        .flatMap(({ descriptor, dataPoints }) =>
          dataPoints.map((point) => ({ ...point, unit: descriptor.unit })),
        );
    },
  };
}

const address = ["someone", "example.com"].join("@");

async function connect({ openTelemetry = false, through = "protocol", instrumentClient = true } = {}) {
  const trail = createTestTrail();
  const server = new McpServer({ name: "store", version: "1.0.0" }, { openTelemetry });
  const client = new Client({ name: "agent", version: "1.0.0" }, { openTelemetry });
  const seen = {};
  server.registerTool("look", {}, async () => {
    seen.baggage = propagation.getActiveBaggage()?.getEntry("team")?.value;
    trace.getTracer("host").startSpan("query").end();
    return { content: [] };
  });
  server.registerTool("fail", {}, async () => {
    throw new Error(`No account for ${address}`);
  });
  const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
  trail.instrument(through === "protocol" ? server : serverEnd);
  if (instrumentClient) trail.instrument(through === "protocol" ? client : clientEnd);
  await server.connect(serverEnd);
  await client.connect(clientEnd);
  return { trail, client, seen };
}

describe.each([
  { openTelemetry: false, through: "protocol" },
  { openTelemetry: true, through: "protocol" },
  { openTelemetry: false, through: "transport" },
  { openTelemetry: true, through: "transport" },
])("with the SDK's tracing $openTelemetry, instrumenting the $through", (setUp) => {
  test("each side has one span, under the record's ids, and the handler's spans nest in it", async () => {
    const host = startHost();
    const { trail, client, seen } = await connect(setUp);
    const withBaggage = propagation.setBaggage(
      context.active(),
      propagation.createBaggage({ team: { value: "sre" } }),
    );
    const run = trace.getTracer("host").startSpan("run");
    await context.with(trace.setSpan(withBaggage, run), () => client.callTool({ name: "look" }));

    const [sent, received] = trail.calls();
    const ids = (span) => [
      span.kind,
      span.spanContext().traceId,
      span.spanContext().spanId,
      span.parentSpanContext?.spanId,
    ];
    expect(host.spans("tools/call look").map(ids)).toEqual([
      [SpanKind.SERVER, sent.traceId, received.spanId, sent.spanId],
      [SpanKind.CLIENT, run.spanContext().traceId, sent.spanId, run.spanContext().spanId],
    ]);
    expect([sent.parentSpanId, received.parentSpanId]).toEqual([run.spanContext().spanId, sent.spanId]);
    expect(host.spans("query")[0].parentSpanContext.spanId).toBe(received.spanId);
    expect(seen.baggage).toBe("sre");
    for (const span of host.spans("tools/call look")) {
      expect(span.attributes).toMatchObject({
        "mcp.method.name": "tools/call",
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "look",
        "jsonrpc.request.id": "1",
        "mcp.protocol.version": "2025-11-25",
        "tooltrail.mirror": true,
      });
    }
    for (const side of ["client", "server"]) {
      const points = await host.points(`mcp.${side}.operation.duration`);
      const ofTool = points.filter(({ attributes }) => attributes["gen_ai.tool.name"] === "look");
      expect(ofTool.map(({ value }) => value.count)).toEqual([1]);
    }
  });
});

test("errors follow the conventions, and their text is masked", async () => {
  const host = startHost();
  const { client } = await connect({ openTelemetry: true });
  await client.callTool({ name: "fail" });
  await client.callTool({ name: "missing" }).catch(() => {});
  await client.readResource({ uri: `users://${address}/profile` }).catch(() => {});

  for (const span of host.spans("tools/call fail")) {
    expect(span.attributes["error.type"]).toBe("tool_error");
    expect(span.status).toEqual({
      code: SpanStatusCode.ERROR,
      message: expect.stringMatching(/^No account for \[email:/),
    });
  }
  // An unknown tool is the caller's error, and not the server's.
  expect(
    host
      .spans("tools/call missing")
      .map(({ attributes, status }) => [
        attributes["rpc.response.status_code"],
        attributes["error.type"],
        status.code,
      ]),
  ).toEqual([
    ["-32602", undefined, SpanStatusCode.UNSET],
    ["-32602", "-32602", SpanStatusCode.ERROR],
  ]);
  expect(
    JSON.stringify(
      host.spans().map(({ name, attributes, status, events }) => [name, attributes, status, events]),
    ),
  ).not.toContain("someone");
});

test("the four histograms have the conventions' unit and bounds, and callers cannot multiply their labels", async () => {
  const host = startHost();
  const { client } = await connect();
  for (let n = 0; n < 50; n++) await client.callTool({ name: `junk_${n}` }).catch(() => {});
  await client.close();
  for (const name of ["client.operation", "server.operation", "client.session", "server.session"]) {
    const [point] = await host.points(`mcp.${name}.duration`);
    expect(point.unit).toBe("s");
    expect(point.value.buckets.boundaries).toEqual([
      0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300,
    ]);
  }
  const received = await host.points("mcp.server.operation.duration");
  expect(
    received
      .filter(({ attributes }) => attributes["mcp.method.name"] === "tools/call")
      .map(({ value }) => value.count),
  ).toEqual([50]);
});

test("a 1% sampler changes nothing in the record", async () => {
  const host = startHost({ sampler: new tracing.TraceIdRatioBasedSampler(0.01) });
  const { trail, client } = await connect();
  for (let n = 0; n < 200; n++) await client.callTool({ name: "look" });
  expect(host.spans("tools/call look").length).toBeLessThan(60);
  const sent = trail.calls({ direction: "sent", outcome: "ok" });
  const received = trail.calls({ direction: "received", outcome: "ok" });
  expect(sent).toHaveLength(200);
  expect(received.map(({ traceId, parentSpanId }) => traceId + parentSpanId)).toEqual(
    sent.map(({ traceId, spanId }) => traceId + spanId),
  );
});

test("nor does an unsampled traceparent", async () => {
  const host = startHost();
  const { trail, client } = await connect({ instrumentClient: false });
  const [traceId, parentSpanId] = ["ab".repeat(16), "cd".repeat(8)];
  await client.callTool({ name: "look", _meta: { traceparent: `00-${traceId}-${parentSpanId}-00` } });
  expect(host.spans("tools/call look")).toEqual([]);
  expect(trail.calls()).toMatchObject([{ traceId, parentSpanId, outcome: "ok" }]);
});

test("a host SDK that throws, or propagates nothing, fails no call and loses no record", async () => {
  const broken = () => {
    throw new Error("broken");
  };
  startHost({
    textMapPropagator: null,
    spanProcessors: [
      {
        onStart: (span) => span.name === "tools/call look" && broken(),
        onEnd: (span) => span.name === "tools/call fail" && broken(),
        forceFlush: async () => {},
        shutdown: async () => {},
      },
    ],
  });
  const { trail, client } = await connect();
  await client.callTool({ name: "look" });
  await client.callTool({ name: "fail" });
  const calls = trail.calls();
  expect(calls.map(({ outcome }) => outcome)).toEqual(["ok", "ok", "tool_error", "tool_error"]);
  expect([calls[1].parentSpanId, calls[3].parentSpanId]).toEqual([calls[0].spanId, calls[2].spanId]);
});
