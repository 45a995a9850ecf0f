import { watch } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";

// A thread that kills a process at the first change to a file of some name, and says so.
const { folder, name, pid } = workerData as { folder: string; name: RegExp; pid: number };

const watcher = watch(folder, (_, changed) => {
  if (!name.test(changed ?? "")) return;
  process.kill(pid, "SIGKILL");
  watcher.close();
  parentPort?.postMessage("killed");
});
