import { once } from "node:events";
import { request } from "node:http";
import { Readable } from "node:stream";
import { deflateSync, gzipSync } from "node:zlib";
import { WORKSPACE_HEADER } from "@tooltrail/record";
import { describe, expect, test } from "vitest";
import { Pushback } from "../../src/ingest/index.ts";
import {
  AUTHORIZATION,
  anyValue,
  exportRequest,
  field,
  fromProtobuf,
  log,
  masker,
  PROTOBUF,
  span,
  spanRequest,
  startIngest,
} from "./harness.ts";

const statusOf = (response) => fromProtobuf("Status", response.body);

/** Announces a body and sends only its start. */
function startUpload(url, firstBytes, headers = {}) {
  const upload = request(`${url}/v1/traces`, {
    method: "POST",
    headers: {
      authorization: AUTHORIZATION,
      "content-type": PROTOBUF,
      "content-length": 100_000,
      ...headers,
    },
  });
  upload.on("error", () => undefined).write(Buffer.alloc(firstBytes));
  return upload;
}

function gate() {
  const state = { waiting: 0 };
  const opened = new Promise((resolve) => {
    state.open = resolve;
  });
  state.pass = () => {
    state.waiting++;
    return opened;
  };
  return state;
}

describe("success", () => {
  test("answers in the request's encoding and names the workspace, also for an empty request", async () => {
    const { post, postJson, rows } = await startIngest();
    for (const body of [spanRequest(), Buffer.alloc(0), undefined]) {
      const response = await post("traces", body);
      expect(response).toMatchObject({ status: 200, body: Buffer.alloc(0) });
      expect(Object.fromEntries(response.headers)).toMatchObject({
        "content-type": PROTOBUF,
        [WORKSPACE_HEADER]: "main",
      });
    }
    const response = await postJson("logs", "{}");
    expect([response.status, String(response.body), response.headers.get(WORKSPACE_HEADER)]).toEqual([
      200,
      "{}",
      "main",
    ]);
    expect(response.headers.get("content-type")).toMatch(/^application\/json/);
    expect(rows).toHaveLength(1);
  });

  test("takes gzip, deflate, a chunked body and headers in any letter case", async () => {
    const { post, rows } = await startIngest();
    await post("traces", gzipSync(spanRequest()), { "content-encoding": "GZIP" });
    await post("traces", deflateSync(spanRequest()), { "content-encoding": "deflate" });
    await post("traces", Readable.from([spanRequest()]), {
      authorization: AUTHORIZATION.replace("Bearer", "bearer"),
    });
    await post("traces", JSON.stringify(exportRequest("traces", [span()])), {
      "content-type": "Application/JSON; charset=utf-8",
    });
    expect(rows.map((row) => row.name)).toEqual(Array(4).fill("work"));
  });

  test("bad records are counted as a partial success, and their neighbours are stored", async () => {
    const { post, postJson, rows, refused } = await startIngest();
    const spans = [
      span({}, { name: "first" }),
      span({}, { traceId: "0".repeat(32) }),
      span({}, { spanId: "abcd" }),
      span({}, { name: "1970", startTimeUnixNano: "0", endTimeUnixNano: "0" }),
      span({}, { name: "2300", startTimeUnixNano: `${Date.UTC(2300, 0)}000000` }),
      span({}, { name: "last" }),
    ];
    const errorMessage = expect.stringMatching(
      /2 rejected; the first, record 2, needs a trace id.* 2 stored with repairs/,
    );
    const binary = await post("traces", spanRequest(spans));
    expect(fromProtobuf("Response", binary.body)).toEqual({
      partialSuccess: { rejected: "2", errorMessage },
    });
    expect(rows.map((row) => row.name)).toEqual(["first", "1970", "2300", "last"]);
    expect(refused).toEqual([["invalid_record", 2]]);

    const json = await postJson("traces", exportRequest("traces", spans));
    expect(JSON.parse(json.body)).toEqual({ partialSuccess: { rejectedSpans: "2", errorMessage } });
    const logs = await postJson("logs", exportRequest("logs", [7, log(anyValue("kept"))]));
    expect(JSON.parse(logs.body).partialSuccess.rejectedLogRecords).toBe("1");
    expect([binary.status, json.status, logs.status, rows.at(-1).message]).toEqual([200, 200, 200, "kept"]);
  });
});

