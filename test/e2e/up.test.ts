import { chmodSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readConnection } from "@tooltrail/instrumentation/local";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ROOT, Sandbox, type Tooltrail } from "../support/sandbox.ts";

const sandbox = new Sandbox();
afterAll(() => sandbox.close());

const SECRETS = ["admin-token", "ingest-key", "mask-key"];
const modeOf = (path) => (statSync(path).mode & 0o777).toString(8);

function expectOneLine(ending, ...parts) {
  expect(ending).toMatchObject({ status: 2, stdout: "", stderr: expect.stringMatching(/^[^\n]+\n$/) });
  for (const part of parts) expect(ending.stderr).toContain(part);
}

test("keeps private keys across restarts, and stops cleanly on either signal", async () => {
  const home = sandbox.folder();
  chmodSync(home, 0o755);
  const readSecrets = () => SECRETS.map((name) => readFileSync(join(home, name), "utf8").trim());

  const first = await sandbox.up({ home });
  const secrets = readSecrets();
  expect(modeOf(home)).toBe("700");
  for (const name of [...SECRETS, "connection.json"]) expect(modeOf(join(home, name))).toBe("600");
  for (const secret of secrets) expect(first.program.stdout).not.toContain(secret);
  expect(await first.program.stop("SIGINT")).toMatchObject({ status: 0, stderr: "" });

  const { url, signInUrl, program } = await sandbox.up({ home, args: ["--json"] });
  expect(JSON.parse(program.stdout)).toEqual({ url, signInUrl, stateFolder: home, demo: false });
  expect(readSecrets()).toEqual(secrets);
  expect(readConnection(home)).toEqual({ url, ingestKey: secrets[1], demo: false });
  expect(await program.stop("SIGTERM")).toMatchObject({ status: 0, stderr: "" });
});

describe("beside a running collector", () => {
  let running: Tooltrail;
  let connection: unknown;
  beforeAll(async () => {
    running = await sandbox.up();
    connection = readConnection(running.home);
  });

  async function expectUndisturbed() {
    expect(readConnection(running.home)).toEqual(connection);
    expect(await running.api.calls()).toEqual([]);
  }

  test("a port in use gives one line", async () => {
    const { port } = new URL(running.url);
    const home = sandbox.folder();
    expectOneLine(await sandbox.run(["up", "--port", port], home), `${port} is already in use`, "--port");
    expect(readConnection(home)).toBeUndefined();
    expectOneLine(await sandbox.run(["up", "--demo", "--port", port], running.home), "already in use");
    await expectUndisturbed();
  });

  test("a locked data folder gives one line", async () => {
    const ending = await sandbox.run(["up", "--port", "0"], running.home);
    expectOneLine(ending, `${join(running.home, "data")} is locked`, "TOOLTRAIL_HOME");
    await expectUndisturbed();
  });
});

test("a state folder that cannot be written gives one line", async () => {
  // Unlike a mode, a file in the way also stops root.
  const file = join(sandbox.folder(), "file");
  writeFileSync(file, "");
  for (const home of [file, join(file, "home")])
    expectOneLine(
      await sandbox.run(["up", "--port", "0"], home),
      `${home} cannot be written`,
      "TOOLTRAIL_HOME",
    );
});

test.each(["65536", "-1", "80a", "4.5", ""])("the port %j is wrong usage", async (port) => {
  expectOneLine(await sandbox.run(["up", `--port=${port}`]), "--port", "65535");
});

test.each([[[]], [["down"]], [["up", "--prot"]], [["up", "4318"]], [["policy", "check"]]])(
  "%j is wrong usage",
  async (args) => {
    expect(await sandbox.run(args)).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(/\w/),
    });
  },
);

test("--version and --help succeed", async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(await sandbox.run(["--version"])).toMatchObject({ status: 0, stdout: `${version}\n` });
  for (const command of [[], ["up"], ["policy", "check"]]) {
    const usage = expect.stringContaining(["Usage: tooltrail", ...command].join(" "));
    expect(await sandbox.run([...command, "--help"])).toMatchObject({ status: 0, stdout: usage });
  }
});
