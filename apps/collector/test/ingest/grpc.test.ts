import { Client, credentials, Metadata, status } from "@grpc/grpc-js";
import { WORKSPACE_HEADER } from "@tooltrail/record";
import { expect, onTestFinished, test } from "vitest";
import { Pushback } from "../../src/ingest/index.ts";
import { AUTHORIZATION, fromProtobuf, span, spanRequest, startIngest } from "./harness.ts";

const TRACES = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
const METRICS = "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export";
const GZIP = { "grpc.default_compression_algorithm": 2 };

async function startGrpc(options, channel = {}) {
  const started = await startIngest(options);
  const { port } = await started.ingest.listenGrpc("127.0.0.1", 0);
  const client = new Client(`127.0.0.1:${port}`, credentials.createInsecure(), {
    "grpc.enable_http_proxy": 0,
    ...channel,
  });
  onTestFinished(() => client.close());
  const raw = (bytes) => bytes;
  const metadataOf = (authorization) => Metadata.fromHttp2Headers({ authorization });
  const send = (body, { path = TRACES, authorization = AUTHORIZATION } = {}) =>
    new Promise((resolve) => {
      const answer = {};
      client
        .makeUnaryRequest(path, raw, raw, body, metadataOf(authorization), (error, response) =>
          resolve({ ...answer, code: error?.code ?? status.OK, error, response }),
        )
        .on("metadata", (headers) => Object.assign(answer, headers.getMap()));
    });
  const sendNothing = (authorization) =>
    new Promise((resolve) =>
      client.makeClientStreamRequest(TRACES, raw, raw, metadataOf(authorization), resolve),
    );
  return { ...started, port, send, sendNothing };
}

test("answers success, with the workspace, and partial success", async () => {
  const { send, rows } = await startGrpc();
  expect(await send(Buffer.alloc(0))).toMatchObject({ code: status.OK, [WORKSPACE_HEADER]: "main" });
  const { response } = await send(spanRequest([span(), span({}, { spanId: "" })]));
  expect(fromProtobuf("Response", response).partialSuccess.rejected).toBe("1");
  expect(rows).toHaveLength(1);
});

test.each([
  ["a wrong key", spanRequest(), { authorization: "Bearer wrong" }, {}, status.UNAUTHENTICATED],
  ["bytes that are not OTLP", Buffer.from("\n\x7f"), {}, {}, status.INVALID_ARGUMENT],
  ["a large message", Buffer.alloc(100_001), {}, {}, status.RESOURCE_EXHAUSTED],
  ["a message that inflates", Buffer.alloc(1e7), {}, GZIP, status.RESOURCE_EXHAUSTED],
  ["metrics", Buffer.alloc(0), { path: METRICS }, {}, status.UNIMPLEMENTED],
])("refuses %s for good, and keeps none of its memory", async (_, body, call, channel, code) => {
  const { send, rows } = await startGrpc(
    { limits: { maxBodyBytes: 100_000, maxInFlightBytes: 100_000 } },
    channel,
  );
  expect((await send(body, call)).code).toBe(code);
  expect(rows).toEqual([]);
  expect((await send(spanRequest())).code).toBe(status.OK);
});

test("checks the key before the message arrives, and gives up on one that never does", async () => {
  const { sendNothing } = await startGrpc({ limits: { bodyTimeoutMs: 50 } });
  expect((await sendNothing("Bearer wrong")).code).toBe(status.UNAUTHENTICATED);
  expect((await sendNothing(AUTHORIZATION)).code).toBe(status.UNAVAILABLE);
});

test("pushback is UNAVAILABLE with RetryInfo", async () => {
  const { send } = await startGrpc({ beforeAccept: () => Promise.reject(new Pushback(429, 7, "Behind.")) });
  const { error } = await send(spanRequest());
  expect(error).toMatchObject({ code: status.UNAVAILABLE, details: "Behind." });
  expect(fromProtobuf("Status", error.metadata.get("grpc-status-details-bin")[0])).toEqual({
    code: status.UNAVAILABLE,
    message: "Behind.",
    details: [
      { typeUrl: "type.googleapis.com/google.rpc.RetryInfo", value: { retryDelay: { seconds: "7" } } },
    ],
  });
});

test("a burst of more calls than can be read at once is served", async () => {
  const { send, rows } = await startGrpc();
  const answers = await Promise.all(Array.from({ length: 60 }, () => send(spanRequest())));
  expect(answers.map((answer) => answer.code)).toEqual(Array(60).fill(status.OK));
  expect(rows).toHaveLength(60);
});

test("a port in use is named", async () => {
  const { ingest, port } = await startGrpc();
  await expect(ingest.listenGrpc("127.0.0.1", port)).rejects.toThrow(`127.0.0.1:${port}: the port is in use`);
});
