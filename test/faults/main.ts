import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Random } from "../../bench/support/random.ts";
import { median, printTable, rounded } from "../../bench/support/report.ts";
import { deal, type Outcome, runRounds } from "./campaign.ts";
import { startCluster } from "./cluster.ts";
import { CLUSTER_FAULTS } from "./cluster-faults.ts";
import { measureCosts } from "./costs.ts";
import { whyNoDisk } from "./disk.ts";
import { EMBEDDED_FAULTS, startEmbedded } from "./embedded.ts";
import { type Fault, type Rig, Site } from "./rig.ts";

const USAGE = `Usage: npm run test:faults [-- OPTIONS]
  --rounds N        how many faults to strike; by default each kind once
  --seed S          for their order and timing; 1 by default
  --only TEXT       only the faults whose name begins with this text
  --without-disks   leave out power loss and full disks, which need root and loop devices
  --costs           strike nothing, and measure the CPU and bytes that a record costs`;

function refuse(reason: string): never {
  console.error(`${reason}\n${USAGE}`);
  process.exit(2);
}

function readOptions() {
  const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;
  try {
    return parseArgs({
      options: { rounds: text, seed: text, only: text, "without-disks": flag, costs: flag },
    }).values;
  } catch (error) {
    refuse((error as Error).message);
  }
}

function wholeNumber(name: string, text: string): number {
  return /^\d{1,9}$/.test(text) ? Number(text) : refuse(`--${name} must be a whole number.`);
}

function report(title: string, { rounds, totals, memory }: Outcome): void {
  const rows = [...new Set(rounds.map(({ fault }) => fault))].sort().map((fault) => {
    const own = rounds.filter((round) => round.fault === fault);
    const seconds = own.map(({ recoveryMs }) => recoveryMs / 1000);
    const remarks = own.flatMap(({ remark }) => remark ?? []);
    return {
      fault,
      rounds: own.length,
      "median s to catch up": rounded(median(seconds)),
      "worst s": rounded(Math.max(...seconds)),
      remarks: [...new Set(remarks)]
        .map((remark) => `${remarks.filter((each) => each === remark).length} ${remark}`)
        .join(", "),
    };
  });
  printTable(title, rows);
  console.table([totals]);
  console.table(memory);
}

const options = readOptions();
const seed = wholeNumber("seed", options.seed ?? "1");
const hasDisks = !options["without-disks"] && !options.costs;
const isChosen = ({ name, needsDisk }: Pick<Fault, "name" | "needsDisk">): boolean =>
  name.startsWith(options.only ?? "") && (hasDisks || !needsDisk);
const [embeddedFaults, clusterFaults] = [EMBEDDED_FAULTS.filter(isChosen), CLUSTER_FAULTS.filter(isChosen)];
const kinds = embeddedFaults.length + clusterFaults.length;
if (kinds === 0) refuse(`No fault's name begins with "${options.only}".`);
const rounds = wholeNumber("rounds", options.rounds ?? String(kinds));
if (rounds < kinds) refuse(`--rounds must be at least ${kinds}, one for each kind of fault.`);

const site = new Site(await mkdtemp(join(tmpdir(), "tooltrail-faults-")), hasDisks);
let ending: Promise<never> | undefined;
function end(status: number, keepsLogs = false): Promise<never> {
  ending ??= site.close().then(async () => {
    if (keepsLogs) console.error(`FAILED with seed ${seed}. The logs and disks are in ${site.folder}.`);
    else await rm(site.folder, { recursive: true, force: true });
    process.exit(status);
  });
  return ending;
}
function fail(error: unknown): Promise<never> {
  if (!ending) console.error(error);
  return end(1, true);
}
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => end(130));
process.on("uncaughtException", fail);

async function campaign(): Promise<void> {
  const obstacle = hasDisks && (await whyNoDisk(site.folder));
  if (obstacle) {
    console.error(
      `CANNOT TEST POWER LOSS OR FULL DISKS: ${obstacle}.\nThey need Linux, root and a loop device. To run the rest, add --without-disks.`,
    );
    await end(1);
  }
  // The two deployments are struck side by side, and share the rounds as evenly as they can.
  const half = Math.max(clusterFaults.length, Math.floor(rounds / 2));
  const clusterRounds = embeddedFaults.length === 0 ? rounds : clusterFaults.length === 0 ? 0 : half;
  const random = new Random(seed);
  async function strike<Target extends Rig>(
    start: (site: Site) => Promise<Target>,
    faults: Fault<Target>[],
  ): Promise<Outcome | undefined> {
    return faults.length > 0 ? runRounds(site, await start(site), faults, seed) : undefined;
  }
  const embeddedRounds = Math.max(embeddedFaults.length, rounds - clusterRounds);
  const [embedded, cluster] = await Promise.all([
    strike(startEmbedded, deal(embeddedFaults, embeddedRounds, random)),
    strike(startCluster, deal(clusterFaults, rounds - embeddedRounds, random)),
  ]);
  if (embedded) report("Embedded", embedded);
  if (cluster) report("Kafka, with the engine behind the test front", cluster);
  console.log(
    `\n${rounds} rounds with seed ${seed} in ${process.uptime().toFixed(0)} s: none lost, none twice.`,
  );
  console.log("The checks then caught a row that was deleted and one that was doubled on purpose.");
  if (!hasDisks) console.log("POWER LOSS AND FULL DISKS WERE LEFT OUT.");
}

await (options.costs ? measureCosts(site, seed) : campaign()).catch(fail);
await end(0);
