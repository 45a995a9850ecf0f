import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { ROOT, Sandbox } from "../support/sandbox.ts";

const INSTALL_TIMEOUT_MS = 600_000;
const MAX_LIBRARY_BYTES = 5_000_000;

const shared = new Sandbox();
const sandbox = new Sandbox();
const clone = shared.folder();
afterEach(() => sandbox.close(), INSTALL_TIMEOUT_MS);
afterAll(() => shared.close(), INSTALL_TIMEOUT_MS);

/** As in a user's shell: without this checkout's tools, which `npm run` put on PATH. */
const env = {
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes("node_modules"))
    .join(delimiter),
  NODE_ENV: undefined,
  npm_config_local_prefix: undefined,
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_prefer_offline: "true",
  npm_config_update_notifier: "false",
};

async function succeed(cwd, command, settings = {}) {
  const { status, stdout, stderr } = await sandbox.start(command, { cwd, env: { ...env, ...settings } })
    .ended;
  expect(status, `${command.join(" ")}\n${stdout}\n${stderr}`).toBe(0);
  return stdout;
}

async function pack(folder) {
  const destination = sandbox.folder();
  await succeed(folder, ["npm", "pack", "--pack-destination", destination]);
  return join(destination, readdirSync(destination)[0]);
}

async function installAlone(source) {
  const folder = sandbox.folder();
  writeFileSync(join(folder, "package.json"), "{}");
  await succeed(folder, ["npm", "install", source]);
  return folder;
}

async function expectDemo(cwd, command, settings = {}) {
  const { api, url, program } = await sandbox.up({ cwd, command, env: { ...env, ...settings } });
  expect(await api.calls({ tool: "delete_incident" })).toMatchObject([
    { decision: { rule: "agents-never-delete" } },
  ]);
  expect(await api.calls({ tool: "read_text_file" })).toMatchObject([{ outcome: "ok" }]);
  const page = await (await fetch(`${url}/chain/`)).text();
  const [script] = /\/_next\/static\/[^"]+\.js/.exec(page);
  expect((await fetch(url + script)).status).toBe(200);
  return program.stop();
}

async function expectInstalledDemo(source) {
  const folder = await installAlone(source);
  expect(existsSync(join(folder, "node_modules/next"))).toBe(false);
  const ending = await expectDemo(folder, [join(folder, "node_modules/.bin/tooltrail"), "up", "--demo"]);
  expect(ending).toMatchObject({ status: 0, stderr: "" });
}

// A repository of the working tree as it is now, so that uncommitted changes are tested too.
beforeAll(async () => {
  const files = await succeed(ROOT, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0").filter((name) => name !== "" && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), join(clone, file));
  const settings = ["user.name=Test", "user.email=test@example.com", "commit.gpgsign=false"];
  for (const step of [["init"], ["add", "."], ["commit", "--message", "Snapshot"]])
    await succeed(clone, ["git", ...settings.flatMap((setting) => ["-c", setting]), ...step]);
});

describe("from a bare clone", { timeout: INSTALL_TIMEOUT_MS }, () => {
  test("npm start installs, builds and runs the demo, and the second time only runs it", async () => {
    const start = () => expectDemo(clone, ["npm", "start", "--"], { NODE_ENV: "production" });
    expect((await start()).stderr).toContain("Installing");
    const { stderr } = await start();
    expect(stderr).not.toContain("Installing");
    expect(stderr).toMatch(/Cached:\s+(\d+) cached, \1 total/);
    expect(await succeed(clone, ["git", "status", "--porcelain"])).toBe("");
  });

  test("npm pack gives a package that runs the demo", async () => {
    await expectInstalledDemo(await pack(clone));
  });

  test("so does an install from git", async () => {
    await expectInstalledDemo(`git+${pathToFileURL(clone)}`);
  });

  test("the library's tarball is small, and works alone as ESM and CommonJS, with types", async () => {
    await succeed(clone, ["npm", "run", "build"]);
    const folder = await installAlone(await pack(join(clone, "packages/instrumentation")));
    const bytes = readdirSync(join(folder, "node_modules"), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .reduce((sum, { parentPath, name }) => sum + statSync(join(parentPath, name)).size, 0);
    expect(bytes).toBeLessThan(MAX_LIBRARY_BYTES);

    cpSync(join(import.meta.dirname, "consumer"), folder, { recursive: true });
    const { home, api } = await sandbox.up();
    for (const program of ["esm.mjs", "commonjs.cjs"])
      expect(await succeed(folder, [process.execPath, program], { TOOLTRAIL_HOME: home })).toBe("true\n");
    expect(await api.calls({ tool: "ping" })).toMatchObject([
      { service: "commonjs", outcome: "ok" },
      { service: "esm", outcome: "ok" },
    ]);

    const typed = ["typed.mts", "typed.cts"];
    for (const name of typed) cpSync(join(folder, "typed.ts"), join(folder, name));
    const tsc = join(ROOT, "node_modules/.bin/tsc");
    await succeed(folder, [
      tsc,
      "--noEmit",
      "--strict",
      "--module",
      "node16",
      "--lib",
      "es2023,dom",
      ...typed,
    ]);
  });

  test("a change in a source-only workspace reaches the built command", async () => {
    const source = join(clone, "packages/policy/src/policy-error.ts");
    writeFileSync(source, `${readFileSync(source, "utf8")}\nconsole.log("rebuilt");\n`);
    await succeed(clone, ["npm", "run", "build"]);
    const check = ["apps/cli/dist/tooltrail.js", "policy", "check", "examples/demo/policies/support.yaml"];
    expect(await succeed(clone, [process.execPath, ...check])).toContain("rebuilt");
  });
});
