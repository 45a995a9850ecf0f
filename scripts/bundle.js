import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { rolldown } from "rolldown";

const PACKAGE_NAME = /^(@[^/]+\/)?[^/]+/;
const INSTALLED_PACKAGE = /^.*node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/;

export function readManifest(folder) {
  return JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
}

/**
 * Bundles workspace sources for Node. Packages named in `external` are imported at run time, and
 * those in `inlined` are copied in with their licences. Any other fails the build, because the
 * installed product would lack it.
 */
export async function bundle({ input, outDir, external, inlined = [], formats = ["esm"], alias }) {
  const build = await rolldown({
    input,
    platform: "node",
    resolve: { alias },
    external: (id) => isBuiltin(id) || external.includes(PACKAGE_NAME.exec(id)?.[0]),
  });
  const licences = new Map();
  for (const format of formats) {
    const extension = format === "cjs" ? "cjs" : "js";
    const { output } = await build.write({
      dir: outDir,
      format,
      entryFileNames: `[name].${extension}`,
      chunkFileNames: `chunks/[name]-[hash].${extension}`,
    });
    for (const id of output.flatMap((chunk) => chunk.moduleIds ?? [])) {
      const [folder, name] = INSTALLED_PACKAGE.exec(id) ?? [];
      if (!name) continue;
      if (!inlined.includes(name.replace("\\", "/")))
        throw new Error(
          `${name} is imported, but is not among the dependencies that are installed with the product. Add it to the package.json that is published.`,
        );
      const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
      licences.set(name, `# ${name}\n\n${readFileSync(join(folder, licence), "utf8")}`);
    }
  }
  await build.close();
  if (licences.size > 0)
    writeFileSync(join(outDir, "THIRD-PARTY-LICENSES.md"), [...licences.values()].join("\n"));
}
