import { hash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { FILTER_FIELDS } from "@tooltrail/record";
import { describe, expect, test } from "vitest";
import { foreignRequestCheck } from "../src/access/origin.ts";
import { StartupError, startCollector } from "../src/index.ts";
import { bearer, secrets, useCollector } from "./support/collector.ts";
import { hex, producer } from "./support/rows.ts";

const SCRIPT = "self.__next_f.push([1,'é'])";
const FILES = {
  "out/index.html": `<script src="/_next/static/app.js"></script><script>${SCRIPT}</script>home`,
  "out/chain/index.html": "<script>other()</script>chain",
  "out/_next/static/app.js": "app()",
  "private.txt": "outside",
};

const api = useCollector((folder) => {
  const root = folder();
  for (const [path, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return { dashboardDir: join(root, "out"), demo: true, logLevel: "silent" };
});

/** Unlike `fetch`, this sends any `Host` and path as given. */
function ask(method, path, headers = {}, json = undefined) {
  const type = json && { "content-type": "application/json" };
  return new Promise((resolve, reject) => {
    request(api.url(), { method, path, headers: { ...type, ...headers } }, async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, body: await text(response) }),
    )
      .on("error", reject)
      .end(json && JSON.stringify(json));
  });
}

async function operations() {
  const { paths } = await api.json("/api/v1/openapi.json");
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { security }]) => ({
      method: method.toUpperCase(),
      path: path.replace(/\{\w+\}/, hex(16)),
      open: security?.length === 0,
    })),
  );
}

const linkCode = () => new URLSearchParams(new URL(api.signInUrl()).hash.slice(1)).get("code");
const signIn = (code) => ask("POST", "/api/v1/session", {}, { code });
const cookieOf = ({ headers }) => ({ cookie: headers["set-cookie"][0].split(";")[0] });

describe("credentials", () => {
  test("are needed by every route but those of signing in and health", async () => {
    const all = await operations();
    expect(all.filter(({ open }) => open).map(({ method, path }) => `${method} ${path}`)).toEqual([
      "GET /api/v1/sign-in",
      "POST /api/v1/session",
      "DELETE /api/v1/session",
      "GET /healthz",
      "GET /readyz",
    ]);
    const { cookie } = cookieOf(await signIn(linkCode()));
    const tokens = [secrets.ingestKey, `${secrets.adminToken}x`, linkCode(), ""];
    for (const { method, path } of all.filter(({ open }) => !open)) {
      for (const headers of [{}, { cookie: `${cookie}x` }, ...tokens.map(bearer)]) {
        const { status, body } = await ask(method, path, headers);
        expect([status, JSON.parse(body)], path).toEqual([
          expect.toBeOneOf([401, 429]),
          { error: expect.any(String) },
        ]);
      }
    }
    for (const path of ["/healthz", "/readyz"]) expect((await ask("GET", path)).body).toBe('{"status":"ok"}');
    await api.restart();
  });

  test("that read cannot send", async () => {
    await expect(api.send([producer().call()], secrets.adminToken)).rejects.toThrow(/^401/);
    expect((await ask("POST", "/v1/traces", cookieOf(await signIn(linkCode())), {})).status).toBe(401);
  });

  test.each([
    { adminToken: "" },
    { adminToken: secrets.ingestKey },
    { ingestKey: "key" },
    { maskKey: "" },
    { logLevel: "loud" },
  ])("or settings that are unusable stop the start (%#)", async (change) => {
    const failure = await startCollector({ ...api.settings, ...change }).catch((error) => error);
    expect(failure).toBeInstanceOf(StartupError);
    expect(failure.message).not.toContain("locked");
  });
});

describe("a session", () => {
  test("starts from the link, survives a restart that the link does not, and ends for good", async () => {
    const code = linkCode();
    const answer = await signIn(code);
    expect(answer.headers["set-cookie"][0]).toMatch(/; HttpOnly; SameSite=Strict/);
    const cookie = cookieOf(answer);

    await api.restart();
    expect(JSON.parse((await ask("GET", "/api/v1/session", cookie)).body)).toMatchObject({
      method: "link",
      administersAll: true,
      workspace: "test",
      demo: true,
    });
    expect((await ask("GET", "/api/v1/calls", cookie)).status).toBe(200);
    for (const wrong of [code, secrets.ingestKey, ""]) expect((await signIn(wrong)).status).toBe(401);

    expect((await ask("DELETE", "/api/v1/session", cookie)).status).toBe(204);
    await api.restart();
    expect((await ask("GET", "/api/v1/session", cookie)).status).toBe(401);
  });

  test("starts from a pasted admin token too, and ends when that is replaced", async () => {
    const cookie = cookieOf(await signIn(` ${secrets.adminToken}\n`));
    expect((await ask("GET", "/api/v1/session", cookie)).status).toBe(200);
    await api.restart({ adminToken: hex(24) });
    expect((await ask("GET", "/api/v1/session", cookie)).status).toBe(401);
    await api.restart();
  });
});

