import { Metadata } from "@grpc/grpc-js";
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPLogExporter as GrpcLogs } from "@opentelemetry/exporter-logs-otlp-grpc";
import { OTLPLogExporter as JsonLogs } from "@opentelemetry/exporter-logs-otlp-http";
import { OTLPLogExporter as ProtobufLogs } from "@opentelemetry/exporter-logs-otlp-proto";
import { OTLPTraceExporter as GrpcTraces } from "@opentelemetry/exporter-trace-otlp-grpc";
import { OTLPTraceExporter as JsonTraces } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufTraces } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchLogRecordProcessor, LoggerProvider } from "@opentelemetry/sdk-logs";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { expect, test } from "vitest";
import { Pushback } from "../../src/ingest/index.ts";
import { AUTHORIZATION, attributesOf, startIngest } from "./harness.ts";

const resource = resourceFromAttributes({ "service.name": "billing" });
const headers = { authorization: AUTHORIZATION };

const overHttp = async ({ url }, signal) => ({ url: `${url}/v1/${signal}`, headers });
const overGrpc = async ({ ingest }) => ({
  url: `http://127.0.0.1:${(await ingest.listenGrpc("127.0.0.1", 0)).port}`,
  metadata: Metadata.fromHttp2Headers(headers),
});

const EXPORTERS = [
  ["protobuf", ProtobufTraces, ProtobufLogs, overHttp],
  ["JSON", JsonTraces, JsonLogs, overHttp],
  ["gRPC", GrpcTraces, GrpcLogs, overGrpc],
];

test.each(
  EXPORTERS.flatMap(([name, ...parts]) =>
    ["none", "gzip"].map((compression) => [name, compression, ...parts]),
  ),
)("OpenTelemetry's %s exporters, with compression %s", async (_, compression, Traces, Logs, connect) => {
  const collector = await startIngest();
  const spanExporter = new Traces({ ...(await connect(collector, "traces")), compression });
  const logExporter = new Logs({ ...(await connect(collector, "logs")), compression });
  const tracers = new BasicTracerProvider({
    resource,
    spanProcessors: [new BatchSpanProcessor(spanExporter)],
  });
  const loggers = new LoggerProvider({
    resource,
    processors: [new BatchLogRecordProcessor({ exporter: logExporter })],
  });

  const call = tracers.getTracer("test").startSpan("tools/call refund", {
    kind: SpanKind.SERVER,
    startTime: [1780272000, 123456789],
    attributes: {
      "mcp.method.name": "tools/call",
      "gen_ai.tool.name": "refund",
      delta: -3,
      ratio: 0.5,
      flags: [true],
    },
  });
  call.addEvent("retry", { attempt: 2 }, [1780272000, 123556789]);
  call.setStatus({ code: SpanStatusCode.ERROR, message: "no such invoice" }).end([1780272001, 123456789]);
  await tracers.shutdown();
  loggers
    .getLogger("test")
    .emit({ body: "déjà vu 😀", severityNumber: 13, context: trace.setSpan(ROOT_CONTEXT, call) });
  loggers.getLogger("test").emit({ eventName: "cache.miss" });
  await loggers.shutdown();

  const { traceId, spanId } = call.spanContext();
  expect(collector.rows).toMatchObject([
    {
      kind: "call",
      service: "billing",
      traceId,
      spanId,
      tool: "refund",
      side: "server",
      outcome: "error",
      message: "no such invoice",
      startedAt: 1780272000123456,
      durationUs: 1_000_000,
    },
    { kind: "log", service: "billing", traceId, spanId, message: "déjà vu 😀", severity: 13 },
    { kind: "event", name: "cache.miss", traceId: "" },
  ]);
  expect(attributesOf(collector.rows[0])).toEqual({
    delta: -3,
    ratio: 0.5,
    flags: [true],
    "otel.scope": "test",
    "otel.events": [{ name: "retry", offsetUs: 100, attributes: { attempt: 2 } }],
  });
});

test("an exporter keeps its spans through a failure of the store", async () => {
  const failures = [new Error("down"), new Pushback(429, 1, "Behind.")];
  const collector = await startIngest({
    beforeAccept: () => failures.length > 0 && Promise.reject(failures.pop()),
  });
  const exporter = new ProtobufTraces({ ...(await overHttp(collector, "traces")), timeoutMillis: 25_000 });
  const tracers = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
  tracers.getTracer("test").startSpan("kept").end();
  await tracers.shutdown();
  expect(collector.rows).toMatchObject([{ name: "kept" }]);
  expect(collector.refused.map(([reason]) => reason)).toEqual(["backlog", "unavailable"]);
});
