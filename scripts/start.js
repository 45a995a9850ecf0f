import { build } from "./tools.js";

build();
// Run in this process, which `exec` made npm's own child, the command gets the signals sent to npm.
process.argv.splice(2, 0, "up", "--demo");
await import(new URL("../apps/cli/dist/tooltrail.js", import.meta.url).href);