describe("a foreign Host or Origin", () => {
  test("is refused on every route and file, whatever the credentials", async () => {
    const others = ["/", "/_next/static/app.js", "/missing"].map((path) => ({ method: "GET", path }));
    const foreign = [
      { host: "example.com" },
      { origin: "http://example.com" },
      { origin: "null" },
      { origin: "http://127.0.0.1:1" },
    ];
    for (const { method, path } of [
      ...(await operations()),
      ...others,
      { method: "POST", path: "/v1/traces" },
    ]) {
      for (const headers of foreign)
        expect((await ask(method, path, { ...bearer(secrets.adminToken), ...headers })).status, path).toBe(
          403,
        );
    }
    expect((await ask("GET", "/", { origin: api.url() })).status).toBe(200);
  });

  test.each([
    ["127.0.0.1", "LOCALHOST:9000", true],
    ["127.0.0.1", "[::1]:4318", true],
    ["127.0.0.1", "localhost.example.com", false],
    ["127.0.0.1", "example.com@localhost", false],
    ["127.0.0.1", "192.0.2.1", false],
    ["127.0.0.1", undefined, false],
    ["0.0.0.0", "192.0.2.1:4318", true],
    ["0.0.0.0", "example.com", false],
    ["trail.example.com", "trail.example.com", true],
  ])("listening on %s, the name %s is accepted: %s", (listenHost, host, accepted) => {
    expect(foreignRequestCheck(listenHost)({ host }) === undefined).toBe(accepted);
  });
});

describe("the dashboard's files", () => {
  test("come with a policy that allows each page's own inline scripts and no others", async () => {
    const home = await ask("GET", "/");
    const scripts = `script-src 'self' 'sha256-${hash("sha256", SCRIPT, "base64")}';`;
    expect(home.headers).toMatchObject({
      "content-security-policy": expect.stringContaining(scripts),
      "cache-control": "no-cache",
      "x-content-type-options": "nosniff",
    });
    const revalidated = await ask("GET", "/", { "if-none-match": home.headers.etag });
    expect([revalidated.status, revalidated.headers["content-security-policy"]]).toEqual([
      304,
      home.headers["content-security-policy"],
    ]);
    const chain = await ask("GET", "/chain/?id=1");
    expect(chain.body).toBe(FILES["out/chain/index.html"]);
    expect(chain.headers["content-security-policy"]).not.toContain(scripts);
    expect((await ask("GET", "/chain?id=1")).headers.location).toBe("/chain/?id=1");
    expect((await ask("GET", "/_next/static/app.js")).headers["cache-control"]).toContain("immutable");
  });

  test("are the only files served", async () => {
    for (const path of ["/../private.txt", "/%2e%2e/private.txt", "/_next/", "/api/v1/nothing", "/%00"]) {
      const { status, body } = await ask("GET", path);
      expect([status >= 400 && status < 500, JSON.parse(body)], path).toEqual([
        true,
        { error: expect.any(String) },
      ]);
    }
  });
});

test("the OpenAPI document and the manual name every parameter of the calls route", async () => {
  const { parameters, responses } = (await api.json("/api/v1/openapi.json")).paths["/api/v1/calls"].get;
  const names = ["from", "to", "q", "chainId", ...FILTER_FIELDS, "limit", "cursor", "workspace"];
  expect(parameters.map(({ name, required }) => [name, required])).toEqual(
    names.map((name) => [name, false]),
  );
  expect(parameters.find(({ name }) => name === "effect").schema.items.enum).toContain("deny");
  expect(responses[200].content["application/json"].schema.required).toEqual(["calls", "nextCursor"]);
  const manual = readFileSync(new URL("../../../docs/api.md", import.meta.url), "utf8");
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
