import { createMasker } from "@tooltrail/masking";
import { ACCESS_ROLES, FILTER_FIELDS } from "@tooltrail/record";
import { beforeAll, expect, test } from "vitest";
import { bearer, useCollector } from "../support/collector.ts";
import { hex, idOf, producer, toOtlp } from "../support/rows.ts";
import { callerOf, signedIn } from "../support/team.ts";

// Routes come from the OpenAPI document, so a new one is walked without a change here.

const api = useCollector(() => ({ logLevel: "silent" }));
const root = callerOf(api.url);
const word = () => `x${hex(6)}`;

const PLACES = [
  "arguments",
  "result",
  "step",
  "error",
  "uri",
  "reason",
  "attribute",
  "span",
  "spanError",
  "log",
  "event",
];

/** Fills a workspace. `name` is in all that a viewer may see, and each of `payloads` in one place that they may not. */
async function fill(workspace) {
  const post = (path, body) => root.json("POST", `${path}?workspace=${workspace}`, body);
  const name = word();
  const key = await post("ingest-keys", { name });
  const masker = createMasker({ key: key.maskKey });
  const address = `${word()}@example.com`;
  const [found] = masker.text(address).found;
  const payloads = {
    ...Object.fromEntries(PLACES.map((place) => [place, word()])),
    token: found.split(":")[1],
  };
  const trail = producer({ service: name, host: name, user: name, maskKeyId: masker.keyId });
  const first = trail.call({ tool: name, outcome: "input_required", result: JSON.stringify(payloads.step) });
  const { traceId, spanId } = first;
  const sender = trail.sent({
    traceId,
    tool: name,
    resourceUri: `file:///${payloads.uri}`,
    reason: payloads.reason,
  });
  first.parentSpanId = sender.spanId;
  const rows = [
    sender,
    first,
    trail.later(first, {
      outcome: "tool_error",
      arguments: JSON.stringify({ id: payloads.arguments, to: `[${found}]` }),
      argumentsFound: [found],
      result: JSON.stringify(payloads.result),
      message: payloads.error,
      resourceUri: sender.resourceUri,
      reason: payloads.reason,
    }),
    trail.span({
      traceId,
      parentSpanId: spanId,
      name: `GET /people/${payloads.span}`,
      message: payloads.spanError,
    }),
    trail.log({ traceId, spanId, message: payloads.log, messageFound: [found] }),
    trail.log({ traceId, name: "tooltrail.connection.close", message: payloads.event }),
  ];
  for (const [path, request] of toOtlp(rows)) {
    const extra = JSON.stringify({ key: "order.id", value: { stringValue: payloads.attribute } });
    const body = JSON.stringify(request).replace(/("spanId":"\w*","attributes":\[)/g, `$1${extra},`);
    const headers = { ...bearer(key.secret), "content-type": "application/json" };
    expect((await fetch(api.url() + path, { method: "POST", headers, body })).status).toBe(200);
  }
  const tokens = {};
  for (const role of ACCESS_ROLES) tokens[role] = (await post("tokens", { name, role })).secret;
  const made = [
    key,
    await post("tokens", { name, role: "viewer" }),
    await post("audit/holds", { reason: name, service: word() }),
    await post("group-roles", { group: name, role: "viewer", workspace }),
  ];
  const ids = [idOf(first), traceId, ...made.map(({ id }) => id)];
  const secrets = [key.secret, key.maskKey, address, ...Object.values(tokens)];
  return { workspace, name, address, payloads, tokens, ids, secrets, key };
}

let home: Awaited<ReturnType<typeof fill>>;
let other: Awaited<ReturnType<typeof fill>>;
let operations = [];

beforeAll(async () => {
  const workspaces = [word(), word()];
  for (const name of workspaces) await root.json("POST", "workspaces", { name });
  home = await fill(workspaces[0]);
  other = await fill(workspaces[1]);
  const { paths } = await root.json("GET", "openapi.json");
  operations = Object.entries(paths)
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({
        path,
        method: method.toUpperCase(),
        ...operation,
      })),
    )
    .filter(({ security }) => security === undefined);
});

/** A body for each route that wants one, about the other workspace wherever it can be. */
const bodyFor = ({ path, requestBody }) =>
  requestBody &&
  ({
    "/api/v1/ingest-keys": { name: "walk" },
    "/api/v1/tokens": { name: "walk", role: "viewer" },
    "/api/v1/workspaces": { name: "walk" },
    "/api/v1/group-roles": { group: "walk", role: "viewer", workspace: other.workspace },
    "/api/v1/audit/retention": { days: 3650 },
    "/api/v1/audit/holds": { reason: "walk", service: "walk" },
    "/api/v1/audit/erasure-previews": { kind: "user", text: other.name },
  }[path] ??
    {});

