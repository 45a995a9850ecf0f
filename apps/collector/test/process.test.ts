import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import { afterEach, beforeAll, expect, test } from "vitest";
import { openDataFolder } from "../src/store/data-folder.ts";
import { sql } from "../src/store/sql.ts";
import { bearer, clientOf, scratchFolders, secrets } from "./support/collector.ts";
import { hex, nowUs, producer, row } from "./support/rows.ts";

const folder = scratchFolders();
const bundle = folder();
const running = [];

beforeAll(async () => {
  symlinkSync(fileURLToPath(new URL("../../../node_modules", import.meta.url)), join(bundle, "node_modules"));
  await build({
    input: fileURLToPath(new URL("./support/child.ts", import.meta.url)),
    platform: "node",
    external: [/^chdb/],
    logLevel: "silent",
    output: { dir: bundle, entryFileNames: "[name].mjs", chunkFileNames: "[name]-[hash].mjs" },
  });
});

afterEach(() => Promise.all(running.splice(0).map((collector) => collector.stop("SIGKILL"))));

async function launch(options, nodeFlags = []) {
  const settings = JSON.stringify({ port: 0, ...secrets, ...options });
  const child = spawn(process.execPath, [...nodeFlags, join(bundle, "child.mjs"), settings]);
  const ended = once(child, "close");
  const collector = {
    said: "",
    stderr: "",
    ended,
    stop: (signal) => {
      child.kill(signal);
      return ended;
    },
  };
  running.push(collector);
  child.stderr.on("data", (chunk) => {
    collector.stderr += chunk;
  });
  const [output] = await Promise.race([once(child.stdout, "data"), ended.then(() => [collector.stderr])]);
  collector.said = String(output).trimEnd();
  return collector;
}

async function inspect(dataDir, use) {
  const engine = await openDataFolder(dataDir);
  try {
    return await use(engine);
  } finally {
    await engine.close();
  }
}

test("what was acknowledged is stored exactly once after kill -9 under load with resends", async () => {
  const dataDir = folder();
  const batchOf = (trail) =>
    Array.from({ length: 60 }, () =>
      trail
        ? trail.call()
        : row({ kind: "span", name: "GET", traceId: hex(16), spanId: hex(8), startedAt: nowUs() }),
    );
  const senders = [producer(), producer(), producer(), undefined].map((trail) => ({
    trail,
    batch: batchOf(trail),
  }));
  const acknowledged = [];
  let resendable = [];
  const storedSpanIds = async () =>
    (
      await inspect(dataDir, (engine) => engine.read(sql`SELECT lower(hex(spanId)) FROM tooltrail.records`))
    ).flat();

  for (const killAfterMs of [0, 4, 9, 15, 24, 40]) {
    const collector = await launch({ dataDir });
    const api = clientOf(() => collector.said);
    // As if the acknowledgements before the last kill had been lost on their way.
    await api.send(resendable.slice(-120));
    resendable = [];
    const load = senders.map(async (sender) => {
      for (;;) {
        await api.send(sender.batch);
        acknowledged.push(...sender.batch.map(({ spanId }) => spanId));
        resendable.push(...sender.batch);
        if (resendable.length === 60 * 12) setTimeout(() => collector.stop("SIGKILL"), killAfterMs);
        sender.batch = batchOf(sender.trail);
      }
    });
    for (const { reason } of await Promise.allSettled(load))
      expect(String(reason)).toMatch(/fetch failed|terminated/);
    await collector.ended;
  }

  const afterKill = new Set(await storedSpanIds());
  expect(acknowledged.filter((spanId) => !afterKill.has(spanId))).toEqual([]);

  const collector = await launch({ dataDir });
  const unacknowledged = senders.flatMap(({ batch }) => batch);
  await clientOf(() => collector.said).send(unacknowledged);
  await collector.stop("SIGKILL");
  const everything = [...acknowledged, ...unacknowledged.map(({ spanId }) => spanId)];
  expect((await storedSpanIds()).sort()).toEqual(everything.sort());
  const indexes = await inspect(dataDir, (engine) =>
    engine.read(sql`SELECT "index" FROM tooltrail.records ORDER BY 1`),
  );
  expect(indexes.flat()).toEqual(everything.map((_, index) => index));
}, 180_000);

test("of two startups on one folder, one runs and the other says why in one line", async () => {
  const dataDir = join(folder(), "odd 'name' {a,b}*?");
  const both = await Promise.all([launch({ dataDir }), launch({ dataDir })]);
  const [loser, winner] = both.sort((a, b) => a.said.startsWith("http") - b.said.startsWith("http"));
  await loser.ended;
  expect(loser.said).toMatch(/^The data folder .* is locked by another Tooltrail process\. Stop that one.*$/);
  expect(loser.stderr).toBe("");
  await clientOf(() => winner.said).send([producer().call()]);

  const second = await launch({ dataDir: folder(), port: Number(new URL(winner.said).port) });
  expect(await second.ended).toEqual([0, null]);
  expect([second.said, second.stderr]).toEqual([
    expect.stringMatching(/^Port \d+ is already in use.*--port\.$/),
    "",
  ]);
});

test("an unwritable folder, newer data and an unsupported system are each refused in one line", async () => {
  const file = join(folder(), "file");
  writeFileSync(file, "");
  const otherArch = 'data:text/javascript,Object.defineProperty(process, "arch", { value: "s390x" })';
  const newer = folder();
  await inspect(newer, (engine) =>
    engine.execute(sql`INSERT INTO tooltrail.migrations (version) SELECT 999`),
  );
  for (const [dataDir, line, nodeFlags] of [
    [join(file, "data"), /^The data folder .* cannot be written \(ENOTDIR\)\. Fix .*$/],
    [newer, /^The data was written by a newer Tooltrail .* Upgrade .*$/],
    [folder(), /^The embedded database cannot be loaded .* s390x\)\. Use .*$/, ["--import", otherArch]],
  ]) {
    const collector = await launch({ dataDir }, nodeFlags);
    await collector.ended;
    expect([collector.said, collector.stderr]).toEqual([expect.stringMatching(line), ""]);
  }
});

test("logs are JSON without tokens, query strings or payloads, and closing lets the process end", async () => {
  const collector = await launch({ dataDir: folder(), logLevel: "trace" });
  const api = clientOf(() => collector.said);
  const planted = hex(8);
  await api.send([producer().call({ arguments: `"${planted}"` })]);
  for (const path of [`/api/v1/calls?q=${planted}`, `/api/v1/calls/${planted}`, `/${planted}`])
    await api.get(path);
  await fetch(`${collector.said}/v1/traces`, { method: "POST", headers: bearer(planted), body: planted });
  expect(await collector.stop("SIGTERM")).toEqual([0, null]);

  const lines = collector.stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(expect.objectContaining({ route: "/api/v1/calls", statusCode: 200 }));
  for (const secret of [planted, ...Object.values(secrets)]) expect(collector.stderr).not.toContain(secret);
});
