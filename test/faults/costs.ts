import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Traffic } from "../../bench/collector/traffic.ts";
import { printTable, rounded } from "../../bench/support/report.ts";
import { poll } from "../support/poll.ts";
import { startCluster, TOPIC } from "./cluster.ts";
import { startEmbedded } from "./embedded.ts";
import { secrets } from "./load.ts";
import { PATIENCE_MS, query, type Rig, type Site } from "./rig.ts";
import { run, type Service } from "./service.ts";

const CALLS_IN_A_REQUEST = 250;
/** The first is 100 million calls a day, seen from both sides. */
const STRETCHES = [
  { recordsPerSecond: 2315, seconds: 30 },
  { recordsPerSecond: 10_000, seconds: 30 },
];
const WARM_UP = { recordsPerSecond: 10_000, seconds: 5 };
const TICKS_PER_SECOND = 100;

/** Of all its threads. */
function cpuSeconds(pid: number | undefined): number {
  const cells = readFileSync(`/proc/${pid}/stat`, "latin1").replace(/.*\) /, "").split(" ");
  return (Number(cells[11]) + Number(cells[12])) / TICKS_PER_SECOND;
}

const pidsOf = (...services: Service[]) => services.map(({ child }) => child.process.pid);

async function storedCalls(rig: Rig): Promise<number> {
  return (await query<[number]>(rig, "SELECT count() FROM records WHERE producer != ''"))[0]?.[0] ?? 0;
}

/** Sends at a steady pace, and gives the number of records once all are stored. */
async function send(
  rig: Rig,
  traffic: Traffic,
  { recordsPerSecond, seconds }: typeof WARM_UP,
): Promise<number> {
  const headers = { authorization: `Bearer ${secrets.ingestKey}`, "content-type": "application/x-protobuf" };
  const post = (body: Buffer, turn: number) =>
    poll("a request to be taken", async () => {
      const { url } = rig.ingests[turn % rig.ingests.length] as Service;
      const response = await fetch(`${url}/v1/traces`, { method: "POST", headers, body });
      await response.arrayBuffer();
      return response.ok;
    });
  const before = await storedCalls(rig);
  const startedMs = performance.now();
  const posts: Promise<unknown>[] = [];
  let sent = 0;
  while (sent < recordsPerSecond * seconds) {
    for (const body of traffic.next(CALLS_IN_A_REQUEST)) {
      posts.push(post(body, posts.length));
      sent += CALLS_IN_A_REQUEST;
      await sleep(Math.max(0, startedMs + (sent / recordsPerSecond) * 1000 - performance.now()));
      // A collector that falls behind slows the sender.
      await posts.at(-64);
    }
  }
  await Promise.all(posts);
  const isStored = () => sleep(500).then(async () => (await storedCalls(rig)) === before + sent);
  await poll("the records to be stored", isStored, PATIENCE_MS);
  return sent;
}

async function measure(
  title: string,
  rig: Rig,
  parts: Record<string, (number | undefined)[]>,
  seed: number,
): Promise<number> {
  // Calls are then as close in time as at 100 million a day.
  const traffic = new Traffic(seed, 30 * 100e6);
  const used = () =>
    Object.values(parts).map((pids) => pids.reduce((sum: number, pid) => sum + cpuSeconds(pid), 0));
  let records = await send(rig, traffic, WARM_UP);
  const rows: object[] = [];
  for (const stretch of STRETCHES) {
    const [before, startedMs] = [used(), performance.now()];
    const sent = await send(rig, traffic, stretch);
    const costs = used().map((after, at) => rounded(((after - (before[at] ?? 0)) * 1e6) / sent));
    rows.push({
      "offered a second": stretch.recordsPerSecond,
      "stored a second": rounded((sent * 1000) / (performance.now() - startedMs)),
      ...Object.fromEntries(Object.keys(parts).map((name, at) => [name, costs[at]])),
    });
    records += sent;
  }
  printTable(`${title}: CPU µs for a record`, rows);
  const memory = rig.services.map(async (each) => [each.name, Math.round(await each.residentMiB())]);
  printTable("Resident MiB", [Object.fromEntries(await Promise.all(memory))]);
  const tables = await query<[string, number]>(
    rig,
    "SELECT table, sum(bytes_on_disk) FROM system.parts WHERE active AND database = 'tooltrail' GROUP BY table",
  );
  printTable(`Bytes on disk for each of ${records} records`, [
    Object.fromEntries(tables.map(([table, bytes]) => [table, rounded(bytes / records)])),
  ]);
  return records;
}

/** What a record costs in each part of both deployments, without faults. It reads Linux's /proc. */
export async function measureCosts(site: Site, seed: number): Promise<void> {
  const embedded = await startEmbedded(site);
  await measure("Embedded", embedded, { collector: pidsOf(embedded.store) }, seed);
  await embedded.store.kill();

  const cluster = await startCluster(site);
  const parts = {
    ingest: pidsOf(...cluster.ingests),
    writers: pidsOf(...Object.values(cluster.writer)),
    "engine and front": pidsOf(cluster.store),
    "three brokers": cluster.kafka.pids(),
  };
  const records = await measure("Kafka", cluster, parts, seed);
  const segments = ["-path", `*/${TOPIC}-*/*.log`, "-printf", "%s\\n"];
  const sizes = (await run("find", [join(cluster.kafka.folder, "0.data"), ...segments])).stdout.split("\n");
  printTable("Bytes in Kafka for a record", [
    { "each replica": rounded(sizes.reduce((sum, size) => sum + Number(size), 0) / records) },
  ]);
}