/** With each id of both workspaces in the path, and each choice and search in the query. */
function requestsFor({ path, parameters }) {
  const queried = parameters.filter((parameter) => parameter.in === "query");
  const base = queried.some(({ name }) => name === "fields") ? { fields: FILTER_FIELDS.join() } : {};
  const choices = queried.flatMap(({ name, schema }) =>
    (schema.enum ?? []).map((value) => ({ [name]: value })),
  );
  const searches = queried.some(({ name }) => name === "q")
    ? [{ q: home.address }, { q: other.address }, { chainId: other.ids[1] }, { traceId: other.ids[1] }]
    : [];
  const ids = path.includes("{") ? [...other.ids, ...home.ids] : [""];
  return ids.flatMap((id) =>
    [{}, ...choices, ...searches].map((query) => ({
      foreignId: other.ids.includes(id),
      url: `${path.replace(/\{\w+\}/g, id)}?${new URLSearchParams({ ...base, ...query })}`,
    })),
  );
}

const admits = (role, operation) =>
  !operation["x-every-workspace"] &&
  (role === "administrator" || ["viewer", role].includes(operation["x-role"]));

const otherState = () =>
  Promise.all(
    ["calls", "ingest-keys", "tokens", "audit/holds", "audit/retention", "group-roles"].map((path) =>
      root.json("GET", `${path}?workspace=${other.workspace}`),
    ),
  );

const actCount = async () =>
  (await root.json("GET", `events?service=tooltrail&limit=1000&workspace=${home.workspace}`)).events.length;

test("a viewer's search cannot confirm a guess at a payload, as an auditor's can", async () => {
  for (const q of [
    home.address,
    `[email:${home.payloads.token}]`,
    home.payloads.uri.slice(0, 8),
    home.name,
  ]) {
    for (const role of ["viewer", "approver", "auditor"]) {
      const caller = callerOf(api.url, home.tokens[role]);
      const { calls } = await caller.json("GET", `calls?${new URLSearchParams({ q })}`);
      const { facets } = await caller.json("GET", `facets?${new URLSearchParams({ q, fields: "tool" })}`);
      const expected = role === "auditor" || q === home.name ? 1 : 0;
      expect([calls.length, facets.tool.length], `${role} ${q}`).toEqual([expected, expected]);
    }
  }
});

test.each(ACCESS_ROLES)(
  "on every route, the role %s gets what it may and nothing of another workspace",
  { timeout: 180_000 },
  async (role) => {
    const before = await otherState();
    const readsPayloads = role === "auditor" || role === "administrator";
    const forbidden = [
      other.workspace,
      other.name,
      ...other.secrets,
      ...Object.values(other.payloads),
      ...(readsPayloads ? [] : Object.values(home.payloads)),
    ];
    const callers = [
      callerOf(api.url, home.tokens[role]),
      callerOf(api.url, await signedIn(api.url, home.tokens[role])),
    ];
    let seen = "";
    for (const [place, operation] of operations.entries()) {
      const { method, path } = operation;
      const caller = callers[place % 2];
      for (const { url, foreignId } of requestsFor(operation)) {
        const what = `${method} ${url}`;
        const body = bodyFor(operation);
        for (const each of callers)
          expect(await each.status(method, `${url}&workspace=${other.workspace}`, body), what).toBe(403);
        expect(await callerOf(api.url, home.key.secret).status(method, url, body), what).toBe(401);

        const administers = method !== "GET" && role === "administrator" && operation["x-role"] === role;
        const actsBefore = administers && (await actCount());
        const { status, text } = await caller.ask(method, url, body);
        expect([status === 403, status === 401, status >= 500], `${what}: ${status} ${text}`).toEqual([
          !admits(role, operation),
          false,
          false,
        ]);
        if (foreignId) expect(status, what).toBeGreaterThanOrEqual(400);
        if (administers && status < 300)
          expect(await actCount(), `${what} left no record`).toBeGreaterThan(actsBefore);
        const isIssue = method === "POST" && path === "/api/v1/ingest-keys";
        expect(
          [...forbidden, ...(isIssue ? [] : home.secrets)].filter((secret) => text.includes(secret)),
          what,
        ).toEqual([]);
        seen += text;
      }
    }
    // Or the walk would pass with nothing to find.
    const wanted = [home.name, ...(readsPayloads ? Object.values(home.payloads) : [])];
    expect(wanted.filter((marker) => !seen.includes(marker))).toEqual([]);
    expect(await otherState()).toEqual(before);
  },
);
