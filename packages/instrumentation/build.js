import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, posix } from "node:path";
import { fileURLToPath } from "node:url";
import { bundle, readManifest } from "../../scripts/bundle.js";

process.chdir(fileURLToPath(new URL(".", import.meta.url)));
const require = createRequire(import.meta.url);
const ENTRIES = ["index", "otel", "testing", "local"];
const ALL_TYPES = ".cache/types";

/** Ships the declarations that the entry points reach, with workspace imports made relative. */
function shipTypes(file, shipped = new Set()) {
  if (shipped.has(file)) return;
  shipped.add(file);
  const text = readFileSync(join(ALL_TYPES, file), "utf8").replace(
    /from "(\.[^"]+)\.ts"|from "@tooltrail\/(\w+)"/g,
    (_import, sibling, workspace) => {
      const target = sibling ? posix.join(posix.dirname(file), sibling) : `${workspace}/src/index`;
      shipTypes(`${target}.d.ts`, shipped);
      return `from "./${posix.relative(posix.dirname(file), target)}.js"`;
    },
  );
  mkdirSync(dirname(join("dist/types", file)), { recursive: true });
  writeFileSync(join("dist/types", file), text);
}

rmSync("dist", { recursive: true, force: true });
await bundle({
  input: Object.fromEntries(ENTRIES.map((name) => [name, `src/${name}.ts`])),
  outDir: "dist",
  external: Object.keys(readManifest(".").peerDependencies),
  // As separate files each would take longer to load than all the rest. Copies of OpenTelemetry's API
  // share one registry by design, and this one works with a host's 1.9 or later.
  inlined: ["@opentelemetry/api", "yaml"],
  // Their ES module builds, from which what is unused can be left out.
  alias: {
    "@opentelemetry/api": join(dirname(require.resolve("@opentelemetry/api")), "../esnext/index.js"),
    yaml: join(dirname(require.resolve("yaml/package.json")), "browser/index.js"),
  },
  formats: ["esm", "cjs"],
});
copyFileSync("../../LICENSE", "dist/LICENSE");

const typescript = dirname(require.resolve("typescript/package.json"));
execFileSync(
  process.execPath,
  [join(typescript, readManifest(typescript).bin.tsc), "-p", "tsconfig.build.json"],
  { stdio: "inherit" },
);
for (const name of ENTRIES) shipTypes(`instrumentation/src/${name}.d.ts`);
// Declared as CommonJS, one set of types serves both `import` and `require`.
writeFileSync("dist/types/package.json", '{ "type": "commonjs" }\n');
