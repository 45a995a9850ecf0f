import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { remote, scratchFolders, secrets, useCollector } from "../delivery/support.ts";

const collector = useCollector();
const folder = scratchFolders();

async function runHost(mode) {
  const secret = randomBytes(18).toString("hex");
  const options = { ...remote(collector.url(), folder()), service: mode };
  const { stderr } = await promisify(execFile)(
    process.execPath,
    [join(import.meta.dirname, "host.js"), JSON.stringify({ mode, options, secret })],
    {
      env: { OTEL_EXPORTER_OTLP_HEADERS: `authorization=Bearer ${secrets.ingestKey}` },
    },
  );
  expect(stderr).toBe("");
  const [call, ...others] = await collector.calls(`service=${mode}&method=tools/call`);
  expect(others).toEqual([]);
  expect(call.otherViews).toHaveLength(1);
  const chain = await collector.chain(call.chainId);
  expect(JSON.stringify(chain)).not.toContain(secret);
  return { call, chain };
}

test("startOpenTelemetry puts a handler's HTTP and fetch requests, masked, under its call", async () => {
  const { call, chain } = await runHost("started");
  const requests = chain.spans.filter(({ spanKind }) => spanKind === "client");
  expect(requests).toHaveLength(2);
  for (const request of requests) {
    expect(request).toMatchObject({ name: "GET", parentSpanId: call.spanId, possiblySampled: false });
    expect(request.attributes["url.full"]).toMatch(/\/invoices\?api_key=/);
    expect(chain.spans.filter(({ parentSpanId }) => parentSpanId === request.spanId)).toMatchObject([
      { spanKind: "server" },
    ]);
  }
  expect(chain.spans.find(({ name }) => name === "query")).toMatchObject({
    outcome: "error",
    parentSpanId: call.spanId,
    attributes: { "db.query.text": expect.not.stringContaining("Lovelace") },
  });
  expect(JSON.stringify(chain)).not.toMatch(/lovelace/i);
  expect(chain.spans.find(({ name }) => name === "run").spanId).toBe(call.otherViews[0].parentSpanId);
});

test("spans that also come through the host's own exporter are not second calls", async () => {
  const { call, chain } = await runHost("own-exporter");
  expect(chain.calls).toHaveLength(1);
  expect(chain.spans.map(({ name }) => name).sort()).toEqual([
    expect.stringMatching(/^look up /),
    "query",
    "run",
  ]);
  expect(chain.spans.find(({ name }) => name === "query")).toMatchObject({
    parentSpanId: call.spanId,
    possiblySampled: true,
  });
});
