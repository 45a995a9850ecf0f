import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { isHandover, parseCheckpoint, SigningKey, VerifierKey } from "@tooltrail/ledger";
import { ledgerStateSchema } from "@tooltrail/record/api";
import { expect, onTestFinished, test, vi } from "vitest";
import { outsideOf } from "../../src/ledger/outside.ts";
import { scratchFolders } from "../support/collector.ts";
import { hex, producer } from "../support/rows.ts";
import { filesHolding, site } from "./support.ts";

const folder = scratchFolders();
const patiently = { timeout: 30_000 };

/** Runs the clock that paces checkpoints ahead. */
function skipAhead() {
  const now = performance.now.bind(performance);
  let aheadMs = 0;
  const spy = vi.spyOn(performance, "now").mockImplementation(() => now() + aheadMs);
  onTestFinished(() => spy.mockRestore());
  return (ms: number) => {
    aheadMs += ms;
  };
}

test("checkpoints reach the folder and a webhook after activity and when idle, also if the webhook was down", async () => {
  const received: string[] = [];
  const authorizations = new Set();
  const server = createServer(async (request, response) => {
    const note = await text(request);
    if (authorizations.size > 0) received.push(note);
    response.writeHead(authorizations.size > 0 ? 204 : 503).end();
    authorizations.add(request.headers.authorization);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const webhookUrl = `http://witness:a%40b@127.0.0.1:${(server.address() as AddressInfo).port}/notes`;
  const skip = skipAhead();
  const trail = site(folder());
  const sizes = () => received.map((note) => parseCheckpoint(note).size);

  await trail.running(
    async (client) => {
      await client.send([producer().call()]);
      await expect.poll(sizes, patiently).toContain(1);
      const count = received.length;
      skip(3600_000);
      await expect.poll(() => received.length, patiently).toBe(count + 1);
    },
    { ledger: { webhookUrl } },
  );
  expect(sizes().slice(-3)).toEqual([1, 1, 1]);
  expect(new Set(received).size).toBe(received.length);
  expect(parseCheckpoint(received.at(-1)).closed).toBe(true);
  expect((await outsideOf(trail).folder.latest(0))[0].text).toBe(received.at(-1));
  expect([...authorizations]).toEqual([`Basic ${btoa("witness:a@b")}`]);
});

test("a rotation is on record, forgets the old key, and verifies with either key", async () => {
  const trail = site(folder());
  const secretFile = join(trail.ledger.dir, "signing-key");
  const [before, after, oldSecret] = await trail.running(async (client) => {
    await client.send([producer().call()]);
    const [first, secret] = [await client.ask("GET", "ledger"), readFileSync(secretFile, "utf8").trim()];
    const second = ledgerStateSchema.parse(await client.ask("POST", "key-rotations"));
    const { events } = await client.json("/api/v1/events?name=tooltrail.ledger.key_handover");
    expect(events.map(({ attributes }) => attributes.note)).toEqual([second.handovers[0].note]);
    return [first, second, secret];
  });
  await trail.record([producer().call()]);

  expect(after.handovers).toMatchObject([{ from: before.publicKey, to: after.publicKey }]);
  expect(filesHolding(trail.root, oldSecret)).toEqual([]);
  expect(statSync(secretFile).mode & 0o777).toBe(0o600);
  for (const { publicKey } of [before, after])
    expect(await trail.verify({ key: VerifierKey.parse(publicKey) })).toMatchObject({
      intact: true,
      shards: [{ unsigned: 0 }],
    });
  const origins = (await outsideOf(trail).folder.all())
    .filter((note) => !isHandover(note.text))
    .map((note) => parseCheckpoint(note.text).ledger);
  expect(new Set(origins)).toEqual(new Set([parseCheckpoint(before.shards[0].checkpoint.note).ledger]));
});

test("keys that are settings rotate by a restart, and a slip in them does no harm", async () => {
  const trail = site(folder());
  const [first, second, third] = [hex(20), hex(20), hex(20)];
  const stateWith = (signingKey: string, previousSigningKey?: string) =>
    trail.running((client) => client.ask("GET", "ledger"), { ledger: { signingKey, previousSigningKey } });
  await trail.record([producer().call()]);
  const made = await outsideOf(trail).keys.trusted();

  expect((await stateWith(first)).handovers).toHaveLength(1);
  for (const _ of [1, 2])
    expect((await stateWith(second, first)).publicKey).toBe(new SigningKey(second).verifier.text);
  await expect(stateWith(first, second)).rejects.toThrow("already handed over");
  await expect(stateWith(third, first)).rejects.toThrow("already handed over");
  await expect(stateWith("short")).rejects.toThrow("32 or more");
  expect((await stateWith(first)).shards[0].problem).toContain("has handed over");
  await trail.running((client) => client.ask("POST", "key-rotations", undefined, 409), {
    ledger: { signingKey: second },
  });
  expect(await trail.verify({ key: made })).toMatchObject({
    intact: true,
    shards: [{ unsigned: 0 }],
  });
  for (const secret of [first, second]) expect(filesHolding(trail.root, secret)).toEqual([]);
});
