import { request as httpRequest } from "node:http";
import { gzipSync } from "node:zlib";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { createMcpHandler, McpServer, requireScopes } from "@modelcontextprotocol/server";
import express from "express";
import { describe, expect, test } from "vitest";
import {
  eventually,
  listen,
  MODERN,
  MODERN_META,
  outcomes,
  privateWord,
  text,
  toolCall,
  watchedTrail,
} from "./support/helpers.ts";
import { ANYTHING } from "./support/rig.ts";
import { SDKS } from "./support/sdks.ts";

const TOKEN = privateWord();
const AUTH = {
  token: TOKEN,
  clientId: "client-1",
  scopes: ["read"],
  expiresAt: 2 ** 33,
  extra: { sub: "user-1" },
};
const CHALLENGE = { "www-authenticate": 'Bearer error="invalid_token"' };
const JSON_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };

const LISTEN = {
  jsonrpc: "2.0",
  id: 1,
  method: "subscriptions/listen",
  params: { notifications: { toolsListChanged: true } },
};

function mcpHandler(trail, options = {}) {
  return createMcpHandler(() => {
    const server = new McpServer({ name: "test-server", version: "1.0.0" });
    server.registerTool("echo", { inputSchema: ANYTHING }, () => text("fine"));
    server.registerTool("guarded", { inputSchema: ANYTHING, scopeChallenge: requireScopes("admin") }, () =>
      text("in"),
    );
    return trail.instrument(server);
  }, options);
}

const checkingToken = (handler) => (request, options) =>
  request.headers.get("authorization") === `Bearer ${TOKEN}`
    ? handler.fetch(request, { ...options, authInfo: AUTH })
    : Response.json({ error: "invalid_token" }, { status: 401, headers: CHALLENGE });

const verifier = {
  async verifyAccessToken(token) {
    if (token !== TOKEN) throw new InvalidTokenError("Unknown token");
    return AUTH;
  },
};

const over = async (nodeHandler) => {
  const url = await listen(nodeHandler);
  return (init) => fetch(url, init);
};

function inExpress(handler, ...ahead) {
  const serve = toNodeHandler(handler);
  return over(
    express()
      .use(...ahead)
      .all("/mcp", (request, response) => serve(request, response, request.body)),
  );
}

/** Each returns a function like `fetch`. */
const HOSTS = {
  "instrumentFetch, called directly": (trail, handler) => {
    const hooked = trail.instrumentFetch(checkingToken(handler));
    return (init) => hooked(new Request("http://127.0.0.1/mcp", init));
  },
  "instrumentFetch under toNodeHandler": (trail, handler) =>
    over(toNodeHandler({ fetch: trail.instrumentFetch(checkingToken(handler)) })),
  "middleware under node:http": (trail, handler) => {
    const [hook, serve] = [trail.middleware(), toNodeHandler(handler)];
    return over((request, response) =>
      hook(request, response, () =>
        request.headers.authorization === `Bearer ${TOKEN}`
          ? serve(Object.assign(request, { auth: AUTH }), response)
          : response.writeHead(401, CHALLENGE).end(),
      ),
    );
  },
  "Express, parsing after authentication": (trail, handler) =>
    inExpress(handler, trail.middleware(), requireBearerAuth({ verifier }), express.json()),
  "Express, parsing first": (trail, handler) =>
    inExpress(handler, express.json(), trail.middleware(), requireBearerAuth({ verifier })),
  "Express, behind a slow middleware": (trail, handler) =>
    inExpress(
      handler,
      (_request, _response, next) => setTimeout(next, 5),
      trail.middleware(),
      express.json(),
      requireBearerAuth({ verifier }),
    ),
  "both hooks at once": (trail, handler) =>
    over(
      express().use(
        trail.middleware(),
        toNodeHandler({ fetch: trail.instrumentFetch(checkingToken(handler)) }),
      ),
    ),
};

function post(message, { modern, token = TOKEN, signal }) {
  const { method, params } = message;
  const routing = {
    "mcp-protocol-version": MODERN,
    "mcp-method": method,
    ...(params?.name && { "mcp-name": params.name }),
  };
  return {
    method: "POST",
    signal,
    headers: { ...JSON_HEADERS, authorization: `Bearer ${token}`, ...(modern && routing) },
    body: JSON.stringify(modern ? { ...message, params: { ...params, _meta: MODERN_META } } : message),
  };
}

async function statusOf(sending) {
  const response = await sending;
  await response.text();
  return response.status;
}

