import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { secrets } from "./load.ts";
import type { Fault, Rig, Site } from "./rig.ts";
import {
  fillDisk,
  killAtRandom,
  killAtRename,
  killWhileWriting,
  losePower,
  losePowerAfterMerge,
} from "./store-faults.ts";

/** One process with every role, and its database and ledger on one disk. */
export async function startEmbedded(site: Site): Promise<Rig> {
  const disk = await site.disk("embedded-disk");
  const collector = site.service("embedded", {
    program: "embedded-process",
    options: () => ({ dataDir: join(disk.path, "data"), port: 0, ...secrets }),
  });
  await collector.start();
  const all = [collector];
  return {
    ingests: all,
    api: collector,
    store: collector,
    disk,
    services: all,
    watched: all,
    storesAtOnce: true,
  };
}

export const EMBEDDED_FAULTS: Fault[] = [
  { name: "collector killed", strike: killAtRandom },
  { name: "collector killed while writing a part", strike: killWhileWriting },
  { name: "collector killed at a part's rename", strike: killAtRename },
  { name: "power lost", needsDisk: true, strike: losePower },
  { name: "power lost after a merge", needsDisk: true, strike: losePowerAfterMerge },
  {
    name: "disk full",
    needsDisk: true,
    strike(round) {
      const { counts } = round.load;
      const before = counts.refused;
      return fillDisk(round, () => counts.refused > before);
    },
  },
  {
    name: "collector restarted on a full disk",
    needsDisk: true,
    async strike({ rig: { store, disk }, random }) {
      await disk.fill(0);
      await sleep(random.int(0, 500));
      await store.kill();
      // It may refuse to start without room, but must start once it has some.
      const [{ status }] = await Promise.allSettled([store.start()]);
      await disk.free();
      if (status === "fulfilled") return "started while full";
      await store.start();
      return "started once there was room";
    },
  },
];