test("a record that the collector fails on is rejected and logged, and its neighbours are stored", async () => {
  const label = (name) => (name === "fatal" ? undefined.length : name);
  const { post, rows, logged } = await startIngest({
    authenticate: () => ({ workspace: "main", keyId: "key", masker: { ...masker, label } }),
  });
  const response = await post("traces", spanRequest([span({}, { name: "fatal" }), span()]));
  expect(fromProtobuf("Response", response.body).partialSuccess.rejected).toBe("1");
  expect([rows.length, logged.length]).toEqual([1, 1]);
});

describe("refusals that a retry cannot cure", () => {
  test.each([
    ["no key", "traces", spanRequest(), { authorization: "" }, 401, "Authorization: Bearer"],
    ["a wrong key", "logs", spanRequest(), { authorization: "Bearer wrong" }, 401, "unknown or revoked"],
    ["bytes that are not OTLP", "traces", Buffer.from("\n\x7fnonsense"), {}, 400, "not a whole OTLP"],
    ["gzip without its header", "traces", gzipSync(spanRequest()), {}, 400, "Content-Encoding"],
    [
      "gzip cut short",
      "traces",
      gzipSync(spanRequest()).subarray(0, 30),
      { "content-encoding": "gzip" },
      400,
      "not valid gzip",
    ],
    ["an unknown compression", "traces", spanRequest(), { "content-encoding": "br" }, 415, "must be gzip"],
    ["a large body", "traces", Buffer.alloc(100_001), {}, 413, "larger than 100000 bytes"],
    [
      "a large chunked body",
      "traces",
      Readable.from([Buffer.alloc(150_000)]),
      {},
      413,
      "larger than 100000 bytes",
    ],
    [
      "a body that inflates",
      "traces",
      gzipSync(Buffer.alloc(2e7)),
      { "content-encoding": "gzip" },
      413,
      "Decompressed",
    ],
    ["too many records", "traces", spanRequest(Array(11).fill(span())), {}, 413, "more than 10 records"],
    ["metrics", "metrics", Buffer.alloc(0), {}, 404, "OTEL_METRICS_EXPORTER=none"],
    ["metrics without a key", "metrics", Buffer.alloc(0), { authorization: "" }, 401, "ingest key"],
  ])("%s", async (_, signal, body, headers, status, cause) => {
    const { post, rows, refused } = await startIngest({ limits: { maxBodyBytes: 100_000, maxRecords: 10 } });
    const response = await post(signal, body, headers);
    expect(response.status).toBe(status);
    expect(statusOf(response).message).toContain(cause);
    expect([response.headers.get("retry-after"), response.headers.get(WORKSPACE_HEADER)]).toEqual([
      null,
      null,
    ]);
    expect([rows.length, refused.length]).toEqual([0, 1]);
    expect((await post("traces", spanRequest())).status).toBe(200);
  });

  test.each(["text/plain", "application/x-www-form-urlencoded", "no type"])(
    "Content-Type %s",
    async (type) => {
      const { post } = await startIngest();
      const response = await post("traces", "{}", { "content-type": type });
      expect([response.status, JSON.parse(response.body).message]).toEqual([
        415,
        expect.stringContaining(PROTOBUF),
      ]);
    },
  );

  test.each([
    [{ authorization: "Bearer wrong" }, 401],
    [{ "content-length": 2 ** 30 }, 413],
  ])("%j is answered before the body arrives", async (headers, status) => {
    const { url } = await startIngest();
    const [response] = await once(startUpload(url, 1, headers), "response");
    expect(response.statusCode).toBe(status);
  });
});

