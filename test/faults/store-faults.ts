import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { poll } from "../support/poll.ts";
import { PATIENCE_MS, query, type Rig, type Round } from "./rig.ts";

// Faults of the process that holds the engine, be it the embedded collector or the store behind the front.

/** `DAY_FIRST_LAST_LEVEL`. An insert makes level 0, and a merge a higher one. */
const PART = /^(\d+)_(\d+)_(\d+)_(\d+)$/;
const INSERTED_PART = /^\d+_\d+_\d+_0$/;
const TOKEN_LOG = "deduplication_logs";
const TRIES_AT_A_TOKEN = 4;

async function tableFolder(rig: Rig): Promise<string> {
  const [[folder] = [""]] = await query<[string]>(
    rig,
    "SELECT data_paths[1] FROM system.tables WHERE database = 'tooltrail' AND name = 'records'",
  );
  return folder;
}

/** The windows are short, so the signal comes from a thread that does nothing else. */
async function killOnChange({ store }: Rig, folder: string, name: RegExp): Promise<void> {
  const workerData = { folder, name, pid: store.child.process.pid };
  const trigger = new Worker(new URL("trigger.mjs", import.meta.url), { workerData });
  const signal = AbortSignal.timeout(PATIENCE_MS);
  await store.killedBy(once(trigger, "message", { signal })).finally(() => trigger.terminate());
}

function partsIn(folder: string) {
  return readdirSync(folder).flatMap((name) => {
    const [, day, first, last, level] = PART.exec(name)?.map(Number) ?? [];
    return day ? [{ name, day, first: first ?? 0, last: last ?? 0, level: level ?? 0 }] : [];
  });
}

export async function killAtRandom({ rig, random }: Round): Promise<void> {
  await sleep(random.int(0, 500));
  await rig.store.kill();
  await rig.store.start();
}

/** The rows are then stored, and nobody has been told. */
export async function killAtRename({ rig }: Round): Promise<void> {
  await killOnChange(rig, await tableFolder(rig), INSERTED_PART);
  await rig.store.start();
}

export async function killWhileWriting({ rig, random }: Round): Promise<string> {
  const folder = await tableFolder(rig);
  const work = random.pick(["insert", "merge"]);
  await killOnChange(rig, folder, new RegExp(`^tmp_${work}_`));
  const isHit = readdirSync(folder).some((name) => name.startsWith(`tmp_${work}_`));
  await rig.store.start();
  return isHit ? `left half of a part (${work})` : "missed";
}

/** Holds up each rename of the store, until it is killed. False where strace is absent or may not attach. */
function delayRenames({ store }: Rig): Promise<boolean> {
  const delay = ["-e", "trace=/^rename", "-e", "inject=/^rename:delay_enter=200000"];
  const strace = spawn("strace", ["-f", "-o", "/dev/null", ...delay, "-p", String(store.child.process.pid)], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  return new Promise((resolve) => {
    strace.stderr.on("data", (text) => String(text).includes(" attached") && resolve(true));
    for (const event of ["error", "close"]) strace.on(event, () => resolve(false));
  });
}

/** The engine logs a token and then renames its part. A kill between the two makes it swallow the retry. */
export async function killAtToken({ rig }: Round): Promise<string> {
  const folder = await tableFolder(rig);
  const logs = join(folder, TOKEN_LOG);
  let isWidened = false;
  for (let attempt = 0; attempt < TRIES_AT_A_TOKEN; attempt++) {
    // Left alone the window lasts microseconds, and about one kill in ten hits it.
    isWidened = await delayRenames(rig);
    await killOnChange(rig, logs, /^deduplication_log/);
    const newest = readdirSync(logs).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    const lastLine = readFileSync(join(logs, newest.at(-1) ?? ""), "utf8")
      .trimEnd()
      .split("\n")
      .at(-1);
    const [, day = 0, block = 0] = PART.exec(lastLine?.split("\t")[1] ?? "")?.map(Number) ?? [];
    const isStored = partsIn(folder).some(
      (part) => part.day === day && part.first <= block && block <= part.last,
    );
    await rig.store.start();
    if (day > 0 && !isStored) return "left a token without its rows";
  }
  if (isWidened) throw new Error("No kill fell between a token and its part, although renames were delayed.");
  return "MISSED, for want of strace";
}

export async function losePower({ rig, random }: Round): Promise<void> {
  await sleep(random.int(0, 500));
  await rig.store.kill();
  await rig.disk.losePower();
  await rig.store.start();
}

/** Once the parts that a merge replaced are deleted, its own part is the only copy of their rows. */
export async function losePowerAfterMerge(round: Round): Promise<void> {
  const folder = await tableFolder(round.rig);
  const earlier = new Set(partsIn(folder).map(({ name }) => name));
  const isOnlyCopy = (): boolean => {
    const parts = partsIn(folder);
    return parts
      .filter(({ name, level }) => level > 0 && !earlier.has(name))
      .some(({ day, first, last }) => {
        const within = parts.filter((part) => part.day === day && part.first >= first && part.last <= last);
        return within.length === 1;
      });
  };
  await poll("a merge, and the removal of its sources", isOnlyCopy, PATIENCE_MS);
  await losePower(round);
}

/** Fills the disk to the last byte, or to just under the reserve, until `isFelt`. */
export async function fillDisk(
  { rig, random }: Round,
  isFelt: () => Promise<boolean> | boolean,
): Promise<string> {
  const leftBytes = random.pick([0, 0, 4 * 1024 ** 2]);
  await rig.disk.fill(leftBytes);
  await poll("the full disk to be felt", isFelt, PATIENCE_MS);
  await sleep(random.int(200, 1200));
  await rig.disk.free();
  return leftBytes === 0 ? "to the last byte" : "into the reserve";
}