describe.each(Object.entries(HOSTS))("%s", (_name, host) => {
  test.each([false, true])(
    "a served call, a 401 and a scope 403 are each recorded once (modern: %s)",
    async (modern) => {
      const trail = watchedTrail();
      const send = await host(trail, mcpHandler(trail));
      const wrongToken = privateWord();
      expect(await statusOf(send(post(toolCall(1, "echo"), { modern })))).toBe(200);
      expect(
        await statusOf(send(post(toolCall(2, "echo", { count: 2 }), { modern, token: wrongToken }))),
      ).toBe(401);
      await trail.flush();
      expect(await statusOf(send(post(toolCall(3, "guarded"), { modern })))).toBe(403);
      await trail.flush();
      expect(trail.calls({ method: "*" })).toMatchObject([
        { tool: "echo", outcome: "ok", identity: { user: "user-1" } },
        {
          tool: "echo",
          arguments: { count: 2 },
          outcome: "denied",
          decision: { source: "oauth", rule: "invalid_token" },
          identity: { assurance: modern ? "claimed" : "none" },
        },
        {
          tool: "guarded",
          outcome: "denied",
          decision: { rule: "insufficient_scope", reason: "The token lacks the scope admin." },
        },
      ]);
      expect(JSON.stringify(trail.written)).not.toMatch(new RegExp(`${TOKEN}|${wrongToken}`));
    },
  );

  test("an error that the server itself gave a status is not recorded twice", async () => {
    const trail = watchedTrail();
    const send = await host(trail, mcpHandler(trail));
    expect(
      await statusOf(send(post({ jsonrpc: "2.0", id: 1, method: "acme/unknown" }, { modern: true }))),
    ).toBe(404);
    await trail.flush();
    expect(trail.calls({ method: "*" })).toMatchObject([{ outcome: "error", error: { type: "-32601" } }]);
  });

  test("a subscription that is not granted is an error", async () => {
    const trail = watchedTrail();
    const handler = mcpHandler(trail, { maxSubscriptions: 1 });
    const send = await host(trail, handler);
    const granted = statusOf(await send(post(LISTEN, { modern: true })));
    await trail.flush();
    await statusOf(send(post({ ...LISTEN, id: 2 }, { modern: true })));
    await trail.flush();
    expect(outcomes(trail, { method: "*" })).toEqual(["running", "error"]);
    await handler.close();
    await granted;
  });

  test.each([
    ["caller", "cancelled"],
    ["server", "ok"],
  ])("a subscription runs until the %s ends it", async (ender, outcome) => {
    const trail = watchedTrail();
    const handler = mcpHandler(trail);
    const send = await host(trail, handler);
    const abort = new AbortController();
    const response = await send(post(LISTEN, { modern: true, signal: abort.signal }));
    const reading = response.text().catch(() => "");
    await eventually(() => expect(outcomes(trail, { method: "*" })).toEqual(["running"]));
    if (ender === "caller") abort.abort();
    else {
      await handler.close();
      expect(await reading).toContain("notifications/subscriptions/acknowledged");
    }
    await eventually(() => expect(outcomes(trail, { method: "*" })).toEqual([outcome]));
  });
});

describe("a refused request", () => {
  async function refuser() {
    const trail = watchedTrail();
    const hook = trail.middleware();
    const url = await listen((request, response) =>
      hook(request, response, () => response.writeHead(401, CHALLENGE).end()),
    );
    return { trail, url };
  }

  test("has each call of its batch recorded, tool calls first, up to a limit", async () => {
    const { trail, url } = await refuser();
    const pings = Array.from({ length: 500 }, (_, id) => ({ jsonrpc: "2.0", id, method: "ping" }));
    await statusOf(fetch(url, post([...pings, toolCall("last", "erase")], {})));
    await trail.flush();
    expect(trail.refused()).toMatchObject([{ tool: "erase" }]);
    expect(trail.calls({ method: "*" })).toHaveLength(100);
  });

  test("is recorded when its body comes after the refusal", async () => {
    const { trail, url } = await refuser();
    const body = JSON.stringify(toolCall(1, "erase"));
    const request = httpRequest(url, { method: "POST", headers: JSON_HEADERS }, (response) => {
      response.resume();
      request.end(body.slice(10));
    });
    request.write(body.slice(0, 10));
    await eventually(() => expect(trail.refused()).toMatchObject([{ tool: "erase" }]));
  });

  test("is named by its headers when its body cannot be read", async () => {
    const { trail, url } = await refuser();
    const headers = {
      "content-encoding": "gzip",
      "mcp-method": "tools/call",
      "mcp-name": `=?base64?${Buffer.from("effacé").toString("base64")}?=`,
    };
    await statusOf(fetch(url, { method: "POST", headers, body: gzipSync("{}") }));
    await trail.flush();
    expect(trail.refused()).toMatchObject([{ tool: "effacé" }]);
  });

  test("is not recorded if it was not meant for MCP", async () => {
    const { trail, url } = await refuser();
    await statusOf(fetch(url, { method: "POST", body: JSON.stringify({ method: "card", password: "x" }) }));
    await statusOf(fetch(url));
    await trail.flush();
    expect(trail.written).toEqual([]);
  });
});