describe("refusals that ask for a retry", () => {
  test.each([
    [new Pushback(429, 7, "The writer is behind."), 429, "7", "The writer is behind."],
    [new Pushback(503, 0.2, "The disk is full."), 503, "1", "The disk is full."],
    [
      new TypeError("a detail of the store"),
      503,
      "1",
      "The collector could not store the records. Try again.",
    ],
  ])("the sink's %s", async (error, status, seconds, message) => {
    const { post } = await startIngest({ beforeAccept: () => Promise.reject(error) });
    const response = await post("traces", spanRequest());
    expect([response.status, response.headers.get("retry-after")]).toEqual([status, seconds]);
    expect(statusOf(response)).toMatchObject({ message, details: [{ value: { retryDelay: { seconds } } }] });
  });

  test("a failure to check the key", async () => {
    const authenticate = () => {
      throw new Error("unreadable");
    };
    const { post, logged } = await startIngest({ authenticate });
    expect((await post("traces", spanRequest())).status).toBe(503);
    expect(logged).toHaveLength(1);
  });

  test("a key over its rate waits, and other keys do not", async () => {
    const { post } = await startIngest({ limits: { maxRecordsPerSecond: 1 } });
    expect((await post("traces", spanRequest(Array(600).fill(span())))).status).toBe(200);
    const response = await post("traces", spanRequest());
    expect(response.status).toBe(429);
    expect(Number(response.headers.get("retry-after"))).toBeGreaterThan(500);
    expect((await post("traces", spanRequest(), { authorization: `${AUTHORIZATION}-2` })).status).toBe(200);
  });

  test("requests wait their turn for memory, and one alone is always served", async () => {
    const sink = gate();
    const { post, rows } = await startIngest({ limits: { maxInFlightBytes: 100 }, beforeAccept: sink.pass });
    const first = post("traces", spanRequest());
    await expect.poll(() => sink.waiting, { timeout: 20_000 }).toBe(1);
    const second = await post("traces", spanRequest());
    expect([second.status, second.headers.get("retry-after")]).toEqual([503, "1"]);
    sink.open();
    expect([(await first).status, (await post("traces", spanRequest())).status, rows.length]).toEqual([
      200, 200, 2,
    ]);
  });

  test("an abandoned upload gives its memory back", async () => {
    const { url, post } = await startIngest({ limits: { maxInFlightBytes: 10_000 } });
    const status = async () => (await post("traces", spanRequest())).status;
    let upload = startUpload(url, 20_000);
    // The upload itself is refused if it meets one of the probes.
    const retry = () => {
      upload = startUpload(url, 20_000).once("response", retry);
    };
    upload.once("response", retry);
    await expect.poll(status, { timeout: 20_000 }).toBe(503);
    upload.destroy();
    await expect.poll(status, { timeout: 20_000 }).toBe(200);
  });

  test("a body that stalls", async () => {
    const { url } = await startIngest({ limits: { bodyTimeoutMs: 50 } });
    const [response] = await once(startUpload(url, 10), "response");
    expect([response.statusCode, response.headers["retry-after"]]).toEqual([503, "1"]);
  });

  test("closing refuses new requests and waits for those being stored", async () => {
    const sink = gate();
    const { ingest, post, rows } = await startIngest({ beforeAccept: sink.pass });
    const first = post("traces", spanRequest());
    await expect.poll(() => sink.waiting, { timeout: 20_000 }).toBe(1);
    const storedAtClose = ingest.close().then(() => rows.length);
    expect((await post("traces", spanRequest())).status).toBe(503);
    sink.open();
    expect([await storedAtClose, (await first).status]).toEqual([1, 200]);
  });
});

test("many tiny records reach the sink in bounded parts", async () => {
  const parts = [];
  const { post } = await startIngest({ beforeAccept: (part) => parts.push(part.length) });
  const emptyRecords = Buffer.alloc(2 * 40_000, field(2));
  expect((await post("logs", field(1, field(2, emptyRecords)))).status).toBe(200);
  expect(parts.reduce((sum, count) => sum + count)).toBe(40_000);
  expect(Math.max(...parts)).toBeLessThanOrEqual(16_384);
});
