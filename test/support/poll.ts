import { setTimeout as sleep } from "node:timers/promises";

const INTERVAL_MS = 25;

/** Repeats `probe` until it gives a truthy value. The limit bounds a hang, not a speed. */
export async function poll<Value>(
  awaited: string,
  probe: () => Value | Promise<Value>,
  timeoutMs = 45_000,
): Promise<Exclude<Value, false | null | undefined>> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value) return value as Exclude<Value, false | null | undefined>;
    if (performance.now() > deadline) throw new Error(`Waited ${timeoutMs} ms in vain for ${awaited}.`);
    await sleep(INTERVAL_MS);
  }
}
