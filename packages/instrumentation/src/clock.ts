import { performance } from "node:perf_hooks";

const MAX_DRIFT_MS = 5;
let originMs = performance.timeOrigin;

export function monotonicMs(): number {
  return performance.now();
}

/** Wall time to the microsecond. The monotonic clock stops while a laptop sleeps, so it is reset. */
export function epochUs(nowMs = monotonicMs()): number {
  const wallMs = Date.now();
  if (Math.abs(originMs + nowMs - wallMs) > MAX_DRIFT_MS) originMs = wallMs - nowMs;
  return Math.round((originMs + nowMs) * 1000);
}

export function elapsedUs(sinceMs: number): number {
  return Math.round((monotonicMs() - sinceMs) * 1000);
}
