import { watch } from "node:fs";
import { constants, setPriority } from "node:os";
import { parentPort, workerData } from "node:worker_threads";

// A thread that kills a process at the first change to a file of some name, and says so.
const { folder, name, pid } = workerData as { folder: string; name: RegExp; pid: number };

try {
  // On Linux this is for the thread alone, which then wakes at once on a busy machine.
  if (process.platform === "linux") setPriority(constants.priority.PRIORITY_HIGHEST);
} catch {
  // Without the right to do so it misses more often, and misses are reported.
}
// Everything is compiled and called once beforehand, since the kill has only microseconds.
name.test(folder);
process.kill(pid, 0);
const watcher = watch(folder, (_, changed) => {
  if (!name.test(changed ?? "")) return;
  process.kill(pid, "SIGKILL");
  watcher.close();
  parentPort?.postMessage("killed");
});
