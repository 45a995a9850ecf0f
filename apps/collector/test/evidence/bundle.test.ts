import { digestOf, MANIFEST_EVENT } from "@tooltrail/ledger/bundle";
import { EVENT } from "@tooltrail/record";
import { expect, test } from "vitest";
import { daysAgo, site } from "../ledger/support.ts";
import { scratchFolders } from "../support/collector.ts";
import { nowUs, producer } from "../support/rows.ts";
import { addWorkspace, bundleOf, check, download, keyOf, rowsOf, sendDetailed, unzip } from "./support.ts";

const folder = scratchFolders();
const DAY_US = 86_400e6;
const many = (length, make) => Array.from({ length }, (_, n) => make(n));
const callsIn = (files) => rowsOf(files).filter(({ kind }) => kind === "call");
const textOf = (files) => Buffer.concat([...files.values()]).toString();
const dateOf = (days) => new Date(Date.now() - days * 86_400_000).toISOString();

test("a selection has the policy versions that decided it, and its manifest is in the ledger without the searched value", () =>
  site(folder()).running(async (client) => {
    const source = producer();
    const version = (text) => ({ text, digest: `sha256:${digestOf(text)}` });
    const [used, unused, lost] = ["rules: [a]\n", "rules: [b]\n", "rules: [c]\n"].map(version);
    const loaded = ({ text, digest }) =>
      source.log({
        name: EVENT.policy,
        message: text,
        attributes: JSON.stringify({ "tooltrail.policy.digest": digest }),
      });
    const user = "searched@example.com";
    await sendDetailed(client, [loaded(used), loaded(used), loaded(unused)]);
    await client.send([used, lost].map(({ digest }) => source.call({ user, policyDigest: digest })));
    await client.send([source.call({ policyDigest: unused.digest })]);

    const files = await bundleOf(client, `q=${user}`);
    const verdict = await check(files, await keyOf(client));
    expect(verdict).toMatchObject({
      intact: true,
      coverage: "selection",
      manifest: { calls: 2, records: 3 },
    });
    expect(verdict.doesNotProve[0]).toMatch(/omits nothing.*collector's word/);
    expect(files.get(`policies/${digestOf(used.text)}.txt`).toString()).toBe(used.text);
    expect(textOf(files)).not.toContain(unused.text);
    expect(files.get("report.html").toString()).toMatch(new RegExp(`not on record.*${lost.digest}`));

    const own = rowsOf(await bundleOf(client)).filter(({ ingestKeyId }) => ingestKeyId === "collector");
    const [recorded] = own.filter(({ name }) => name === MANIFEST_EVENT);
    expect(JSON.parse(recorded.attributes)).toEqual(verdict.manifest);
    expect(verdict.manifest.query.qTokens).not.toEqual([]);
    expect(own.filter(({ name }) => name === "tooltrail.access.export")).toHaveLength(1);
    expect(JSON.stringify(own)).not.toContain(user);
  }));

test("a whole range spans parts, shows no other workspace, and keeps a user's text as text", () =>
  site(folder()).running(async (client) => {
    const theirKey = await addWorkspace(client.url(), "rival");
    const [ours, theirs] = [producer(), producer({ service: "their-service" })];
    const tool = "<script>alert(1)</script>";
    for (let round = 0; round < 9; round++) {
      await client.send(many(2000, () => ours.call({ tool })));
      await client.send(
        many(30, () => theirs.call({ user: `gone-${round}` })),
        theirKey,
      );
    }
    const subject = { kind: "user", text: "gone-2" };
    const { previewId } = await client.ask("POST", "erasure-previews?workspace=rival", subject);
    await client.ask("POST", "erasures?workspace=rival", { subject, previewId });

    const [files, key] = [await bundleOf(client), await keyOf(client)];
    const verdict = await check(files, key);
    expect(verdict).toMatchObject({ intact: true, coverage: "range", erased: 0 });
    expect(verdict.withheld).toBeGreaterThanOrEqual(270);
    expect(verdict.doesNotProve[0]).toMatch(/belong to other workspaces/);
    expect(verdict.manifest.shards[0].parts).toBeGreaterThan(1);
    expect(callsIn(files)).toHaveLength(18_000);
    expect(textOf(files)).not.toContain("their-service");
    expect(new Set(rowsOf(files).map(({ workspace }) => workspace))).toEqual(new Set(["test"]));
    expect(files.get("report.html").toString()).toContain("&#60;script&#62;");
    expect(files.get("report.html").toString()).not.toContain("<script");

    const rivals = await bundleOf(client, "workspace=rival");
    expect(await check(rivals, key)).toMatchObject({ intact: true, erased: 30 });
    expect(callsIn(rivals)).toHaveLength(240);
  }));

test("a period takes in late records, and verifies after erasure, retention and a new key", async () => {
  const trail = site(folder());
  const source = producer();
  for (const age of [40, 20, 10])
    await daysAgo(age, () =>
      trail.record(many(300, (n) => source.call({ user: n % 3 ? `aged-${age}` : "leaver" }))),
    );
  await trail.running(async (client) => {
    const key = await keyOf(client);
    await client.send([source.call({ user: "late", startedAt: nowUs() - 20 * DAY_US }), source.call()]);
    const period = `from=${dateOf(21)}&to=${dateOf(19)}`;
    const before = await bundleOf(client, period);
    expect(new Set(callsIn(before).map(({ user }) => user))).toEqual(new Set(["aged-20", "leaver", "late"]));
    const { range } = (await check(before, key)).manifest.shards[0];
    expect(range.end - range.start).toBe(300);

    await client.ask("POST", "retention", { days: 30 });
    await client.erase("user", "leaver");
    await client.ask("POST", "key-rotations", {});
    const [after, all] = [await bundleOf(client, period), await bundleOf(client)];
    expect(await check(all, key)).toMatchObject({ intact: true, erased: 200, expired: 300, withheld: 0 });
    expect(await check(after, key)).toMatchObject({ intact: true, withheld: 0 });
    expect(callsIn(after)).toHaveLength(201);
    expect(textOf(all)).not.toContain("leaver");
    expect(await check(await bundleOf(client, "user=aged-10"), key)).toMatchObject({ intact: true });
    expect(await check(await bundleOf(client, "user=nobody"), key)).toMatchObject({ intact: true });
    expect(await check(await bundleOf(client, "to=2001-01-01"), key)).toMatchObject({ intact: true });

    // The old key introduced the new one, and not the other way round.
    const newKey = await keyOf(client);
    expect(await check(all, newKey)).toMatchObject({ intact: true });
    expect(await check(before, newKey)).toMatchObject({ intact: false });
  });
});

test("a bundle after a cursor begins where the last one ended", () =>
  site(folder()).running(async (client) => {
    const source = producer();
    await client.send([source.call()]);
    const first = await download(client);
    await client.send([source.call({ tool: "next" })]);
    const next = await bundleOf(client, `after=${first.cursor}`);
    const rangeOf = async (files) => (await check(files, await keyOf(client))).manifest.shards[0].range;
    expect((await rangeOf(next)).start).toBe((await rangeOf(await unzip(first.bytes))).end);
    expect(callsIn(next)).toMatchObject([{ tool: "next" }]);
  }));

test("a damaged trail gives no bundle that looks whole, and failures use up no turns", async () => {
  const trail = site(folder());
  const source = producer();
  await trail.record(many(1024, (n) => source.call({ user: `user-${n}` })));
  await trail.sql("ALTER TABLE records UPDATE tool = 'other' WHERE user = 'user-9'");
  await trail.running(async (client) => {
    for (let attempt = 0; attempt < 5; attempt++) {
      const response = await client.get("/api/v1/export");
      expect([response.status, await response.json()]).toEqual([
        409,
        { error: expect.stringMatching(/do not match/) },
      ]);
    }
  });
  // A whole block, whose stored hash would stand in for it.
  await trail.sql(`ALTER TABLE records DELETE WHERE "index" < 256`);
  await trail.running(async (client) => {
    expect(await (await client.get("/api/v1/export")).json()).toEqual({
      error: expect.stringMatching(/Record 0 of shard 0 is missing/),
    });
  });
});

test("a failure after the first bytes cuts the connection", async () => {
  const trail = site(folder());
  const source = producer();
  await trail.record(
    [source.log({ name: EVENT.policy, message: "rules: []" })],
    many(20, () => source.call()),
  );
  await trail.sql("ALTER TABLE records UPDATE tool = 'other' WHERE kind = 'call'");
  await trail.running(async (client) => {
    const response = await client.get("/api/v1/export");
    expect(response.status).toBe(200);
    await expect(response.arrayBuffer()).rejects.toThrow("terminated");
  });
});
