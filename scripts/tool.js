// Runs an installed tool with its telemetry off, in any shell: `node scripts/tool.js turbo run build`.
import { runTool } from "./tools.js";

const [name, ...args] = process.argv.slice(2);
runTool(name, args, { cwd: process.cwd() });
