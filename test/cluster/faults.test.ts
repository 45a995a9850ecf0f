import { expect, inject, onTestFinished, test } from "vitest";
import { producer } from "../../apps/collector/test/support/rows.ts";
import { startKafka } from "../../infra/kafka/launcher.ts";
import { poll } from "../support/poll.ts";
import { newCluster, sendUntilTaken } from "./support/cluster.ts";

const callsOf = (trail: ReturnType<typeof producer>, count = 20) =>
  Array.from({ length: count }, () => trail.call());

test("a writer stopped just before its insert adds nothing when it wakes after losing its partition", async () => {
  const cluster = await newCluster({ partitions: 1 });
  const [ingest, stale] = await Promise.all([cluster.start(["ingest"]), cluster.start(["writer"])]);
  const trail = producer();
  const [before, during, after, last] = [callsOf(trail), callsOf(trail), callsOf(trail), callsOf(trail)];
  await ingest.send(before);
  await cluster.drained();

  await stale.pauseBeforeNextInsert();
  await ingest.send(during);
  await stale.child.printed(/paused/);
  const successor = await cluster.start(["writer"]);
  await ingest.send(after);
  const stored = await cluster.expectExactly([...before, ...during, ...after]);

  stale.child.process.kill("SIGCONT");
  // It finishes its insert before it reads anything more, so it has done so once it stores the last rows.
  await successor.child.stop();
  await ingest.send(last);
  expect((await cluster.expectExactly([...before, ...during, ...after, ...last])).slice(0, 60)).toEqual(
    stored,
  );
  expect(await stale.metric("rows_stored_total")).toBe(40);
});

test("an insert that lands after timing out, and a store that is down, full or killed, cost nothing", async () => {
  const cluster = await newCluster({ partitions: 1 });
  const { front } = cluster;
  const [ingest, writer] = await Promise.all([cluster.start(["ingest"]), cluster.start(["writer"])]);
  const trail = producer();
  const sent: ReturnType<typeof callsOf> = [];
  async function sendMore() {
    const rows = callsOf(trail);
    await ingest.send(rows);
    sent.push(...rows);
  }

  await front.setFaults({ hold: "timeout" });
  await sendMore();
  await cluster.reaches(20);
  await sendMore();
  await cluster.reaches(40);
  expect(await front.release()).toEqual([200]);

  for (const fault of ["down", "full"]) {
    await front.setFaults({ [fault]: true });
    await sendMore();
    await poll(
      "the lag to show",
      async () => (await writer.metric("writer_lag_seconds")) > 0 && !(await writer.isReady()),
    );
    await front.setFaults({ [fault]: false });
    await cluster.reaches(sent.length);
    await writer.ready();
  }
  await sendMore();
  await cluster.crashStore();
  await sendMore();
  await cluster.expectExactly(sent);
  expect(await writer.metric("rows_stored_total")).toBe(sent.length);
});

test("on three brokers, losing a leader and a writer under load loses nothing, and two lost brokers refuse", {
  timeout: 180_000,
}, async () => {
  const kafka = await startKafka({ repository: inject("cluster").repository, brokers: 3 });
  onTestFinished(kafka.stop);
  const cluster = await newCluster({ brokers: kafka.brokers, partitions: 3 });
  const [ingest, doomed] = await Promise.all([
    cluster.start(["ingest"]),
    cluster.start(["writer"]),
    cluster.start(["writer"]),
  ]);
  const { topic } = cluster.kafka;
  expect(await cluster.log.describe(topic)).toMatchObject({
    replicas: 3,
    settings: { "min.insync.replicas": "2" },
  });

  const trails = Array.from({ length: 12 }, () => producer());
  const sent: ReturnType<typeof callsOf> = [];
  const nextRows = () => trails.flatMap((trail) => callsOf(trail, 2));
  async function load(requests: number) {
    for (let request = 0; request < requests; request++) {
      const rows = nextRows();
      await sendUntilTaken(ingest, rows);
      sent.push(...rows);
    }
  }
  await load(5);
  await cluster.reaches(sent.length);
  const leader =
    (await cluster.admin.fetchTopicMetadata({ topics: [topic] })).topics[0]?.partitions[0]?.leader ?? 0;
  await Promise.all([load(20), kafka.kill(leader), doomed.child.stop("SIGKILL")]);
  await cluster.reaches(sent.length);

  await kafka.kill((leader + 1) % 3);
  const refused = nextRows();
  await expect(ingest.send(refused)).rejects.toThrow("503");
  await kafka.restart((leader + 1) % 3);
  await sendUntilTaken(ingest, refused);
  await cluster.reaches(sent.length + refused.length);
  await cluster.expectExactly([...sent, ...refused]);
});
