/** A mask key from the collector's settings may hold any character. */
const quoted = (value: string): string =>
  /^[\w.:/+=-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`;

/** Lines that set these variables in a POSIX shell. */
export function exportLines(settings: Record<string, string>): string {
  return Object.entries(settings)
    .map(([name, value]) => `export ${name}=${quoted(value)}`)
    .join("\n");
}
