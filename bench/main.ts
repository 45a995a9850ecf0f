import { randomInt } from "node:crypto";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { benchAudit } from "./audit/index.ts";
import { benchCallCost, benchFootprint } from "./call-cost/index.ts";
import { benchCollector } from "./collector/index.ts";
import { benchMasking } from "./masking/index.ts";
import type { BenchSettings } from "./support/run.ts";

const PARTS: Record<string, (settings: BenchSettings) => Promise<void>> = {
  calls: benchCallCost,
  footprint: benchFootprint,
  masking: benchMasking,
  collector: benchCollector,
  audit: benchAudit,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { data: { type: "string" }, seed: { type: "string" }, repeats: { type: "string", default: "3" } },
});
const settings = {
  root: process.cwd(),
  dataFolder: values.data,
  seed: Number(values.seed ?? randomInt(2 ** 32)),
  repeats: Number(values.repeats),
};
if (
  positionals.some((name) => !Object.hasOwn(PARTS, name)) ||
  !Number.isInteger(settings.seed) ||
  !(settings.repeats >= 1)
) {
  console.error(
    `Usage: npm run bench -- [${Object.keys(PARTS).join("|")}]... [--seed INTEGER] [--repeats COUNT] [--data FOLDER]`,
  );
  process.exit(2);
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, seed ${settings.seed}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) await PARTS[name]?.(settings);
