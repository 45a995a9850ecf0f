// Taken once, so that a host's tests can fake their timers without running ours, some of which never end.
export const { setTimeout, clearTimeout, setInterval, clearInterval } = globalThis;

/** Resolves after the delay, or never if `signal` aborts first. It keeps the process alive meanwhile. */
export function sleep(delayMs: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, delayMs);
    signal.addEventListener("abort", () => clearTimeout(timer), { once: true });
  });
}