describe.each(["v1", "v2"])("a %s client", (version) => {
  const sdk = SDKS[version];

  test("that gets a new token after a 401 and sends again has made one call", async () => {
    const [server, client] = [watchedTrail(), watchedTrail()];
    let [valid, held] = ["first-token", "first-token"];
    const serve = toNodeHandler(mcpHandler(server));
    const app = express()
      .post("/token", (_request, response) => response.json({ access_token: valid, token_type: "Bearer" }))
      .all("/mcp", server.middleware(), (request, response) =>
        request.headers.authorization === `Bearer ${valid}`
          ? serve(request, response)
          : response.writeHead(401, CHALLENGE).end(),
      );
    const url = await listen(app);
    const authProvider = {
      clientMetadata: { redirect_uris: [] },
      clientInformation: () => ({ client_id: "client-1" }),
      prepareTokenRequest: () => new URLSearchParams({ grant_type: "client_credentials" }),
      tokens: () => ({ access_token: held, token_type: "Bearer" }),
      saveTokens(tokens) {
        held = tokens.access_token;
      },
    };
    const mcp = client.instrument(new sdk.Client({ name: "test-host", version: "1" }));
    await mcp.connect(new sdk.HttpClientTransport(url, { authProvider }));
    valid = "second-token";
    expect(await sdk.callTool(mcp, { name: "echo", arguments: {} })).toEqual(text("fine"));
    await mcp.close();
    await server.flush();
    expect(outcomes(client)).toEqual(["ok"]);
    expect(outcomes(server)).toEqual(["denied", "ok"]);
  });

  test("whose server has gone records why", async () => {
    const trail = watchedTrail();
    const url = await listen((request) => request.socket.destroy());
    const mcp = trail.instrument(new sdk.Client({ name: "test-host", version: "1" }));
    await expect(mcp.connect(new sdk.HttpClientTransport(url))).rejects.toThrow();
    expect(trail.calls({ method: "*" })).toMatchObject([
      { method: "initialize", outcome: "error", error: { type: expect.stringMatching(/SOCKET|ECONNRESET/) } },
    ]);
  });

  test("whose session has expired records the 404, and can connect again", async () => {
    const trail = watchedTrail();
    let expired = false;
    const serve = toNodeHandler(mcpHandler(watchedTrail()));
    const url = await listen((request, response) =>
      expired ? response.writeHead(404).end() : serve(request, response),
    );
    const mcp = trail.instrument(new sdk.Client({ name: "test-host", version: "1" }));
    await mcp.connect(new sdk.HttpClientTransport(url));
    expired = true;
    await expect(sdk.callTool(mcp, { name: "echo", arguments: {} })).rejects.toThrow();
    await mcp.close();
    expired = false;
    await mcp.connect(new sdk.HttpClientTransport(url));
    await sdk.callTool(mcp, { name: "echo", arguments: {} });
    await mcp.close();
    expect(trail.calls()).toMatchObject([
      { outcome: "error", error: { type: "404" }, decision: { effect: "none" } },
      { outcome: "ok" },
    ]);
  });
});

describe("what middleware learns", () => {
  const sendThrough = async (trail, ...middleware) => {
    const send = await inExpress(mcpHandler(trail), trail.middleware(), express.json(), ...middleware);
    const status = await statusOf(send(post(toolCall(1, "echo"), { modern: false })));
    await trail.flush();
    return status;
  };

  test("an instrumented verifier names the caller who lacks a scope", async () => {
    const trail = watchedTrail();
    const guard = requireBearerAuth({
      verifier: trail.instrument({ ...verifier }),
      requiredScopes: ["admin"],
    });
    expect(await sendThrough(trail, guard)).toBe(403);
    expect(trail.calls()).toMatchObject([
      { outcome: "denied", identity: { user: "user-1", assurance: "verified" } },
    ]);
  });

  const refuseSoftly = (response) =>
    response.json({ jsonrpc: "2.0", id: 1, error: { code: 1, message: "No." } });
  test.each([
    ["a decision and a 429", "rate_limited", (response) => response.status(429).end(), "denied", "own-rule"],
    ["a 429 alone", undefined, (response) => response.status(429).end(), "denied", "http_429"],
    ["a decision and an error with status 200", "deny", refuseSoftly, "denied", "own-rule"],
    ["an answer with status 200 alone", undefined, refuseSoftly, "unknown", ""],
    ["a decision to let it pass", "allow", (_response, next) => next(), "ok", "own-rule"],
  ])("%s is on the call's record", async (_name, effect, answer, outcome, rule) => {
    const trail = watchedTrail();
    await sendThrough(trail, (_request, response, next) => {
      if (effect) trail.recordDecision({ effect, rule: "own-rule" });
      answer(response, next);
    });
    expect(trail.calls()).toMatchObject([{ tool: "echo", outcome, decision: { rule } }]);
  });
});
