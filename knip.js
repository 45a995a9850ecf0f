import { readdirSync } from "node:fs";
import { readManifest } from "./scripts/bundle.js";

// The root package is the one that users install, so it repeats the dependencies of the workspaces
// that are bundled into it. Each counts as used while a workspace asks for the very same range.
const installed = readManifest(".").dependencies;
const repeated = ["apps", "packages", "examples"]
  .flatMap((parent) => readdirSync(parent).map((name) => readManifest(`${parent}/${name}`)))
  .flatMap(({ dependencies = {} }) => Object.entries(dependencies))
  .filter(([name, range]) => installed[name] === range)
  .map(([name]) => name);

/** Programs that are only ever started as child processes are entries too. */
export default {
  ignoreBinaries: ["go", "java", "strace"],
  workspaces: {
    ".": {
      entry: [
        "bench/**/{main,worker}.ts",
        "infra/kafka/main.ts",
        "scripts/{bundle.d.ts,start.js}",
        "test/cluster/support/*-process.ts",
        "test/e2e/fixtures/*.js",
        "test/faults/{main,embedded-process,trigger}.ts",
        "test/package/consumer/*",
        "test/support/dump-store.js",
      ],
      // Workspaces are linked without being listed, scripts/tools.js starts turbo by its path, and
      // only Next.js's own types refer to React DOM's.
      ignoreDependencies: [...repeated, /^@tooltrail\//, "turbo", "@types/react-dom"],
    },
    "apps/cli": { entry: ["src/tooltrail.ts"] },
    "apps/collector": { entry: ["test/support/child.ts"] },
    "packages/instrumentation": { entry: ["src/{index,otel,testing,local}.ts", "test/**/*.js"] },
    "examples/demo": { entry: ["src/{main,support,billing,payments-api}.ts"] },
  },
};
