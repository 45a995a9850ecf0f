import { createMasker } from "@tooltrail/masking";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { digestOf, formatChange, parseChange } from "../../src/access/changes.ts";
import { Pushback } from "../../src/ingest/contract.ts";
import { WriteQueue } from "../../src/writer/write-queue.ts";
import { secrets, useCollector } from "../support/collector.ts";
import { hex, idOf, nowUs, producer, row } from "../support/rows.ts";
import { callerOf, signedIn } from "../support/team.ts";

const api = useCollector(() => ({ logLevel: "silent" }));
const root = callerOf(api.url);
const as = (credential) => callerOf(api.url, credential);
const newToken = (role, more = {}) => root.json("POST", "tokens", { name: "test", role, ...more });
const acts = async (action) => (await root.json("GET", `events?name=tooltrail.access.${action}`)).events;

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

describe("an ingest key", () => {
  test("is named on what it sent, and stays revoked after a restart", async () => {
    const key = await root.json("POST", "ingest-keys", { name: "billing" });
    const call = producer().call();
    await api.send([call], key.secret);
    expect((await api.call(idOf(call))).ingestKeyId).toBe(key.id);
    await api.restart();
    await api.send([call], key.secret);
    expect((await root.json("DELETE", `ingest-keys/${key.id}`)).revokedAt).not.toBeNull();
    await expect(api.send([call], key.secret)).rejects.toThrow(/^401/);
    await api.restart();
    await expect(api.send([call], key.secret)).rejects.toThrow(/^401/);
  });

  test("from the settings can be revoked too, and a new access key does not bring it back", async () => {
    const ingestKey = `${secrets.ingestKey}x`;
    await api.restart({ ingestKey });
    const { id } = (await root.json("GET", "ingest-keys")).ingestKeys.find(({ configured }) => configured);
    const token = await newToken("viewer");
    await root.json("DELETE", `ingest-keys/${id}`);
    await api.restart({ ingestKey, accessKey: hex(24) });
    await expect(api.send([producer().call()], ingestKey)).rejects.toThrow(/^401/);
    expect(await as(token.secret).status("GET", "calls")).toBe(401);
    await api.restart();
  });
});

test("a workspace masks with its own key, which like every secret is in no stored row", async () => {
  await root.json("POST", "workspaces", { name: "second" });
  expect(await root.status("POST", "workspaces", { name: "second" })).toBe(409);
  const key = await root.json("POST", "ingest-keys?workspace=second", { name: "other sdk" });
  const token = await newToken("viewer");
  const address = `${hex(6)}@example.com`;
  await api.restart();
  await api.send([row({ kind: "log", startedAt: nowUs(), service: "mail", message: address })], key.secret);
  const [log] = (await root.json("GET", "events?workspace=second&service=mail")).events;
  expect(log.message).toBe(createMasker({ key: key.maskKey }).text(address).text);
  expect(log.message).not.toBe(createMasker({ key: secrets.maskKey }).text(address).text);

  const rows = await Promise.all(
    ["test", "second"].map((name) => root.ask("GET", `export?format=jsonl&workspace=${name}`)),
  );
  const kept = rows.map(({ text }) => text).join();
  expect(kept).toContain(digestOf(token.secret));
  for (const secret of [key.secret, key.maskKey, token.secret, ...Object.values(secrets)])
    expect(kept).not.toContain(secret);
});

describe("an API token", () => {
  test("ends with its sessions when it is revoked or expires", async () => {
    const [revoked, brief] = [await newToken("viewer"), await newToken("viewer", { lifetimeDays: 1 })];
    const callers = [as(revoked.secret), as(await signedIn(api.url, revoked.secret)), as(brief.secret)];
    const statuses = () => Promise.all(callers.map((caller) => caller.status("GET", "session")));
    expect(await statuses()).toEqual([200, 200, 200]);
    await root.json("DELETE", `tokens/${revoked.id}`);
    expect(await statuses()).toEqual([401, 401, 200]);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 24 * 3_600_000 });
    expect(await statuses()).toEqual([401, 401, 401]);
  });

  test("is its maker, and cannot make another", async () => {
    const caller = as((await newToken("administrator")).secret);
    expect(await caller.json("GET", "session")).toMatchObject({
      user: { id: "admin-token" },
      administersAll: false,
    });
    expect(await caller.status("POST", "tokens", { name: "child", role: "viewer" })).toBe(409);
  });

  test("cannot be made by editing what the database or Kafka holds", () => {
    const made = { workspace: "test", by: "a", byName: "a", at: "", id: "a", name: "a", expiresAt: null };
    const change = { type: "token_issued", ...made, digest: "a", role: "viewer" };
    const text = formatChange(change, secrets.accessKey);
    expect(parseChange(text, secrets.accessKey)).toEqual(change);
    expect(parseChange(formatChange(change, undefined), undefined)).toBeUndefined();
    fc.assert(
      fc.property(
        fc.constantFrom(...Object.keys(change)),
        fc.oneof(fc.constant("administrator"), fc.jsonValue()),
        (member, value) => {
          fc.pre(change[member] !== value);
          const edited = { ...JSON.parse(text), change: { ...change, [member]: value } };
          expect(parseChange(JSON.stringify(edited), secrets.accessKey)).toBeUndefined();
        },
      ),
      { seed: 1 },
    );
  });
});

