import { EVENT, type Row } from "@tooltrail/record";
import { expect, test } from "vitest";
import { sql } from "../../src/store/sql.ts";
import { bundleOf, sendDetailed } from "../evidence/support.ts";
import { scratchFolders } from "../support/collector.ts";
import { hex, producer } from "../support/rows.ts";
import { type AuditClient, daysAgo, faultsOf, type Site, site } from "./support.ts";

const folder = scratchFolders();
const preview = (client: AuditClient, kind: string, text: string) =>
  client.ask("POST", "erasure-previews", { kind, text });
const stored = async (trail: Site, column = sql`requestId`, where = sql`kind = 'call'`) =>
  (
    await trail.database((engine) =>
      engine.read(sql`SELECT ${column} FROM records WHERE ${where} ORDER BY 1`),
    )
  ).flat();

/** One call in three views, of which only the server's last word names the user. */
function hop(user: string, fields: Partial<Row> = {}) {
  const [agent, proxy, server] = ["agent", "proxy", "billing"].map((service) =>
    producer({ service, requestId: user }),
  );
  const sent = agent.sent({ user: "root", outcome: "running" });
  const passed = proxy.received(sent, { side: "proxy" });
  const received = server.received(passed, { outcome: "running" });
  const ended = agent.later(sent, { outcome: "ok", arguments: `{"note":"note-of-${user}"}` });
  return [sent, passed, received, server.later(received, { outcome: "ok", user, ...fields }), ended];
}

test("a hold keeps every view of a call from erasure and retention, whichever day each was stored on", async () => {
  const trail = site(folder());
  const rows = await daysAgo(10, async () => [...hop("held"), ...hop("free")]);
  await daysAgo(10, () => trail.record(rows.filter(({ service }) => service !== "billing")));
  await daysAgo(9, () => trail.record(rows.filter(({ service }) => service === "billing")));
  await trail.running(async (client) => {
    await client.ask("POST", "holds", { reason: "Case 1", user: "held" });
    expect(await preview(client, "value", "note-of-held")).toMatchObject({ records: 0, held: 5 });
    expect(await preview(client, "user", "root")).toMatchObject({ records: 5, held: 5 });
    await client.ask("POST", "retention", { days: 2 });
    expect(await client.verify()).toMatchObject({ intact: true, shards: [{ expired: 5 }] });
  });
  expect(await stored(trail)).toEqual(Array(5).fill("held"));
});

test("an erasure takes the paired views, and not the call of someone who reused the ids", async () => {
  const trail = site(folder());
  const rows = hop("user-1");
  const reusing = (sender: Row, user: string) =>
    producer().received(sender, { user, requestId: user, startedAt: sender.startedAt + 5000 });
  await trail.running(async (client) => {
    await client.send([...rows, reusing(rows[0], "user-2"), reusing(rows[1], "user-3")]);
    expect((await preview(client, "user", "user-2")).records).toBe(1);
    expect((await preview(client, "value", "note-of-user-1")).records).toBe(5);
    expect(await client.erase("user", "user-1")).toMatchObject({ state: "erased", records: 5 });
  });
  expect(await stored(trail)).toEqual(["user-2", "user-3"]);
});

test("of the collector's own records, only a person's readings can be erased, and only by user", () =>
  site(folder()).running(async (client) => {
    await client.send([producer().call()]);
    await client.calls("q=anything");
    await client.ask("POST", "key-rotations", {});
    await bundleOf(client);
    const { id, placedBy: admin } = await client.ask("POST", "holds", {
      reason: "A lawsuit",
      user: "user-1",
    });
    expect(await preview(client, "user", "user-1")).toMatchObject({ records: 0, held: 0 });
    await client.ask("DELETE", `holds/${id}`, undefined, 204);
    for (const text of [admin, "lawsuit", "user-1"])
      expect(await preview(client, "value", text)).toMatchObject({ records: 0, held: 0 });
    expect((await preview(client, "user", "user-1")).records).toBe(0);

    const onAdmin = await client.ask("POST", "holds", { reason: "Case 2", user: admin });
    expect(await preview(client, "user", admin)).toMatchObject({ records: 0, held: 1 });
    await client.ask("DELETE", `holds/${onAdmin.id}`, undefined, 204);
    expect((await preview(client, "user", admin)).groups).toEqual([
      { service: "tooltrail", kind: "audit", records: 1 },
    ]);
    expect(await client.erase("user", admin)).toMatchObject({ state: "erased", records: 1 });
  }));

test("a policy's text stays while a stored call cites it, or its process runs", async () => {
  const trail = site(folder());
  const [ended, idle] = [producer(), producer()];
  const digests = { held: hex(32), younger: hex(32), dropped: hex(32), idle: hex(32) };
  await daysAgo(10, () =>
    trail.running(async (client) => {
      for (const [name, digest] of Object.entries(digests)) {
        const attributes = JSON.stringify({ "tooltrail.policy.digest": digest });
        const source = name === "idle" ? idle : ended;
        await sendDetailed(client, [
          source.log({ name: EVENT.policy, message: `permit ${name}`, attributes }),
        ]);
      }
      await client.send([
        ended.call({ user: "held", policyDigest: digests.held }),
        ended.call({ policyDigest: digests.dropped }),
      ]);
    }),
  );
  await trail.running(async (client) => {
    await client.send([producer().call({ policyDigest: digests.younger }), idle.log({ message: "Waiting" })]);
    await client.ask("POST", "holds", { reason: "Case 3", user: "held" });
    expect(await preview(client, "value", "younger")).toMatchObject({ records: 0, citedPolicies: 1 });
    for (const days of [3, 2]) await client.ask("POST", "retention", { days });
  });
  expect(await stored(trail, sql`message`, sql`name = ${EVENT.policy}`)).toEqual([
    "permit held",
    "permit idle",
    "permit younger",
  ]);
});

test("a row that is forged in place of a removed one outlasts a start, and none is counted as awaiting removal", async () => {
  const trail = site(folder());
  const source = producer();
  await daysAgo(10, () => trail.record(Array.from({ length: 8 }, () => source.call())));
  await trail.running(async (client) => {
    await client.send([source.call({ user: "leaver" }), source.call({ user: "other" })]);
    await client.ask("POST", "retention", { days: 2 });
    await client.erase("user", "leaver");
  });
  await trail.sql(
    ...[3, 8].map(
      (index) => `INSERT INTO records SELECT * REPLACE (${index} AS "index", 'forged' AS tool)
        FROM (SELECT * FROM records WHERE user = 'other' AND tool != 'forged')`,
    ),
  );
  await trail.running((client) => client.ask("POST", "retention", { days: 2 }));
  expect(faultsOf(await trail.verify())).toEqual(["added 3-3", "added 8-8"]);

  await trail.sql("ALTER TABLE records DELETE WHERE tool = 'forged'", "TRUNCATE remnants");
  const verdict = await trail.verify();
  expect([faultsOf(verdict), verdict.shards[0].awaitingRemoval]).toEqual([["missing 0-8"], 0]);
});
