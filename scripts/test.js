import { build, runTool } from "./tools.js";

const [project, ...args] = process.argv.slice(2);
build();
runTool("vitest", ["run", "--project", project, ...args], { env: { NODE_ENV: "test" } });
