import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { Kafka, logLevel, Partitioners } from "kafkajs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startFront } from "../../apps/collector/test/support/front.ts";
import { poll } from "../../test/support/poll.ts";
import { ROOT, Sandbox } from "../../test/support/sandbox.ts";
import { startKafka } from "../kafka/launcher.ts";
import { check, outputOf } from "./tools.ts";

// The built command in each role, with the environment that Compose gives it and local stores.

const sandbox = new Sandbox();
const envFile = join(sandbox.folder(), ".env");
const checkpointDir = sandbox.folder();
const world = { keys: {}, services: {}, roles: {}, urls: {} };

function tooltrail(role, ...args) {
  const env = {
    ...world.services[role].environment,
    TOOLTRAIL_HOME: sandbox.folder(),
    TOOLTRAIL_GRPC_PORT: "0",
  };
  env.TOOLTRAIL_KAFKA_BROKERS &&= world.kafka.brokers.join();
  env.TOOLTRAIL_CLICKHOUSE_URL &&= world.front.url;
  env.TOOLTRAIL_LEDGER_CHECKPOINT_DIR &&= checkpointDir;
  env.TOOLTRAIL_CLICKHOUSE_USERNAME &&= "default";
  return sandbox.start([process.execPath, join(ROOT, "apps/cli/dist/tooltrail.js"), ...args, "--json"], {
    env,
  });
}

beforeAll(async () => {
  await outputOf(sandbox.run(["keys", "generate", "--out", envFile]));
  world.keys = parseEnv(readFileSync(envFile, "utf8"));
  const compose = [
    "--env-file",
    envFile,
    "--file",
    "infra/compose/compose.yaml",
    "config",
    "--format",
    "json",
  ];
  world.services = JSON.parse(await outputOf(check(sandbox, "docker-compose", ...compose))).services;
  world.kafka = await startKafka({ repository: ROOT });
  world.front = await startFront({
    dataDir: sandbox.folder(),
    password: world.keys.TOOLTRAIL_CLICKHOUSE_PASSWORD,
  });
  for (const role of ["ingest", "writer", "api"]) world.roles[role] = tooltrail(role, "up", "--port", "0");
  for (const [role, program] of Object.entries(world.roles))
    world.urls[role] = JSON.parse(await program.printed(/.*\n/)).url;
}, 300_000);

afterAll(async () => {
  await Promise.all(Object.values(world.roles).map((program) => program.stop()));
  await Promise.all([world.kafka?.stop(), world.front?.close()]);
  await sandbox.close();
});

test("every role becomes ready, and a call passes through all three", async () => {
  for (const url of Object.values(world.urls))
    await poll("readiness", async () => (await fetch(`${url}/readyz`)).ok);
  await outputOf(
    check(sandbox, "bash", "infra/compose/smoke.sh", envFile, world.urls.ingest, world.urls.api),
  );
});

test("a dead letter is counted and listed, and a replay says that it remains", async () => {
  const kafka = new Kafka({ brokers: world.kafka.brokers, logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  await producer.send({ topic: "tooltrail", messages: [{ partition: 1, value: "junk" }] });
  await producer.disconnect();

  const headers = { authorization: `Bearer ${world.keys.TOOLTRAIL_METRICS_TOKEN}` };
  const samples = ['dead_letters_total{reason="unknown_version"} 1', 'lag_messages{shard="1"} 0'];
  await poll("the dead letter and the lag to be reported", async () => {
    const metrics = await (await fetch(`${world.urls.writer}/metrics`, { headers })).text();
    return samples.every((sample) => metrics.includes(sample));
  });
  expect(JSON.parse(await outputOf(tooltrail("writer", "dead-letters", "list").ended))).toMatchObject({
    letters: [{ partition: 1, bytes: 4, reason: "unknown_version" }],
  });
  expect(await tooltrail("writer", "dead-letters", "replay").ended).toEqual({
    status: 1,
    stdout: '{"replayed":0,"unreadable":1}\n',
    stderr: "",
  });
});

test("every role stops cleanly, having logged only JSON, and no secret", async () => {
  for (const program of Object.values(world.roles)) {
    const { status, stdout, stderr } = await program.stop("SIGTERM");
    expect(status).toBe(0);
    for (const line of (stdout + stderr).trim().split("\n")) expect(JSON.parse(line)).toHaveProperty("level");
    for (const secret of [...Object.values(world.keys), "#code"])
      expect(stdout + stderr).not.toContain(secret);
  }
});
