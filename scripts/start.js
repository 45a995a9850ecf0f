import { build } from "./tools.js";

build();
// The command runs in this process, so that a signal to npm's child reaches it.
process.argv.splice(2, 0, "up", "--demo");
await import(new URL("../apps/cli/dist/tooltrail.js", import.meta.url).href);
