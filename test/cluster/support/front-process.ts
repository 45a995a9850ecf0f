import { startFront } from "../../../apps/collector/test/support/front.ts";

// The test front in a process of its own, which can be killed. It prints its URL.
console.log((await startFront(JSON.parse(process.argv[2] ?? ""))).url);
