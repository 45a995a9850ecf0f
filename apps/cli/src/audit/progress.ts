import { number } from "./words.ts";

const BAR_CHARS = 30;

/** Draws on standard error, and only if that is a terminal. */
export function showProgress(done: number, total: number): void {
  if (!process.stderr.isTTY || total === 0) return;
  const bar = "#".repeat(Math.floor((BAR_CHARS * done) / total)).padEnd(BAR_CHARS, "-");
  const line = `[${bar}] ${Math.floor((100 * done) / total)}%  ${number(done)} of ${number(total)}`;
  process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
}

export function clearProgress(): void {
  if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
}
