// Puts the browser test's picture of the refused call's chain where the README shows it.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run } from "./tools.js";

run(process.execPath, ["scripts/test.js", "browser", "refused-call"]);
cpSync(join(ROOT, "test-results/chain.png"), join(ROOT, "docs/images/chain.png"));
