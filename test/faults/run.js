// Bundles the campaign and the programs that it starts, and runs it.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "rolldown";
import { ROOT } from "../../scripts/tools.js";

process.chdir(ROOT);
mkdirSync(".cache", { recursive: true });
const dir = mkdtempSync(join(ROOT, ".cache/faults-"));
process.on("exit", () => rmSync(dir, { recursive: true, force: true }));
await build({
  input: [
    "test/faults/main.ts",
    "test/faults/embedded-process.ts",
    "test/faults/trigger.ts",
    "test/cluster/support/collector-process.ts",
    "test/cluster/support/front-process.ts",
  ],
  platform: "node",
  external: [/^chdb/, /^kafkajs/],
  logLevel: "silent",
  output: { dir, entryFileNames: "[name].mjs", chunkFileNames: "[name]-[hash].mjs" },
});
await import(pathToFileURL(join(dir, "main.mjs")));
