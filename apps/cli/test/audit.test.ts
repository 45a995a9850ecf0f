import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Sandbox, type Tooltrail } from "../../../test/support/sandbox.ts";
import { clientOf } from "../../collector/test/support/collector.ts";
import { producer } from "../../collector/test/support/rows.ts";

const sandbox = new Sandbox();
const home = sandbox.folder();
const source = producer();
let running: Tooltrail;

const run = (...args: string[]) => sandbox.run(args, home);
const send = (...users: string[]) =>
  clientOf(() => running.url).send(
    users.map((user) => source.call({ user })),
    readFileSync(join(home, "ingest-key"), "utf8").trim(),
  );

function saved(content: string | Buffer) {
  const file = join(sandbox.folder(), "kept.txt");
  writeFileSync(file, content);
  return file;
}

beforeAll(async () => {
  running = await sandbox.up({ home });
  await send("user-1", "user-2", "user-1");
});
afterAll(() => sandbox.close());

test("erase previews, erases only when told to, and does not name the person afterwards", async () => {
  expect(await run("erase")).toMatchObject({ status: 2, stderr: expect.stringContaining("--user") });
  expect(await run("erase", "--user", "user-1")).toMatchObject({
    status: 2,
    stdout: expect.stringContaining("2 call records of billing"),
    stderr: expect.stringContaining("--yes"),
  });
  expect(JSON.parse((await run("erase", "--user", "user-1", "--preview", "--json")).stdout).records).toBe(2);
  expect(await run("erase", "--user", "user-1", "--yes", "--reference", "Ticket 7")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("2 records erased from the disk"),
  });
  const { stdout } = await run("erase", "--list");
  expect([stdout.includes("Ticket 7"), stdout.includes("user-1")]).toEqual([true, false]);
});

test("verify works beside the collector, after a kill, and on what an auditor kept", async () => {
  expect(await run("verify")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Intact.*Erased: 2.*running collector/s),
  });
  await send("user-3");
  await running.program.stop("SIGKILL");
  expect(JSON.parse((await run("verify", "--json")).stdout)).toMatchObject({ intact: true, by: "command" });
  expect(await run("erase", "--list")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("No collector"),
  });

  const olderCopy = join(sandbox.folder(), "home");
  cpSync(home, olderCopy, {
    recursive: true,
    verbatimSymlinks: true,
    filter: (path) => !path.endsWith(".sock"),
  });
  running = await sandbox.up({ home });
  await send("user-4", "user-5");
  await running.program.stop();
  const key = saved(`\ufeff${readFileSync(join(home, "ledger/public-key"), "utf8").trim()}\r\n`);
  const audit = ["verify", "--key", key, "--checkpoint", join(home, "ledger/checkpoints")];
  expect((await run(...audit)).status).toBe(0);

  expect((await sandbox.run(["verify"], olderCopy)).status).toBe(0);
  expect(await sandbox.run(audit, olderCopy)).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(
      /^NOT INTACT. The first bad range is shard 0, records \d+ to \d+: Signed for, but not stored/,
    ),
  });
  rmSync(join(home, "data"), { recursive: true });
  expect(await run("verify")).toMatchObject({ status: 2, stderr: expect.stringContaining("holds no trail") });
});

test("a file that is not what it should be is wrong input, and no verdict", async () => {
  const refusals = await Promise.all([
    run("verify", "--key", saved("not a key")),
    run("verify", "--checkpoint", saved("")),
    run("verify", "--checkpoint", saved(Buffer.from("\ufefftext", "utf16le"))),
    run("verify", "--checkpoint", join(home, "absent")),
    sandbox.run(["verify"]),
  ]);
  expect(refusals).toEqual(
    ["NAME+ID+KEY", "empty", "UTF-8", "ENOENT", "holds no trail"].map((part) => ({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining(part),
    })),
  );
});
