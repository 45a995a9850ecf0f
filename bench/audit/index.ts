import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { EXPORT_FORMATS } from "@tooltrail/record/api";
import { ingest } from "../collector/index.ts";
import { type RunningCollector, startUp } from "../collector/running.ts";
import { Traffic } from "../collector/traffic.ts";
import { printTable, rounded } from "../support/report.ts";
import { type BenchSettings, inTemporaryFolder, run } from "../support/run.ts";

const SAMPLE_INTERVAL_MS = 100;

async function residentBytesOf(pid: number): Promise<number> {
  if (process.platform === "linux")
    return Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1]) * 1024;
  return Number((await run("ps", ["-o", "rss=", "-p", String(pid)])).stdout) * 1024;
}

/** What a task costs the collector, its embedded engine included. */
async function costOf({ pid, cpuSeconds }: RunningCollector, task: () => Promise<unknown>): Promise<object> {
  const [cpuBefore, bytesBefore] = [await cpuSeconds(), await residentBytesOf(pid)];
  let [peakBytes, endedMs] = [bytesBefore, 0];
  const startedMs = performance.now();
  async function watch(): Promise<void> {
    for (; endedMs === 0; await sleep(SAMPLE_INTERVAL_MS))
      peakBytes = Math.max(peakBytes, await residentBytesOf(pid));
  }
  await Promise.all([
    watch(),
    task().finally(() => {
      endedMs = performance.now();
    }),
  ]);
  return {
    seconds: rounded((endedMs - startedMs) / 1000),
    "collector CPU s": rounded((await cpuSeconds()) - cpuBefore),
    "added MB": rounded((peakBytes - bytesBefore) / 1e6),
  };
}

async function benchTrail(root: string, home: string, seed: number, records: number): Promise<void> {
  const tooltrail = async (...args: string[]): Promise<string> => {
    const env = { PATH: process.env.PATH, TOOLTRAIL_HOME: home };
    return (await run(process.execPath, [join(root, "apps/cli/dist/tooltrail.js"), ...args], { env })).stdout;
  };
  // A new process for each task, since one that has grown already would seem to need no more memory.
  async function withCollector<Result>(
    use: (collector: RunningCollector) => Promise<Result>,
  ): Promise<Result> {
    const collector = await startUp(root, home);
    return use(collector).finally(() => collector.stop());
  }
  async function timeVerifying(what: string, ...args: string[]): Promise<object> {
    const startedMs = performance.now();
    const verdict = JSON.parse(await tooltrail("verify", "--json", ...args));
    const seconds = (performance.now() - startedMs) / 1000;
    const checked: number = verdict.manifest?.records ?? verdict.shards[0].records;
    return {
      what,
      records: checked,
      seconds: rounded(seconds),
      "records a second": rounded(checked / seconds),
    };
  }

  await withCollector((collector) => ingest(collector, new Traffic(seed, records / 2), records / 2));
  const cases = [
    ...EXPORT_FORMATS.map((format) => ({ format, filter: [] })),
    { format: "bundle", filter: ["--effect", "deny"] },
    { format: "bundle", filter: ["--method", "tools/call"] },
  ];
  const [exports, verifications]: [object[], object[]] = [[], []];
  for (const { format, filter } of cases) {
    const what = [format, ...filter].join(" ");
    const file = join(home, "export");
    const cost = await withCollector((collector) =>
      costOf(collector, () => tooltrail("export", "--out", file, "--format", format, ...filter)),
    );
    exports.push({ what, ...cost, "file MB": rounded(statSync(file).size / 1e6) });
    if (format === "bundle")
      verifications.push(await timeVerifying(what, file, "--key", join(home, "ledger/public-key")));
    rmSync(file);
  }
  verifications.push(await timeVerifying("the stored trail"));
  printTable(`tooltrail export, from ${records} records`, exports);
  printTable("tooltrail verify", verifications);
}

/** Export in each format and verification, through the built command, on a small trail and a large one. */
export async function benchAudit({ root, seed }: BenchSettings): Promise<void> {
  for (const records of [10_000, 1_000_000])
    await inTemporaryFolder((home) => benchTrail(root, home, seed, records));
}
