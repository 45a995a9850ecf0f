// Bundles the named files of the current workspace's src/ into its dist/.
import { rmSync } from "node:fs";
import { bundle, readManifest } from "./bundle.js";
import { ROOT } from "./tools.js";

rmSync("dist", { recursive: true, force: true });
await bundle({
  input: Object.fromEntries(process.argv.slice(2).map((name) => [name, `src/${name}.ts`])),
  outDir: "dist",
  // The root package is the one that users install, so its dependencies are all that there will be.
  external: Object.keys(readManifest(ROOT).dependencies),
});