describe("reading", () => {
  test("a payload and searching by value are one record each, however often a page polls", async () => {
    const token = await newToken("auditor");
    const call = producer().call();
    const address = `${hex(6)}@example.com`;
    await api.send([call]);
    const paths = [
      `calls/${idOf(call)}`,
      `chains/${call.traceId}`,
      `calls?q=${address}`,
      `facets?fields=tool&q=${address}`,
      "calls",
    ];
    await Promise.all([...paths, ...paths, ...paths].map((path) => as(token.secret).json("GET", path)));
    const own = async (action) =>
      (await acts(action))
        .map(({ attributes }) => attributes)
        .filter(({ actor }) => actor.tokenId === token.id);
    expect((await own("payload_read")).map((details) => details.call ?? details.chain).sort()).toEqual(
      [idOf(call), call.traceId].sort(),
    );
    const searches = await own("value_searched");
    expect(searches.map(({ tokens }) => tokens)).toEqual([
      createMasker({ key: secrets.maskKey }).searchTokens(address),
    ]);
    expect(JSON.stringify(await acts("value_searched"))).not.toContain(address);
  });

  test("is refused while it cannot be recorded, except to a viewer", async () => {
    const viewer = as((await newToken("viewer")).secret);
    const call = producer().call({ arguments: '{"id":"order-1"}' });
    await api.send([call, producer().log({ message: "order-1" })]);
    const paths = [`calls/${idOf(call)}`, `chains/${call.traceId}`, "calls?q=order-1"];
    await api.restart();
    const accept = vi
      .spyOn(WriteQueue.prototype, "accept")
      .mockRejectedValue(new Pushback(503, 1, "The disk is full."));
    for (const path of [...paths, "events"]) {
      expect(await root.ask("GET", path), path).toMatchObject({
        status: 503,
        text: expect.not.stringContaining("order-1"),
      });
      expect(await viewer.status("GET", path)).toBe(200);
    }
    expect(await root.status("GET", "export?format=csv")).toBe(503);
    accept.mockRestore();
    for (const path of paths) expect(await root.status("GET", path)).toBe(200);
  });
});

test("a cookie is no use to a page on another port or site", async () => {
  const cookie = await signedIn(api.url, secrets.adminToken);
  const from = (site) => as({ ...cookie, "sec-fetch-site": site }).status("GET", "calls");
  expect(await Promise.all(["same-origin", "none", "same-site", "cross-site"].map(from))).toEqual([
    200, 200, 403, 403,
  ]);
});

describe("after ten wrong guesses", () => {
  const guess = async () => {
    const statuses = [];
    for (let count = 0; count < 6; count++)
      statuses.push(
        await as({}).status("POST", "session", { code: hex(8) }),
        await as(hex(8)).status("GET", "calls"),
      );
    expect(statuses).toEqual([...Array(10).fill(401), 429, 429]);
  };

  test("an address is refused, yet nobody with a generated secret is locked out", async () => {
    await api.restart();
    const token = await newToken("viewer");
    await guess();
    const linkCode = new URL(api.signInUrl()).hash.replace("#code=", "");
    for (const code of [secrets.adminToken, token.secret, linkCode])
      expect(await as(await signedIn(api.url, code)).status("GET", "calls")).toBe(200);
    await api.send([producer().call()]);
  });

  test("a short admin token cannot be confirmed from there, on any route", async () => {
    const adminToken = hex(8);
    await api.restart({ adminToken });
    const session = as(await signedIn(api.url, adminToken));
    await guess();
    expect(await as({}).status("POST", "session", { code: adminToken })).toBe(429);
    expect([
      await as(adminToken).status("GET", "calls"),
      await as(adminToken).status("GET", "/metrics"),
    ]).toEqual([429, 401]);
    expect(await session.status("GET", "calls")).toBe(200);
  });
});
