import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Collector, startCollector } from "../../src/index.ts";
import { clientOf, scratchFolders, secrets } from "../support/collector.ts";
import { startFront } from "../support/front.ts";
import { hex, producer } from "../support/rows.ts";

const folder = scratchFolders();
let front: Awaited<ReturnType<typeof startFront>>;
let collector: Collector;
const api = clientOf(() => collector.url);

/** All that a ClickHouse server would get, and so could log. */
let sent = "";
const tap = createServer(async (request, response) => {
  const body = await buffer(request);
  sent += decodeURIComponent(request.url) + body;
  const answer = await fetch(front.url + request.url, { method: "POST", body }).catch(() => undefined);
  if (answer) response.writeHead(answer.status).end(Buffer.from(await answer.arrayBuffer()));
  else response.destroy();
});

beforeAll(async () => {
  front = await startFront({ dataDir: folder() });
  await once(tap.listen(0, "127.0.0.1"), "listening");
  const clickhouse = { url: `http://127.0.0.1:${tap.address().port}` };
  collector = await startCollector({
    ...secrets,
    dataDir: folder(),
    port: 0,
    logLevel: "silent",
    clickhouse,
  });
});
afterAll(async () => {
  await collector.close();
  tap.close().closeAllConnections();
  await front.close();
});

test("a search sends the database no secret or address, and still finds a person by theirs", async () => {
  const [name, secret] = [`u${hex(6)}`, ["ghp", hex(18)].join("_")];
  await api.send([producer().call({ user: `${name}@Example.com` })]);
  sent = "";
  expect(await api.calls(`q=${name.toUpperCase()}@example.com`)).toHaveLength(1);
  expect(await api.calls("q=refund")).toHaveLength(1);
  for (const q of [secret, `key ${secret}`, `${name}@example.org`])
    for (const path of ["calls?", "facets?fields=tool&", "export?format=csv&"]) {
      const response = await api.get(`/api/v1/${path}q=${q}`);
      expect([response.status, (await response.text()).includes("refund")]).toEqual([200, false]);
    }
  expect(sent).toContain("refund");
  for (const value of [name, secret]) expect(sent.toLowerCase()).not.toContain(value);
});

test("while the database is down the API says so, and people stay signed in", async () => {
  await front.setFaults({ down: true });
  const response = await api.get("/api/v1/calls");
  expect([response.status, await response.json()]).toEqual([
    503,
    { error: expect.stringContaining("database cannot be reached") },
  ]);
  expect((await api.get("/api/v1/session")).status).toBe(200);
  await front.setFaults({ down: false });
  expect((await api.get("/api/v1/calls")).status).toBe(200);
});
