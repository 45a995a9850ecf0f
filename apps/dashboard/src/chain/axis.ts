import type { Interval } from "./tree.ts";

const SECOND_MS = 1000;
const CLOCK_STEPS_MS = [15, 30, 60, 120, 300, 600, 900, 1800, 3600].map((seconds) => seconds * SECOND_MS);

/** Round offsets from the start of the window, at most `most` of them. */
export function ticksOf({ startMs, endMs }: Interval, most: number): number[] {
  const leastMs = Math.max((endMs - startMs) / most, 0.001);
  const power = 10 ** Math.floor(Math.log10(leastMs));
  const steps = [...(leastMs > 10 * SECOND_MS ? CLOCK_STEPS_MS : []), power, 2 * power, 5 * power];
  const stepMs = steps.find((step) => step >= leastMs) ?? 10 * power;

  return Array.from({ length: most }, (_, index) => index * stepMs).filter((tick) => tick <= endMs - startMs);
}

/** Where a moment lies in the window, from 0 to 100. */
export function percentOf({ startMs, endMs }: Interval, atMs: number): number {
  return endMs > startMs ? Math.max(0, Math.min(100, ((atMs - startMs) / (endMs - startMs)) * 100)) : 0;
}
