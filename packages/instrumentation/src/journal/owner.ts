import { hash } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { isMainThread } from "node:worker_threads";
import { errorCode } from "../warn.ts";

// A producer's folder is named PRODUCER.OWNER, and the owner is MACHINE-PID-START. A process id
// means something only in the boot and namespace that gave it out, and may be given out again.

/** The owner of a folder that its producer has left for whoever comes next. */
export const RELEASED = "released";

/** A living owner touches its folder this often. */
export const LEASE_RENEWAL_MS = 5_000;
const LEASE_MS = 6 * LEASE_RENEWAL_MS;
/** Without a start time a reused id looks alive, and so does a process on a laptop that slept. */
const UNPROVEN_LEASE_MS = 24 * 3_600_000;

function fromProc(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

/** When the process began, in the kernel's ticks; "0" where the system does not say. */
function startOf(pid: number): string {
  const stat = fromProc(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return state === "Z" ? "ended" : (fields[18] ?? "0");
}

let ownMachine: string | undefined;

function machine(): string {
  ownMachine ??= hash(
    "sha256",
    hostname() +
      fromProc(() => readFileSync("/proc/sys/kernel/random/boot_id", "latin1")) +
      fromProc(() => readlinkSync("/proc/self/ns/pid")),
  ).slice(0, 12);
  return ownMachine;
}

export function thisOwner(): string {
  return `${machine()}-${process.pid}-${startOf(process.pid)}${isMainThread ? "" : "-worker"}`;
}

export function isOwnerGone(owner: string, leaseAgeMs: number): boolean {
  if (owner.startsWith(RELEASED)) return true;
  const [ownerMachine, pid, start, worker] = owner.split("-");
  // A worker thread can end while its process lives on.
  if (worker && leaseAgeMs > LEASE_MS) return true;
  if (ownerMachine !== machine()) return leaseAgeMs > LEASE_MS;
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    if (errorCode(error) === "ESRCH") return true;
  }
  const startNow = startOf(Number(pid));
  return start === "0" || startNow === "0" ? leaseAgeMs > UNPROVEN_LEASE_MS : startNow !== start;
}
