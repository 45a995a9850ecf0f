import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { ROOT, Sandbox } from "../../../test/support/sandbox.ts";

const sandbox = new Sandbox();
afterAll(() => sandbox.close());

const start = (args, env, home = sandbox.folder()) =>
  sandbox.start([process.execPath, join(ROOT, "apps/cli/dist/tooltrail.js"), ...args], {
    env: { TOOLTRAIL_HOME: home, ...env },
  });
const printedJson = async (args, home = undefined) =>
  JSON.parse((await sandbox.run([...args, "--json"], home)).stdout);
const refusal = (part) => ({
  status: 2,
  stdout: "",
  stderr: expect.stringMatching(new RegExp(`^tooltrail: .*${part}.*\n$`)),
});

test("a server logs only JSON, with no link and no secret, and stops cleanly", async () => {
  const home = sandbox.folder();
  const file = join(sandbox.folder(), "tooltrail.yaml");
  writeFileSync(file, "publicUrl: https://trail.example.com\nlogLevel: debug\nport: 1\n");
  const program = start(["up", "--config", file, "--port", "0", "--json"], { TOOLTRAIL_COLOUR: "red" }, home);
  const { url } = JSON.parse(await program.printed(/.*\n/));
  const secrets = ["metrics-token", "admin-token", "ingest-key", "mask-key", "access-key"].map((name) =>
    readFileSync(join(home, name), "utf8").trim(),
  );
  expect((await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${secrets[0]}` } })).status).toBe(
    200,
  );
  expect((await fetch(`${url}/readyz`)).status).toBe(200);

  const { status, stdout, stderr } = await program.stop("SIGTERM");
  expect(status).toBe(0);
  const log = stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(log).toContainEqual(
    expect.objectContaining({ level: "warn", msg: expect.stringContaining("TOOLTRAIL_COLOUR") }),
  );
  for (const secret of [...secrets, "#code"]) expect(stdout + stderr).not.toContain(secret);
});

test("a member of a cluster makes up no secret, and a wrong setting starts nothing", async () => {
  const home = join(sandbox.folder(), "home");
  const role = ["up", "--roles", "ingest", "--kafka-brokers", "127.0.0.1:1"];
  expect(await start(role, {}, home).ended).toEqual(refusal("TOOLTRAIL_INGEST_KEY.*keys generate"));
  expect(await start(["up"], { TOOLTRAIL_KAFKA_BROKER: "x" }, home).ended).toEqual(
    refusal("TOOLTRAIL_KAFKA_BROKERS"),
  );
  expect(await start(["up", "--token=x"], {}, home).ended).toEqual(refusal("--token-file"));
  expect(existsSync(home)).toBe(false);
});

test("generated keys are private, valid, hidden by `config`, and never overwritten", async () => {
  const file = join(sandbox.folder(), "secrets.env");
  const generate = () => sandbox.run(["keys", "generate", "--workspace", "audit", "--out", file]);
  expect(await generate()).toEqual({ status: 0, stdout: "", stderr: "" });
  const saved = readFileSync(file, "utf8");
  expect([statSync(file).mode & 0o777, saved]).toEqual([0o600, expect.stringContaining("KEY=tti_audit_")]);
  expect(await generate()).toEqual(refusal("exists"));
  expect(readFileSync(file, "utf8")).toBe(saved);

  const keys = Object.fromEntries(
    saved
      .trim()
      .split("\n")
      .map((line) => line.split("=")),
  );
  const { status, stdout } = await start(["config"], keys).ended;
  expect([status, stdout.match(/\[hidden\]/g).length]).toEqual([0, 7]);
  const { TOOLTRAIL_LEDGER_PUBLIC_KEY: publicKey, ...secrets } = keys;
  expect(stdout).toContain(publicKey);
  for (const secret of Object.values(secrets)) expect(stdout).not.toContain(secret);
});

test("what is sent as `env` says survives a backup and a restore", async () => {
  const home = sandbox.folder();
  expect(await sandbox.run(["env"], home)).toEqual(refusal("tooltrail up"));
  const first = await sandbox.up({ home });
  expect(await sandbox.run(["env", "--grpc"], home)).toEqual(refusal("--grpc-port"));
  const otel = await printedJson(["env"], home);
  expect((await sandbox.run(["env"], home)).stdout).toContain(
    `export OTEL_EXPORTER_OTLP_ENDPOINT='${first.url}'\n`,
  );
  const attributes = [{ key: "mcp.method.name", value: { stringValue: "ping" } }];
  const spans = [{ traceId: "1".repeat(32), spanId: "2".repeat(16), kind: 2, attributes }];
  await fetch(`${otel.OTEL_EXPORTER_OTLP_ENDPOINT}/v1/traces`, {
    method: "POST",
    headers: [
      decodeURIComponent(otel.OTEL_EXPORTER_OTLP_HEADERS).split("="),
      ["content-type", "application/json"],
    ],
    body: JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }),
  });
  const calls = await first.api.awaitCalls({ method: "ping" });

  const file = join(sandbox.folder(), "trail.backup");
  expect(await sandbox.run(["backup", file], home)).toEqual(refusal("locked"));
  await first.program.stop();
  expect(await printedJson(["backup", file], home)).toMatchObject({ rows: 1 });
  const elsewhere = sandbox.folder();
  expect(await printedJson(["restore", file], elsewhere)).toEqual({ restored: 1, alreadyStored: 0 });
  expect(await (await sandbox.up({ home: elsewhere })).api.calls()).toEqual(calls);
});

test("the demo ignores the user's own stores and keys", async () => {
  const { TOOLTRAIL_INGEST_KEY } = await printedJson(["keys", "generate", "--workspace", "real"]);
  const env = { TOOLTRAIL_INGEST_KEY, TOOLTRAIL_ROLES: "ingest" };
  const { api } = await sandbox.up({ args: ["--demo"], env });
  expect(await api.get("session")).toMatchObject({ workspace: "demo" });
});
