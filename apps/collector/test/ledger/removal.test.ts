import { join } from "node:path";
import { createMasker } from "@tooltrail/masking";
import { completenessSchema, diskUseSchema, erasurePreviewSchema } from "@tooltrail/record/api";
import { describe, expect, test } from "vitest";
import { backup, restore } from "../../src/index.ts";
import { outsideOf } from "../../src/ledger/outside.ts";
import { sql } from "../../src/store/sql.ts";
import { scratchFolders, secrets } from "../support/collector.ts";
import { nowUs, producer, row } from "../support/rows.ts";
import { type AuditClient, daysAgo, filesHolding, site } from "./support.ts";

const folder = scratchFolders();
const masker = createMasker({ key: secrets.maskKey });
const many = <Item>(count: number, make: (n: number) => Item) =>
  Array.from({ length: count }, (_, n) => make(n));
const usersOf = async (client: AuditClient) =>
  (await client.calls("limit=1000")).map((call) => call.identity.user);
const preview = async (client: AuditClient, kind: string, text: string) =>
  erasurePreviewSchema.parse(await client.ask("POST", "erasure-previews", { kind, text }));

describe("erasure", () => {
  const person = "subject@example.com";
  const token = masker.token("email", person);

  test("takes a person off the disk, for good, and leaves a ledger that verifies", async () => {
    const trail = site(folder());
    // Without compression, a search of the files finds whatever they hold.
    await trail.sql("ALTER TABLE records MODIFY SETTING default_compression_codec = 'NONE'");
    const source = producer();
    const begun = source.call({ user: "other", outcome: "running" });
    const theirs = [
      ...many(20, () => source.call({ user: person, arguments: '{"order":"private-order"}' })),
      source.call({ user: "Subject@Example.com" }),
      begun,
      source.later(begun, { outcome: "ok", result: JSON.stringify({ owner: token }) }),
      row({ kind: "log", startedAt: nowUs(), service: "mailer", message: `Wrote to ${person}` }),
    ];
    const batches = [
      many(300, () => source.call({ user: "other" })),
      theirs,
      many(9, () => source.call({ user: "other" })),
    ];
    await trail.record(...batches);
    const held = await outsideOf(trail).folder.latest(0);
    const [[salt]] = await trail.database((engine) =>
      engine.read<[string]>(sql`SELECT hex(salt) FROM records WHERE service = 'mailer'`),
    );
    const traces = [person, token.slice(7, -1), "private-order", Buffer.from(salt, "hex")];
    for (const trace of traces) expect(filesHolding(trail.root, trace)).not.toEqual([]);

    await trail.running(async (client) => {
      expect(await preview(client, "user", person)).toMatchObject({
        records: 24,
        held: 0,
        needsConsent: false,
        groups: [
          { service: "billing", kind: "call", records: 23 },
          { service: "mailer", kind: "log", records: 1 },
        ],
      });
      expect(await client.erase("user", person)).toMatchObject({ state: "erased", records: 24 });
      for (const trace of traces) expect(filesHolding(trail.root, trace)).toEqual([]);
      await client.send(theirs);
      expect(await client.verify()).toMatchObject({ intact: true, shards: [{ erased: 24 }] });
    });

    await trail.running(async (client) => {
      await client.send(batches.flat());
      expect(await usersOf(client)).toEqual(many(309, () => "other"));
      expect((await preview(client, "user", person)).records).toBe(0);
      expect(await client.ask("GET", "completeness")).toMatchObject({
        complete: true,
        expected: 332,
        removed: 23,
        missing: 0,
      });
      expect((await client.ask("GET", "erasures")).erasures).toMatchObject([
        { records: 24, requestedBy: expect.any(String) },
      ]);
    });
    expect(await trail.verify({ held })).toMatchObject({
      intact: true,
      shards: [{ erased: 24, awaitingRemoval: 0 }],
    });
  });

  test("finds a value whole, and takes any text as text", async () => {
    const source = producer();
    const holding = (value: string) => source.call({ arguments: JSON.stringify({ value }) });
    const odd = `o'brien\\ ("x") %_ é.*`;
    const matching = ["cus-7", "/customers/cus-7/orders", "about cus-7.", "line\ncus-7"];
    const others = ["cus-71", "xcus-7", "cus-7-b", "cus-7@example.com", "a.cus-7", "CUS-7"];
    await site(folder()).running(async (client) => {
      await client.send([...[...matching, ...others, odd].map(holding), source.call({ tenant: "cus-7" })]);
      expect((await preview(client, "value", " cus-7 ")).records).toBe(matching.length + 1);
      expect((await preview(client, "value", odd)).records).toBe(1);
      expect((await preview(client, "user", "cus-7")).records).toBe(0);
      expect((await preview(client, "value", "' OR 1 --")).records).toBe(0);
    });
  });

  test("erases only what was previewed, and yields to a legal hold", async () => {
    const source = producer();
    const subject = { kind: "user", text: "user-1" };
    await site(folder()).running(async (client) => {
      await client.send([
        source.call({ user: "user-1" }),
        source.call({ user: "user-1", service: "payroll" }),
      ]);
      const stale = await preview(client, "user", "user-1");
      const hold = await client.ask("POST", "holds", {
        reason: "Case 12",
        user: "user-1",
        service: "payroll",
      });
      await client.ask("POST", "erasures", { subject, previewId: stale.previewId }, 409);

      const { previewId, ...counts } = await preview(client, "user", "user-1");
      expect(counts).toMatchObject({ records: 1, held: 1 });
      await client.send([source.call({ user: "user-1" })]);
      await client.ask("POST", "erasures", { subject, previewId, reference: "For USER-1" }, 400);
      await client.ask("POST", "erasures", { subject, previewId, reference: "Ticket 5" });
      expect(await usersOf(client)).toHaveLength(2);

      await client.ask("DELETE", `holds/${hold.id}`, undefined, 204);
      await client.ask("DELETE", `holds/${hold.id}`, undefined, 404);
      expect(await client.erase("user", "user-1")).toMatchObject({ state: "erased", records: 2 });
      expect(await usersOf(client)).toEqual([]);
      expect((await client.verify()).intact).toBe(true);
    });
  });
});

