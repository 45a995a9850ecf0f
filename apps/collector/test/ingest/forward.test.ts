import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { Pushback } from "../../src/ingest/index.ts";
import {
  AUTHORIZATION,
  anyValue,
  exportRequest,
  fromProtobuf,
  keyValues,
  log,
  OWN,
  START_US,
  span,
  spanRequest,
  startIngest,
  TRACE_ID,
} from "./harness.ts";

const PATIENT = { timeout: 20_000 };

/** Another backend, which answers with each status in turn and then with the last. 0 is silence. */
async function startBackend(...statuses) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ path: request.url, headers: request.headers, body: gunzipSync(await buffer(request)) });
    const status = statuses.length > 1 ? statuses.shift() : statuses[0];
    if (status) response.writeHead(status, { location: "/elsewhere" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

test("another backend gets masked OTLP with its events, links and resource", async () => {
  const backend = await startBackend(200);
  const { postJson, ingest } = await startIngest({
    forward: { url: `${backend.url}/otlp/`, headers: { "x-team": "a" } },
  });
  const link = { traceId: TRACE_ID, spanId: "00f067aa0ba902b7" };
  const sent = span(
    { "mcp.method.name": "tools/call", "gen_ai.tool.call.arguments": '{"to":"ada@example.com"}' },
    {
      status: { code: 2, message: "bounced: ada@example.com" },
      events: [{ name: "retry", timeUnixNano: `${START_US + 10}000`, attributes: keyValues({ attempt: 2 }) }],
      links: [link],
    },
  );
  await postJson(
    "traces",
    exportRequest("traces", [sent], { "service.name": "mail", "process.pid": 7 }, "mailer"),
  );
  await ingest.close();

  const [{ path, headers, body }] = backend.requests;
  expect([path, headers["x-team"]]).toEqual(["/otlp/v1/traces", "a"]);
  expect(String(body)).not.toContain("ada@example.com");
  const [{ resource, scopeSpans }] = fromProtobuf("traces", body).resourceSpans;
  expect(resource.attributes).toEqual(
    expect.arrayContaining(keyValues({ "service.name": "mail", "process.pid": 7 })),
  );
  expect(scopeSpans).toEqual([
    {
      scope: { name: "mailer" },
      spans: [
        {
          ...sent,
          name: "tools/call",
          attributes: expect.arrayContaining(keyValues({ "mcp.method.name": "tools/call" })),
          status: { code: 2, message: expect.stringMatching(/^bounced: \[email:/) },
        },
      ],
    },
  ]);
});

test("a producer's rows come out of another collector the same, less the running ones", async () => {
  const second = await startIngest();
  const first = await startIngest({
    forward: { url: second.url, headers: { authorization: AUTHORIZATION } },
  });
  const call = (seq, outcome) =>
    span({
      "tooltrail.seq": seq,
      "mcp.method.name": "tools/call",
      "tooltrail.side": "server",
      "tooltrail.outcome": outcome,
      "tooltrail.identity.scopes": ["read"],
      "tooltrail.round": 2,
    });
  await first.postJson("traces", exportRequest("traces", [call(1, "running"), call(2, "denied")], OWN));
  await first.postJson(
    "logs",
    exportRequest("logs", [log(anyValue("text"), { "tooltrail.seq": 3 }, { eventName: "note" })], OWN),
  );
  await first.ingest.close();
  const content = ({ salt, receivedAt, ...rest }) => rest;
  expect(second.rows.toSorted((a, b) => a.seq - b.seq).map(content)).toEqual(
    first.rows.slice(1).map(content),
  );
  expect(second.rows).toHaveLength(2);
});

test("retries where that may help, and otherwise counts the loss and follows no redirect", async () => {
  const backend = await startBackend(503, 307, 200);
  const dropped = [];
  const { post, logged } = await startIngest({
    forward: { url: backend.url, onDropped: (count) => dropped.push(count) },
  });
  await post("traces", spanRequest([span(), span()]));
  await expect.poll(() => dropped, PATIENT).toEqual([2]);
  expect(backend.requests.map((request) => request.path)).toEqual(["/v1/traces", "/v1/traces"]);
  expect(JSON.stringify(logged)).toContain("answered 307");
});

test("a silent backend neither holds up ingest nor fills the memory", async () => {
  const backend = await startBackend(0);
  let dropped = 0;
  const onDropped = (count) => {
    dropped += count;
  };
  const { post, rows, ingest } = await startIngest({
    forward: { url: backend.url, maxQueuedBytes: 5 * 1024, onDropped },
  });
  for (let batch = 0; batch < 4; batch++)
    expect((await post("traces", spanRequest(Array(5).fill(span())))).status).toBe(200);
  expect([rows.length, dropped]).toEqual([20, 15]);
  await ingest.close();
  expect(dropped).toBe(20);
});

test("what the sink refused is not forwarded", async () => {
  const backend = await startBackend(200);
  const beforeAccept = () => Promise.reject(new Pushback(503, 1, "Down."));
  const { post, ingest } = await startIngest({ forward: { url: backend.url }, beforeAccept });
  expect((await post("traces", spanRequest())).status).toBe(503);
  await ingest.close();
  expect(backend.requests).toEqual([]);
});

test("an address that is not an HTTP URL stops the start", async () => {
  await expect(startIngest({ forward: { url: "localhost:4318" } })).rejects.toThrow(
    "must start with http://",
  );
});
