import { setTimeout as sleep } from "node:timers/promises";
import { type Faults, frontControls } from "../../apps/collector/test/support/front.ts";
import { poll } from "../support/poll.ts";
import { BROKERS, type Cluster, TOPIC } from "./cluster.ts";
import { secrets } from "./load.ts";
import { type Fault, isReady, PATIENCE_MS, type Round } from "./rig.ts";
import type { Service } from "./service.ts";
import { fillDisk, killAtRename, killAtToken, losePowerAfterMerge } from "./store-faults.ts";

const until = <Value>(awaited: string, probe: () => Value | Promise<Value>) =>
  poll(awaited, probe, PATIENCE_MS);

/** A writer without a partition is not worth striking. */
async function busyWriter({ writer: { victim } }: Cluster): Promise<Service> {
  const headers = { authorization: `Bearer ${secrets.metricsToken}` };
  const storedRows = async (): Promise<string | undefined> =>
    /^tooltrail_rows_stored_total (.*)/m.exec(
      await (await fetch(`${victim.url}/metrics`, { headers })).text(),
    )?.[1];
  const before = await storedRows();
  await until("the writer to store rows", async () => (await storedRows()) !== before);
  return victim;
}

async function aWriterFails({ writer }: Cluster): Promise<boolean> {
  return (await Promise.all(Object.values(writer).map(isReady))).includes(false);
}

async function withFront(
  { rig }: Round<Cluster>,
  faults: Faults,
  during: () => Promise<unknown>,
): Promise<void> {
  const front = frontControls(rig.store.url);
  await front.setFaults(faults);
  await during();
  await front.setFaults({ down: false, full: false, slowMs: 0 });
}

const untilFelt = (faults: Faults) => (round: Round<Cluster>) =>
  withFront(round, faults, async () => {
    await until("a writer to fail", () => aWriterFails(round.rig));
    await sleep(round.random.int(0, 1000));
  });

async function loseBroker({ rig, random, caughtUp }: Round<Cluster>): Promise<void> {
  await rig.brokerBack;
  const partitions = await until("every replica to be in sync", async () => {
    const { topics } = await rig.administer((admin) => admin.fetchTopicMetadata({ topics: [TOPIC] }));
    const all = topics.flatMap((topic) => topic.partitions);
    return all.every(({ isr }) => isr.length === BROKERS) && all;
  });
  const { leader } = random.pick(partitions);
  await rig.kafka.kill(leader);
  // Twice, so that records that were made without the broker are stored without it.
  await caughtUp();
  await caughtUp();
  rig.brokerBack = rig.kafka.restart(leader);
  // A failure is met by whoever awaits it.
  rig.brokerBack.catch(() => {});
}

/** It stops at the last instruction before an insert, and wakes when its successor is past that batch. */
async function pauseWriter({ rig, caughtUp }: Round<Cluster>): Promise<void> {
  const { child } = await busyWriter(rig);
  const pauses = (): number => child.stdout.split("paused").length;
  const before = pauses();
  child.process.kill("SIGUSR2");
  await until("the writer to stop", () => pauses() > before);
  await caughtUp();
  child.process.kill("SIGCONT");
}

export const CLUSTER_FAULTS: Fault<Cluster>[] = [
  {
    name: "ingest killed during a request",
    async strike({ rig, load, random }) {
      const { victim } = rig.ingest;
      await load.requestTo(victim);
      await sleep(random.int(0, 25));
      await victim.kill();
      await victim.start();
    },
  },
  {
    name: "writer killed",
    async strike({ rig, random }) {
      const victim = await busyWriter(rig);
      await sleep(random.int(0, 400));
      await victim.kill();
      await victim.start();
    },
  },
  { name: "writer paused past its session", strike: pauseWriter },
  { name: "leading broker lost", strike: loseBroker },
  { name: "store down", strike: untilFelt({ down: true }) },
  { name: "store refusing as full", strike: untilFelt({ full: true }) },
  {
    name: "store slow",
    strike: (round) => withFront(round, { slowMs: round.random.int(300, 1200) }, () => sleep(2000)),
  },
  {
    name: "insert landing after its timeout",
    async strike({ rig, random, caughtUp }) {
      const front = frontControls(rig.store.url);
      await front.setFaults({ hold: "timeout" });
      await until("an insert to be held", front.heldInserts);
      const isRace = random.int(0, 1) === 0;
      if (!isRace) await caughtUp();
      await front.release();
      return isRace ? "beside its retry" : "after later batches";
    },
  },
  { name: "store killed as its token log grows", strike: killAtToken },
  { name: "store killed at a part's rename", strike: killAtRename },
  { name: "store's power lost after a merge", needsDisk: true, strike: losePowerAfterMerge },
  {
    name: "store's disk full",
    needsDisk: true,
    strike: (round) => fillDisk(round, () => aWriterFails(round.rig)),
  },
];
