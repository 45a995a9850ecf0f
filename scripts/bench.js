import { join } from "node:path";
import { build, ROOT, run } from "./tools.js";

build();
// Loaded only now, since it needs what was just installed.
const { bundle, readManifest } = await import("./bundle.js");
const { dependencies, devDependencies } = readManifest(ROOT);
await bundle({
  input: { main: join(ROOT, "bench/main.ts") },
  outDir: join(ROOT, "bench/dist"),
  external: Object.keys({ ...dependencies, ...devDependencies }),
});
run(process.execPath, ["bench/dist/main.js", ...process.argv.slice(2)]);
