import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { env } from "node:process";
import type { CollectorOptions, KafkaOptions, Role } from "@tooltrail/collector";
import type { Row } from "@tooltrail/record";
import { Kafka, logLevel } from "kafkajs";
import { expect, inject, onTestFinished } from "vitest";
import { openServer } from "../../../apps/collector/src/store/server.ts";
import { sql, unsafeRaw } from "../../../apps/collector/src/store/sql.ts";
import { KafkaLog } from "../../../apps/collector/src/stream/kafka.ts";
import type { LogMessage } from "../../../apps/collector/src/stream/log.ts";
import { bearer, clientOf, secrets } from "../../../apps/collector/test/support/collector.ts";
import { frontControls } from "../../../apps/collector/test/support/front.ts";
import { hex } from "../../../apps/collector/test/support/rows.ts";
import { countRows, namesOf, storedRows } from "../../../apps/collector/test/support/stored.ts";
import { poll } from "../../support/poll.ts";
import { Program } from "../../support/program.ts";

const URL_LINE = /^http:\S+(?=\n)/m;
const metricsToken = hex(16);
const { adminToken, ingestKey, maskKey } = secrets;
const SECRETS_OF = {
  ingest: { ingestKey, maskKey },
  writer: {},
  api: { adminToken, maskKey, workspace: "test" },
};

/** A topic, a database behind a front, and the means to run roles on them. All of it ends with the test. */
export async function newCluster(given: Partial<KafkaOptions> = {}) {
  const { programs, brokers } = inject("cluster");
  const scratch = mkdtempSync(join(tmpdir(), "tooltrail-test-"));
  const folder = () => mkdtempSync(join(scratch, "data-"));
  const name = `test_${hex(6)}`;
  const kafka = { brokers, topic: name, partitions: 2, sessionTimeoutMs: 6000, ...given };

  const children: Program[] = [];
  async function launch(program: string, args: string[], variables: Record<string, string> = {}) {
    const child = new Program([process.execPath, join(programs, `${program}.mjs`), ...args], {
      env: variables,
    });
    children.push(child);
    return { child, url: await child.printed(URL_LINE) };
  }
  const client = new Kafka({ brokers: [...kafka.brokers], logLevel: logLevel.NOTHING });
  const admin = client.admin();
  const log = new KafkaLog({ brokers: kafka.brokers }, { warn() {} });
  onTestFinished(async () => {
    await Promise.all([admin.disconnect(), log.close(), ...children.map((child) => child.stop("SIGKILL"))]);
    rmSync(scratch, { recursive: true, force: true });
  });

  const server = env.TOOLTRAIL_CLICKHOUSE_URL ? new URL(env.TOOLTRAIL_CLICKHOUSE_URL) : undefined;
  const frontOptions = { dataDir: folder(), upstream: server?.origin };
  let front = await launch("front-process", [JSON.stringify(frontOptions)]);
  const clickhouse = {
    url: front.url,
    database: name,
    username: env.TOOLTRAIL_CLICKHOUSE_USERNAME || decodeURIComponent(server?.username ?? "") || undefined,
    password: env.TOOLTRAIL_CLICKHOUSE_PASSWORD || decodeURIComponent(server?.password ?? ""),
  };
  const engine = await openServer(clickhouse);
  await admin.connect();
  const frontFaults = frontControls(front.url);
  const roles: Program[] = [];
  // Runs before the hook above, and leaves nothing on brokers or a server that outlive the suite.
  onTestFinished(async () => {
    await Promise.all(roles.map((role) => role.stop("SIGKILL")));
    if (server)
      await frontFaults
        .setFaults({ down: false })
        .then(() => engine.execute(sql`DROP DATABASE ${unsafeRaw(name)}`));
    await engine.close();
    if (kafka.brokers === brokers)
      await admin.deleteTopics({
        topics: (await admin.listTopics()).filter((topic) => topic.startsWith(name)),
      });
  });

  /** One process, with only the secrets of its roles. */
  async function start(runs: Role[], changes: Partial<CollectorOptions> = {}) {
    const options = Object.assign(
      { roles: runs, dataDir: folder(), port: 0, metricsToken, kafka, clickhouse },
      ...runs.map((role) => SECRETS_OF[role]),
      changes,
    );
    const { child, url } = await launch("collector-process", [], {
      COLLECTOR_OPTIONS: JSON.stringify(options),
    });
    roles.push(child);
    const isReady = async () => (await fetch(`${url}/readyz`)).ok;
    return {
      ...clientOf(() => url),
      child,
      isReady,
      ready: () => poll("readiness", isReady),
      /** The sum of all its series. */
      async metric(metric: string) {
        const text = await (await fetch(`${url}/metrics`, { headers: bearer(metricsToken) })).text();
        const lines = text.matchAll(new RegExp(`^tooltrail_${metric}(?:{.*})? (\\S+)$`, "gm"));
        return [...lines].reduce((sum, [, value]) => sum + Number(value), 0);
      },
      /** Resolves once armed. `child.printed(/paused/)` then says that it has stopped. */
      async pauseBeforeNextInsert() {
        const times = child.stdout.split("armed").length;
        child.process.kill("SIGUSR2");
        await poll("the pause to be armed", () => child.stdout.split("armed").length > times);
      },
    };
  }

  /** Resolves once the writers have stored, and noted in Kafka, all that the topic holds. */
  const drained = () =>
    poll("the topic to be drained", async () => {
      const [committed, bounds] = [await log.committed(name, name), await log.bounds(name)];
      return bounds.every(({ end }, partition) => Math.max(0, committed.get(partition)?.offset ?? 0) === end);
    });

  return {
    kafka,
    clickhouse,
    admin,
    log,
    engine,
    folder,
    start,
    drained,
    front: frontFaults,
    /** Kills the front, and with it the engine, and starts it again on its port and folder. */
    async crashStore() {
      await front.child.stop("SIGKILL");
      front = await launch("front-process", [
        JSON.stringify({ ...frontOptions, port: Number(new URL(front.url).port) }),
      ]);
    },
    reaches: (count: number) =>
      poll(`${count} stored rows`, async () => ((await countRows(engine)) ?? 0) >= count),
    /** None lost and none twice, with no hole in any shard and an exact rollup. */
    async expectExactly(sent: readonly Row[]) {
      await drained();
      const stored = await storedRows(engine);
      expect(namesOf(stored.filter(({ workspace }) => workspace !== ""))).toEqual(namesOf(sent));
      return stored;
    },
    async messages(topic: string) {
      const found: (LogMessage & { reason: string })[] = [];
      const total = (await log.bounds(topic)).reduce((sum, { start, end }) => sum + end - start, 0);
      const consumer = client.consumer({ groupId: hex(8), maxWaitTimeInMs: 100 });
      await consumer.subscribe({ topic, fromBeginning: true });
      await consumer.run({
        async eachMessage({ message: { offset, timestamp, key, value, headers } }) {
          found.push({
            offset: Number(offset),
            timestampMs: Number(timestamp),
            key,
            value,
            reason: String(headers?.reason),
          });
        },
      });
      await poll("the topic's messages", () => found.length >= total).finally(() => consumer.disconnect());
      return found;
    },
  };
}

/** Sends again after any failure, as a producer's journal does. */
export function sendUntilTaken(ingest: { send(rows: Row[]): Promise<void> }, rows: Row[]) {
  return poll(
    "an acknowledgement",
    () =>
      ingest.send(rows).then(
        () => true,
        () => false,
      ),
    90_000,
  );
}
