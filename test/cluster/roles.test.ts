import { randomBytes } from "node:crypto";
import { replayDeadLetters } from "@tooltrail/collector";
import { expect, test } from "vitest";
import { readMessage, rowsMessage } from "../../apps/collector/src/stream/message.ts";
import { hex, nowUs, producer, row } from "../../apps/collector/test/support/rows.ts";
import { poll } from "../support/poll.ts";
import { newCluster } from "./support/cluster.ts";

const calls = (producers: number, each: number) =>
  Array.from({ length: producers }, () => producer()).flatMap((trail) =>
    Array.from({ length: each }, () => trail.call()),
  );

test("three roles in three processes store each record once, keep it masked in Kafka, and stop cleanly", async () => {
  const cluster = await newCluster();
  // All at once, so that they also race to create the topics.
  const [ingest, writer, api] = await Promise.all([
    cluster.start(["ingest"], { clickhouse: undefined }),
    cluster.start(["writer"]),
    cluster.start(["api"]),
  ]);
  const address = `${hex(6)}@example.com`;
  const foreign = row({
    kind: "log",
    traceId: hex(16),
    startedAt: nowUs(),
    message: `Mail to ${address} bounced`,
  });
  const own = calls(20, 10);
  for (const _ of [1, 2]) await ingest.send([...own, foreign]);

  const stored = await cluster.expectExactly([...own, foreign]);
  expect(new Set(stored.map(({ shard }) => shard))).toEqual(new Set([0, 1]));
  expect(await api.calls("limit=70")).toHaveLength(200);
  expect(await writer.metric("rows_stored_total")).toBe(201);
  expect(await writer.metric("repeats_dropped_total")).toBe(201);
  const inKafka = JSON.stringify(
    (await cluster.messages(cluster.kafka.topic)).map(({ value }) => readMessage(value)),
  );
  expect(inKafka).toContain("Mail to [email:");
  expect(inKafka).not.toContain(address);

  for (const role of [ingest, writer, api]) {
    expect(await role.isReady()).toBe(true);
    const { status, stderr } = await role.child.stop();
    expect(status).toBe(0);
    expect(stderr).not.toMatch(/Warning|"level":"error"/);
  }
  expect((await cluster.admin.describeGroups([cluster.kafka.topic])).groups[0]?.members).toEqual([]);
});

test("Kafka with the embedded engine survives kill -9, and a producer keeps its shard when partitions are added", async () => {
  const cluster = await newCluster();
  const embedded = { clickhouse: undefined, dataDir: cluster.folder() };
  const first = await cluster.start(["ingest", "writer", "api"], embedded);
  const trails = Array.from({ length: 30 }, () => producer());
  const early = trails.map((trail) => trail.call());
  await first.send(early);
  await first.child.stop("SIGKILL");
  await cluster.admin.createPartitions({ topicPartitions: [{ topic: cluster.kafka.topic, count: 5 }] });

  const second = await cluster.start(["ingest", "writer", "api"], embedded);
  await second.send([...early, ...trails.map((trail) => trail.call())]);
  await cluster.drained();
  expect(await second.calls()).toHaveLength(60);
  expect((await cluster.log.bounds(cluster.kafka.topic)).slice(2).map(({ end }) => end)).toEqual([0, 0, 0]);
});

test("a record above Kafka's size limit is stored whole, also once the limit has been lowered", async () => {
  const cluster = await newCluster({ partitions: 1 });
  const collector = await cluster.start(["ingest", "writer"]);
  const trail = producer();
  const noise = () => JSON.stringify(randomBytes(750_000).toString("base64"));
  const sent = [
    trail.call({ arguments: noise(), result: noise() }),
    trail.call(),
    trail.call({ result: noise() }),
  ];
  await collector.send(sent.slice(0, 2));
  const configEntries = [{ name: "max.message.bytes", value: "100000" }];
  await cluster.admin.alterConfigs({
    validateOnly: false,
    resources: [{ type: 2, name: cluster.kafka.topic, configEntries }],
  });
  await poll(
    "the limit",
    async () => (await cluster.log.describe(cluster.kafka.topic)).settings["max.message.bytes"] === "100000",
  );
  await collector.send(sent.slice(2));
  const stored = await cluster.expectExactly(sent);
  expect(
    stored.every(
      (each, place) => each.arguments === sent[place]?.arguments && each.result === sent[place].result,
    ),
  ).toBe(true);
});

test("an unreadable message goes to the dead letters without blocking, and a readable letter is replayed once", async () => {
  const cluster = await newCluster({ partitions: 1 });
  const { kafka, log } = cluster;
  const collector = await cluster.start(["ingest", "writer"]);
  const [taken, buried] = [calls(1, 1), calls(1, 1)];
  for (const value of [Buffer.from("not ours"), rowsMessage(buried).subarray(0, 20)])
    await log.send(kafka.topic, 0, { value });
  await collector.send(taken);
  await cluster.expectExactly(taken);
  expect(await collector.metric("dead_letters_total")).toBe(2);
  const letters = await cluster.messages(`${kafka.topic}.dead`);
  expect(letters.map(({ reason }) => reason)).toEqual(["unknown_version", "malformed"]);
  expect(String(letters[0]?.value)).toBe("not ours");

  // As an older writer would have left it.
  await log.send(`${kafka.topic}.dead`, 0, { key: "0/77/1", value: rowsMessage(buried) });
  expect(await replayDeadLetters({ kafka })).toEqual({ replayed: 1, unreadable: 2 });
  expect(await replayDeadLetters({ kafka })).toEqual({ replayed: 0, unreadable: 2 });
  await cluster.expectExactly([...taken, ...buried]);
});

test("a new group starts at the log's start, and offsets that expired unread show as a gap", async () => {
  const cluster = await newCluster({ partitions: 1 });
  const { topic } = cluster.kafka;
  const ingest = await cluster.start(["ingest"]);
  const sent = calls(1, 5);
  for (const each of sent) await ingest.send([each]);
  // The client deletes only from a topic whose offsets it has asked for.
  await cluster.admin.fetchTopicOffsets(topic);
  await cluster.admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: "2" }] });
  const reader = await cluster.start(["writer", "api"]);
  await cluster.expectExactly(sent.slice(2));
  const { events } = (await reader.json("/api/v1/events?name=tooltrail.gap")) as { events: unknown[] };
  expect(events).toHaveLength(1);
  expect(JSON.stringify(events)).toContain("Kafka deleted 2 messages");
  expect(await reader.metric("offsets_expired_total")).toBe(2);
});
