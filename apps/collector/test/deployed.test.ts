import { pino } from "pino";
import { afterEach, describe, expect, test, vi } from "vitest";
import { foreignRequestCheck } from "../src/access/origin.ts";
import { createApp } from "../src/server/app.ts";
import { bearer, scratchFolders, secrets, useCollector } from "./support/collector.ts";
import { hex, producer } from "./support/rows.ts";

const publicUrl = "https://trail.example.com";
const metricsToken = hex(24);
const folder = scratchFolders();
const api = useCollector(() => ({ publicUrl, metricsToken, logLevel: "silent" }));
const ask = (path, headers = {}) => fetch(api.url() + path, { headers });
afterEach(() => vi.useRealTimers());

describe("the metrics", () => {
  test("open to their own token, which opens nothing else", async () => {
    const tokens = [metricsToken, secrets.adminToken, secrets.ingestKey, ""];
    const answers = await Promise.all([...tokens.map(bearer), {}].map((headers) => ask("/metrics", headers)));
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 401, 401, 401]);
    expect((await ask("/api/v1/calls", bearer(metricsToken))).status).toBe(401);
  });

  test("count a call that is sent twice once, and a refusal", async () => {
    const call = producer().call({ server: "billing" });
    await api.send([call]);
    await api.send([call]);
    await expect(api.send([call], metricsToken)).rejects.toThrow(/^401/);
    expect((await (await ask("/metrics", bearer(metricsToken))).text()).split("\n")).toEqual(
      expect.arrayContaining([
        'tooltrail_calls_total{side="server",service="billing",server="billing",method="tools/call",tool="refund",outcome="ok"} 1',
        "tooltrail_repeats_dropped_total 1",
        'tooltrail_ingest_refused_total{reason="unauthenticated"} 1',
      ]),
    );
  });
});

test("readiness follows one shared check, whose reason goes to the log once and to no caller", async () => {
  const log = [];
  const ready = vi.fn(async () => "db.internal is down");
  const app = createApp("127.0.0.1", pino({}, { write: (line) => log.push(JSON.parse(line)) }), { ready });
  const probe = async (path = "/readyz") => {
    const { statusCode, body } = await app.inject(path);
    expect(body).not.toContain("db.internal");
    return statusCode;
  };
  expect([await probe(), await probe(), await probe("/healthz")]).toEqual([503, 503, 200]);
  ready.mockResolvedValueOnce(undefined).mockRejectedValueOnce(new Error("db.internal broke"));
  expect([await probe(), await probe()]).toEqual([200, 503]);
  expect(log.map(({ cause }) => cause)).toEqual([
    "db.internal is down",
    undefined,
    "Error: db.internal broke",
  ]);

  ready.mockClear().mockReturnValue(new Promise(() => {}));
  expect(await Promise.all([probe(), probe()])).toEqual([503, 503]);
  expect(ready).toHaveBeenCalledOnce();
});

const service = "tooltrail-ingest.audit.svc:4318";
test.each([
  ["a sender or a scrape, by a Service's name", "0.0.0.0", { host: service, ...bearer("x") }, false, true],
  ["a probe, by any name", "0.0.0.0", { host: service }, true, true],
  ["a page, through the ingress", "0.0.0.0", { host: "trail.example.com", origin: publicUrl }, false, true],
  ["a page, through a local proxy", "127.0.0.1", { host: "127.0.0.1:4318", origin: publicUrl }, false, true],
  [
    "a page, without the TLS of its name",
    "0.0.0.0",
    { host: "trail.example.com", origin: "http://trail.example.com" },
    false,
    false,
  ],
  ["a page, by another name", "0.0.0.0", { host: service }, false, false],
  [
    "a rebound page with a token",
    "0.0.0.0",
    { host: "example.org", origin: "http://example.org", ...bearer("x") },
    false,
    false,
  ],
  [
    "another site's page",
    "0.0.0.0",
    { host: "trail.example.com", origin: "https://example.org" },
    false,
    false,
  ],
  ["a token, by another name on loopback", "127.0.0.1", { host: service, ...bearer("x") }, false, false],
])("%s", (_name, listenHost, headers, isProbe, admitted) => {
  expect(foreignRequestCheck(listenHost, publicUrl)(headers, isProbe) === undefined).toBe(admitted);
});

describe("a session", () => {
  test("holds on another replica until it expires, and cannot be prolonged", async () => {
    const { headers } = await fetch(`${api.url()}/api/v1/session`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ code: secrets.adminToken }),
    });
    const [, name, claim, signature] = /^(.*?)=(.*?)\.(.*?);/.exec(headers.get("set-cookie"));
    const statusOf = async (text) =>
      (await fetch(`${api.url()}/api/v1/session`, { headers: { cookie: `${name}=${text}.${signature}` } }))
        .status;
    await api.restart({ dataDir: folder() });
    expect(await statusOf(claim)).toBe(200);
    const contents = JSON.parse(Buffer.from(claim, "base64url").toString());
    const prolonged = Buffer.from(JSON.stringify({ ...contents, untilMs: contents.untilMs + 1 }));
    expect(await statusOf(prolonged.toString("base64url"))).toBe(401);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 12 * 3_600_000 });
    expect(await statusOf(claim)).toBe(401);
  });

  test("begun over TLS gets a cookie that travels only over TLS", async () => {
    const { headers } = await fetch(`${api.url()}/api/v1/session`, {
      method: "POST",
      headers: { origin: publicUrl, "content-type": "application/json" },
      body: JSON.stringify({ code: secrets.adminToken }),
    });
    expect(headers.get("set-cookie")).toMatch(/^__Host-.*; Path=\/; HttpOnly; Secure; SameSite=Strict/);
    expect(headers.get("strict-transport-security")).toContain("max-age");
  });
});
