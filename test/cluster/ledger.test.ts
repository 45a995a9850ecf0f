import { replayDeadLetters, verify } from "@tooltrail/collector";
import { listDeadLetters } from "@tooltrail/collector/config";
import { SigningKey } from "@tooltrail/ledger";
import { expect, test } from "vitest";
import { sql } from "../../apps/collector/src/store/sql.ts";
import { readMessage } from "../../apps/collector/src/stream/message.ts";
import { shardOf } from "../../apps/collector/src/stream/sink.ts";
import { auditClient } from "../../apps/collector/test/ledger/support.ts";
import { hex, nowUs, producer, row } from "../../apps/collector/test/support/rows.ts";
import { poll } from "../support/poll.ts";
import { newCluster, sendUntilTaken } from "./support/cluster.ts";

const LEAVER = "leaver@example.com";

test("writers in turn sign one ledger, across a kill and a rotation, and an erasure outlasts a replay of the topic", async () => {
  const cluster = await newCluster();
  const [oldKey, newKey] = [hex(24), hex(24)];
  const [ingest, api, first] = await Promise.all([
    cluster.start(["ingest"], { clickhouse: undefined }),
    cluster.start(["api"]),
    cluster.start(["writer"], { ledger: { signingKey: oldKey } }),
  ]);
  const sources = Array.from({ length: 12 }, () => producer());
  const round = () => sources.flatMap((source) => ["kept", LEAVER].map((user) => source.call({ user })));
  const foreign = row({ kind: "log", startedAt: nowUs(), service: "mailer", message: `Wrote to ${LEAVER}` });
  const sent = [round(), [...round(), foreign]];
  const stored = async (user: string) =>
    (
      await cluster.engine.read<[number]>(
        sql`SELECT count() FROM records WHERE user = ${user} OR service = ${user}`,
      )
    )[0][0];

  await sendUntilTaken(ingest, sent[0]);
  await poll("the first round", async () => (await stored("kept")) === 12);
  await first.child.stop("SIGKILL");
  const ledger = { signingKey: newKey, previousSigningKey: oldKey };
  await Promise.all([1, 2].map(() => cluster.start(["writer"], { ledger })));
  await sendUntilTaken(ingest, sent[1]);
  await poll("the second round", async () => (await stored("kept")) === 24 && (await stored("mailer")) === 1);

  const client = auditClient(api.url);
  expect(await client.erase("user", LEAVER)).toMatchObject({ records: 25 });
  await poll("the erasure", async () => (await client.ask("GET", "erasures")).erasures[0].state === "erased");
  for (const { value } of await cluster.messages(cluster.kafka.topic)) {
    const message = readMessage(value);
    if (
      message.type === "rows" &&
      message.rows.some(({ user, service }) => user === LEAVER || service === "mailer")
    )
      await cluster.log.send(cluster.kafka.topic, shardOf(message.rows[0], 2), { value });
  }
  await cluster.drained();
  expect([await stored("kept"), await stored(LEAVER), await stored("mailer")]).toEqual([24, 0, 0]);

  const own = await client.verify();
  const key = new SigningKey(oldKey).verifier;
  const audited = await verify({
    dataDir: cluster.folder(),
    clickhouse: cluster.clickhouse,
    key,
    held: [],
    onProgress() {},
  });
  for (const { findings, shards } of [own, audited])
    expect([findings, shards.length, shards[0].erased + shards[1].erased]).toEqual([[], 2, 25]);
  expect((await client.ask("GET", "ledger")).publicKey).toBe(new SigningKey(newKey).verifier.text);
});

test("a task that only reads makes no topic of a misspelt name", async () => {
  const { kafka, admin } = await newCluster();
  await expect(listDeadLetters(kafka)).rejects.toThrow(`no topic ${kafka.topic}`);
  await expect(replayDeadLetters({ kafka })).rejects.toThrow("no topic");
  expect((await admin.listTopics()).filter((topic) => topic.startsWith(kafka.topic))).toEqual([]);
});