describe("retention", () => {
  async function withHistory() {
    const trail = site(folder());
    const source = producer();
    const days = [];
    for (const age of [40, 39, 31, 0]) {
      await daysAgo(age, async () => {
        days.push(many(700, (n) => source.call({ user: n % 100 === 0 ? "litigant" : `aged-${age}` })));
        await trail.record(days.at(-1));
      });
    }
    return { trail, days };
  }

  test("drops nothing until it is set, then whole days but for what is held, and a resend brings none back", async () => {
    const { trail, days } = await withHistory();
    await trail.running(async (client) => {
      expect(await client.ask("GET", "retention")).toMatchObject({ days: null });
      const disk = diskUseSchema.parse(await client.ask("GET", "disk"));
      expect(disk.days.map(({ records }) => records)).toEqual([700, 700, 700, 700]);
      expect(disk.bytesPerDay).toBeGreaterThan(disk.days[3].bytes / 7.1);
      expect(disk.bytesPerDay).toBeLessThan(disk.days[3].bytes / 5.9);

      const from = new Date(days[1][0].startedAt / 1000).toISOString();
      const hold = await client.ask("POST", "holds", { reason: "Case 3", user: "litigant", from });
      expect(await client.ask("POST", "retention", { days: 31 })).toMatchObject({ days: 31 });
      expect(await client.verify()).toMatchObject({
        intact: true,
        shards: [{ expired: 1393, awaitingRemoval: 0, checkpointsExpired: 0 }],
      });
      await client.send(days[0]);
      expect(new Set(await usersOf(client))).toEqual(new Set(["litigant", "aged-31", "aged-0"]));

      await client.ask("DELETE", `holds/${hold.id}`, undefined, 204);
      await client.ask("POST", "retention", { days: 30 });
    });
    await trail.running(async (client) => {
      await client.send(days.flat());
      expect(await usersOf(client)).toHaveLength(700);
      expect(completenessSchema.parse(await client.ask("GET", "completeness"))).toMatchObject({
        stored: 700,
        removed: 2100,
        missing: 0,
      });
    });
    expect(await trail.verify()).toMatchObject({ intact: true, shards: [{ expired: 2100 }] });
    const [[hashes]] = await trail.database((engine) =>
      engine.read<[number]>(sql`SELECT count() FROM remnants`),
    );
    expect(hashes).toBeLessThan(100);
  });

  test("a backup keeps the proofs and the removals, and an older one brings nobody back", async () => {
    const { trail, days } = await withHistory();
    const [before, after] = [join(folder(), "before"), join(folder(), "after")];
    await backup({ ...trail, file: before });
    await trail.running(async (client) => {
      await client.ask("POST", "retention", { days: 35 });
      await client.erase("user", "litigant");
    });
    expect(await restore({ ...trail, file: before })).toMatchObject({ restored: 0 });
    const { rows } = await backup({ ...trail, file: after });

    const restored = { ...site(folder()), ledger: trail.ledger };
    expect(await restore({ ...restored, file: after })).toMatchObject({ restored: rows });
    await restored.running(
      async (client) => {
        await client.send(days.flat());
        expect(await client.verify()).toMatchObject({
          intact: true,
          shards: [{ records: rows, expired: 1400, erased: 14, readBack: 0 }],
        });
      },
      { ledger: trail.ledger },
    );
  });
});
