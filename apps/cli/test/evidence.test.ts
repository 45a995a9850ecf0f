import { once } from "node:events";
import { createWriteStream, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { SigningKey } from "@tooltrail/ledger";
import type { Row } from "@tooltrail/record";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { ROOT, Sandbox } from "../../../test/support/sandbox.ts";
import { zip } from "../../collector/src/evidence/zip.ts";
import { unzip } from "../../collector/test/evidence/support.ts";
import { clientOf } from "../../collector/test/support/collector.ts";
import { hex, producer } from "../../collector/test/support/rows.ts";

const COMMAND = join(ROOT, "apps/cli/dist/tooltrail.js");
const sandbox = new Sandbox();
afterAll(() => sandbox.close());

const [home, folder] = [sandbox.folder(), sandbox.folder()];
const at = (name) => join(folder, name);
const KEY = join(home, "ledger/public-key");
const source = producer();
let send: (...rows: Row[]) => Promise<void>;

const start = (args, env = {}, nodeFlags = []) =>
  sandbox.start([process.execPath, ...nodeFlags, COMMAND, ...args], { env: { TOOLTRAIL_HOME: home, ...env } })
    .ended;
const verify = (path, key = KEY) => start(["verify", path, "--key", key], { TOOLTRAIL_HOME: at("none") });
const ending = (status, printed) => ({
  status,
  [status === 2 ? "stderr" : "stdout"]: expect.stringMatching(printed),
});

beforeAll(async () => {
  const { url } = await sandbox.up({ home, command: [process.execPath, COMMAND, "up"] });
  const { ingestKey } = JSON.parse(readFileSync(join(home, "connection.json"), "utf8"));
  send = (...rows) => clientOf(() => url).send(rows, ingestKey);
  await send(...["a", "b", "c"].map((tool) => source.call({ tool })));
  expect(await start(["export", "--out", at("all.zip")])).toMatchObject(ending(0, /^Wrote/));
});

test("verify says which kind a bundle is, without loading the engine", async () => {
  await start(["export", "--out", at("some.zip"), "--tool", "a", "--tool", "b"]);
  expect(await verify(at("some.zip"))).toMatchObject(
    ending(0, /^Intact: a selection of 2 calls.*It does not prove:\n {2}- That the selection omits nothing/s),
  );
  // The engine is an addon.
  const run = await start(["verify", at("all.zip"), "--key", KEY, "--json"], {}, ["--no-addons"]);
  expect(JSON.parse(run.stdout)).toMatchObject({ intact: true, coverage: "range" });
});

test("a failed check exits with 1, and wrong input with 2", async () => {
  writeFileSync(at("cut.zip"), readFileSync(at("all.zip")).subarray(0, -40));
  writeFileSync(at("other-key"), new SigningKey(hex(24)).verifier.text);
  const runs = await Promise.all([
    verify(at("cut.zip")),
    verify(at("all.zip"), at("other-key")),
    verify(KEY),
    verify(at("absent.zip")),
    start(["verify", at("all.zip")]),
    start(["export", "--out", at("all.zip")]),
    start(["export", "--out", at("new.zip"), "--from", "yesterday"]),
  ]);
  expect(runs).toMatchObject([
    ending(1, /cut short/),
    ending(1, /not signed by the key/),
    ending(2, /not an evidence bundle/),
    ending(2, /ENOENT/),
    ending(2, /--key FILE/),
    ending(2, /exists/),
    ending(2, /Invalid from/),
  ]);
});

test("a bundle verifies unpacked, and zipped again in a folder, but not with a name twice", async () => {
  const files = [...(await unzip(readFileSync(at("all.zip"))))].reverse();
  const again = [...files, [".DS_Store", Buffer.of(1)]].map(([name, bytes]) => [`evidence/${name}`, bytes]);
  for (const [name, bytes] of again) {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), bytes);
  }
  await pipeline(zip(again), createWriteStream(at("again.zip")));
  await pipeline(
    zip([["report.html", Buffer.from("All is well")], ...files]),
    createWriteStream(at("twice.zip")),
  );
  expect(
    await Promise.all(["evidence", "again.zip", "twice.zip"].map((name) => verify(at(name)))),
  ).toMatchObject([ending(0, /^Intact/), ending(0, /^Intact/), ending(1, /"report.html" is there twice/)]);
});

test("a cursor file moves only when the export is whole, and a broken one leaves no file", async () => {
  const out = sandbox.folder();
  const args = ["export", "--cursor-file", join(out, "cursor"), "--method", "tools/call", "--out"];
  await start([...args, join(out, "first.csv")]);
  expect(readFileSync(join(out, "first.csv"), "utf8").split("\r\n")).toHaveLength(5);
  await send(source.call({ tool: "d" }));

  const server = createServer((_request, response) => {
    response.setHeader("tooltrail-cursor", "further").write("{}\n", () => response.destroy());
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const env = { TOOLTRAIL_URL: `http://127.0.0.1:${server.address().port}`, TOOLTRAIL_TOKEN: hex(24) };
  expect(await start([...args, join(out, "second.jsonl")], env)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("failed midway"),
  });
  expect(readdirSync(out).sort()).toEqual(["cursor", "first.csv"]);

  expect(JSON.parse((await start([...args, "-", "--format", "jsonl"])).stdout)).toMatchObject({ tool: "d" });
});
