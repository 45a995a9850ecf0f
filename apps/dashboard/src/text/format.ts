export type Zone = "local" | "utc";

const pad = (value: number, width = 2): string => String(value).padStart(width, "0");

const COUNT = new Intl.NumberFormat("en");

export function formatCount(count: number, noun?: string): string {
  return noun ? `${COUNT.format(count)} ${noun}${count === 1 ? "" : "s"}` : COUNT.format(count);
}

const threeDigits = (value: number): number => Number(value.toPrecision(3));

export function formatDuration(ms: number): string {
  if (ms === 0) return "0 ms";
  if (ms < 0.9995) return `${Math.round(ms * 1000)} µs`;
  if (ms < 999.5) return `${threeDigits(ms)} ms`;
  if (ms < 59_950) return `${threeDigits(ms / 1000)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const minutes = Math.round(seconds / 60);
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  const units = ["kB", "MB", "GB", "TB"];
  const power = units.findLastIndex((_, index) => index === 0 || bytes >= 999.5 * 1000 ** index);
  return `${threeDigits(bytes / 1000 ** (power + 1))} ${units[power]}`;
}

/** Milliseconds since 1970, with the microseconds that `Date.parse` drops. */
export function parseTimeMs(iso: string): number {
  return Date.parse(iso) + Number(`0.${/\.\d{3}(\d+)/.exec(iso)?.[1] ?? 0}`);
}

const offsetMinutes = (at: Date, zone: Zone): number => (zone === "utc" ? 0 : -at.getTimezoneOffset());

/** `2026-03-01T14:05:09.120` as a clock in the zone shows it. */
export function wallClock(at: Date, zone: Zone): string {
  return new Date(at.getTime() + offsetMinutes(at, zone) * 60_000).toISOString().slice(0, 23);
}

const DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

/** `2026-03-01` as `Mar 1`, which reads the same in every country. */
export function formatDay(day: string): string {
  return DAY.format(new Date(day));
}

export function parseWallClock(text: string, zone: Zone): Date {
  return new Date(zone === "utc" ? `${text}Z` : text);
}

export function zoneLabel(at: Date, zone: Zone): string {
  if (zone === "utc") return "UTC";
  const offset = offsetMinutes(at, zone);
  const size = Math.abs(offset);
  return `local (UTC${offset < 0 ? "−" : "+"}${Math.floor(size / 60)}${size % 60 ? `:${pad(size % 60)}` : ""})`;
}
