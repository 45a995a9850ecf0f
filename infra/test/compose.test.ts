import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT, Sandbox } from "../../test/support/sandbox.ts";
import { check, outputOf, settingsFrom } from "./tools.ts";

const sandbox = new Sandbox();
afterAll(() => sandbox.close());

const envFile = join(sandbox.folder(), ".env");
beforeAll(() => outputOf(sandbox.run(["keys", "generate", "--out", envFile])));

const config = (env, ...more) =>
  check(
    sandbox,
    "docker-compose",
    "--env-file",
    env,
    "--file",
    "infra/compose/compose.yaml",
    ...more,
    "config",
    "--format",
    "json",
  );
const rendered = async (...more) => JSON.parse(await outputOf(config(envFile, ...more)));

test("every generated secret is required, so none has a default", async () => {
  const lines = readFileSync(envFile, "utf8").trim().split("\n");
  expect(lines).toHaveLength(8);
  for (const line of lines) {
    writeFileSync(`${envFile}.less`, lines.filter((other) => other !== line).join("\n"));
    const { status, stderr } = await config(`${envFile}.less`);
    expect([status === 0, stderr]).toEqual([false, expect.stringContaining(line.split("=")[0])]);
  }
});

test("each role's environment is a valid configuration, with only the secrets that it needs", async () => {
  const { services } = await rendered();
  const secrets = {
    ingest: ["accessKey", "ingestKey", "maskKey", "metricsToken"],
    writer: ["clickhouse.password", "ledger.signingKey", "metricsToken"],
    api: ["accessKey", "clickhouse.password", "ingestKey", "maskKey", "metricsToken", "token"],
  };
  for (const [role, keys] of Object.entries(secrets)) {
    const settings = await settingsFrom(sandbox, services[role].environment);
    expect(settings.roles).toEqual([role]);
    expect(Object.keys(settings).filter((key) => settings[key] === "[hidden]")).toEqual(keys);
    expect(services[role]).toMatchObject({ read_only: true, cap_drop: ["ALL"] });
  }
});

test("ports open on loopback alone, and those of the stores only for tests", async () => {
  const published = ({ services }) =>
    Object.entries(services).flatMap(([name, { ports = [] }]) =>
      ports.map(({ host_ip }) => `${name} ${host_ip}`),
    );
  const roles = ["api 127.0.0.1", "ingest 127.0.0.1"];
  expect(new Set(published(await rendered()))).toEqual(new Set(roles));
  expect(new Set(published(await rendered("--file", "infra/compose/test-stores.yaml")))).toEqual(
    new Set([...roles, "kafka 127.0.0.1", "clickhouse 127.0.0.1"]),
  );
});

test("images are pinned by exact version, and the product's does not run as root", async () => {
  const { kafka, clickhouse } = (await rendered()).services;
  const dockerfile = readFileSync(join(ROOT, "infra/Dockerfile"), "utf8");
  for (const image of [kafka.image, clickhouse.image, /NODE_IMAGE=(.*)/.exec(dockerfile)[1]])
    expect(image).toMatch(/:\d+\.\d+\.\d+/);
  expect(dockerfile.match(/^USER .*/gm)).toEqual(["USER 1000:1000"]);
});
