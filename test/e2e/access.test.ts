import { once } from "node:events";
import { request } from "node:http";
import { readConnection } from "@tooltrail/instrumentation/local";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.ts";

const sandbox = new Sandbox();
let url: string;
let keys: Record<string, string>;

beforeAll(async () => {
  const tooltrail = await sandbox.up();
  url = tooltrail.url;
  keys = { admin: tooltrail.api.token, ingest: readConnection(tooltrail.home).ingestKey };
});
afterAll(() => sandbox.close());

/** Unlike fetch, this may set Host. The connection is to the collector either way. */
async function statusOf(method, path, headers = {}) {
  const sent = request(url + path, { method, headers: { "content-type": "application/json", ...headers } });
  const [response] = await once(sent.end(method === "POST" ? "{}" : undefined), "response");
  return response.resume().statusCode;
}

describe.each([
  ["GET", "/api/v1/calls", "admin", 200],
  ["GET", `/api/v1/chains/${"a".repeat(32)}`, "admin", 404],
  ["GET", "/api/v1/events", "admin", 200],
  ["GET", "/api/v1/facets?fields=tool", "admin", 200],
  ["GET", "/api/v1/openapi.json", "admin", 200],
  ["POST", "/v1/traces", "ingest", 200],
  ["POST", "/v1/logs", "ingest", 200],
])("%s %s", (method, path, kind, admitted) => {
  const ask = (token, headers) => statusOf(method, path, { authorization: `Bearer ${token}`, ...headers });

  test("admits its own kind of token", async () => {
    expect(await ask(keys[kind])).toBe(admitted);
  });

  test("refuses a missing token, a wrong one and the other kind", async () => {
    expect(await statusOf(method, path)).toBe(401);
    expect(await ask(`${keys[kind]}x`)).toBe(401);
    expect(await ask(keys[kind === "admin" ? "ingest" : "admin"])).toBe(401);
  });

  test("refuses a foreign Host or Origin, even with the token", async () => {
    expect(await ask(keys[kind], { host: "example.com" })).toBe(403);
    expect(await ask(keys[kind], { origin: "https://example.com" })).toBe(403);
  });
});

test.each(["/", "/healthz", "/readyz"])("%s is open, but not to a foreign Host", async (path) => {
  expect(await statusOf("GET", path)).toBe(200);
  expect(await statusOf("GET", path, { host: "example.com" })).toBe(403);
});
