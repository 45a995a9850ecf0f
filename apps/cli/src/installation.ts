import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** Where the product's other parts are. A clone and an installed package have the same layout. */
export interface Installation {
  version: string;
  dashboardDir: string;
  demoProgram: string;
}

export function describeInstallation(root: URL): Installation {
  const pathOf = (part: string): string => fileURLToPath(new URL(part, root));
  const { version } = JSON.parse(readFileSync(pathOf("package.json"), "utf8")) as { version: string };
  return {
    version,
    dashboardDir: pathOf("apps/dashboard/out"),
    demoProgram: pathOf("examples/demo/dist/main.js"),
  };
}
