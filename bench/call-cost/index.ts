import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { generateMaskKey } from "@tooltrail/masking";
import { formatIngestKey } from "@tooltrail/record";
import { bundle, readManifest } from "../../scripts/bundle.js";
import { median, printTable, rounded } from "../support/report.ts";
import { type BenchSettings, inTemporaryFolder, run } from "../support/run.ts";
import { startSink } from "./sink.ts";
import type { VariantName } from "./variants.ts";
import type { Job } from "./worker.ts";

const SIZES = [
  { label: "200 B", bytes: 200, warmUpCalls: 10_000, calls: 30_000 },
  { label: "4 KB", bytes: 4096, warmUpCalls: 2_000, calls: 5_000 },
  { label: "256 KB", bytes: 262_144, warmUpCalls: 100, calls: 300 },
];

const SPANS_OF_A_CALL: Record<VariantName, number> = {
  none: 0,
  tooltrail: 2,
  tooltrailWithHostSpans: 4,
  sdkTracing: 2,
  autotel: 2,
};

async function buildWorker(root: string): Promise<string> {
  const peers = join(root, "bench/peers");
  if (!existsSync(join(peers, "node_modules"))) {
    console.log("Installing the peers...");
    await run("npm install --no-package-lock --no-workspaces --ignore-scripts", { cwd: peers, shell: true });
  }
  const { dependencies, devDependencies } = readManifest(root);
  const external = [...Object.keys({ ...dependencies, ...devDependencies }), "@tooltrail/instrumentation"];
  const outDir = join(peers, ".cache");
  await bundle({ input: { worker: join(root, "bench/call-cost/worker.ts") }, outDir, external });
  return join(outDir, "worker.js");
}

/** CPU that observing adds to one tool call, for a client and a server in one process. */
export async function benchCallCost({ root, seed, repeats }: BenchSettings): Promise<void> {
  const worker = await buildWorker(root);
  const sink = await startSink();
  const cpuUsOf = (job: Job): Promise<number> =>
    inTemporaryFolder(async (home) => {
      const env = {
        PATH: process.env.PATH,
        NODE_ENV: "production",
        DO_NOT_TRACK: "1",
        // At this rate a default queue overflows between exports, and dropping spans is cheaper than sending them.
        OTEL_BSP_MAX_QUEUE_SIZE: "100000",
        TOOLTRAIL_HOME: home,
        TOOLTRAIL_URL: sink.url,
        TOOLTRAIL_INGEST_KEY: formatIngestKey("bench", generateMaskKey()),
        TOOLTRAIL_MASK_KEY: generateMaskKey(),
      };
      const { stdout } = await run(process.execPath, [worker, JSON.stringify(job)], { env, cwd: home });
      const expected = SPANS_OF_A_CALL[job.variant] * (job.warmUpCalls + job.calls);
      const arrived = sink.takeCount();
      if (arrived < expected) throw new Error(`${job.variant} delivered ${arrived} of ${expected} spans.`);
      return Number(stdout.trim().split("\n").at(-1));
    });

  const rows: object[] = [];
  try {
    for (const { label, ...size } of SIZES) {
      const samples = new Map(
        Object.keys(SPANS_OF_A_CALL).map((name) => [name as VariantName, [] as number[]]),
      );
      // In turns, so that a change in the machine's load falls on all alike.
      for (let pass = 0; pass < repeats; pass++) {
        for (const [variant, cpuUs] of samples)
          cpuUs.push(await cpuUsOf({ variant, sinkUrl: sink.url, seed, ...size }));
      }
      const total = (variant: VariantName): number => median(samples.get(variant) ?? []);
      const added = (variant: VariantName): number => rounded(total(variant) - total("none"));
      rows.push({
        size: label,
        "bare call": rounded(total("none")),
        Tooltrail: added("tooltrail"),
        "+ host spans": added("tooltrailWithHostSpans"),
        "SDK tracing": added("sdkTracing"),
        autotel: added("autotel"),
        "÷ SDK": rounded(added("tooltrail") / added("sdkTracing")),
        "+ host ÷ SDK": rounded(added("tooltrailWithHostSpans") / added("sdkTracing")),
        "÷ autotel": rounded(added("tooltrail") / added("autotel")),
      });
    }
  } finally {
    sink.close();
  }
  printTable("CPU added to one tool call, both sides, in µs", rows);
}

/** What the library costs a program before its first call. */
export async function benchFootprint({ root, repeats }: BenchSettings): Promise<void> {
  const dist = join(root, "packages/instrumentation/dist");
  const timeMs = async (load: string): Promise<number> => {
    const script = `const start = performance.now(); Promise.resolve(${load}).then(() => console.log(performance.now() - start))`;
    const samples: number[] = [];
    while (samples.length < repeats * 3)
      samples.push(Number((await run(process.execPath, ["-e", script], { cwd: root })).stdout));
    return rounded(median(samples));
  };
  const files = readdirSync(dist, { recursive: true, encoding: "utf8" }).map((name) =>
    statSync(join(dist, name)),
  );
  printTable("The library's footprint", [
    {
      "import ms": await timeMs('import("@tooltrail/instrumentation")'),
      "require ms": await timeMs('require("@tooltrail/instrumentation")'),
      "installed MB": rounded(
        files.reduce((bytes, file) => bytes + (file.isFile() ? file.size : 0), 0) / 1e6,
      ),
    },
  ]);
}
