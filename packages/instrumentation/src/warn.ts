import { writeSync } from "node:fs";

const STDERR = 2;
const said = new Set<string>();

/** Says each kind of problem once for the life of the process. */
export function warnOnce(kind: string, causeAndCure: string): void {
  if (said.has(kind)) return;
  said.add(kind);
  try {
    // Stdout belongs to the protocol, and `process.stderr` would turn a closed pipe into a crash.
    writeSync(STDERR, `tooltrail: ${causeAndCure}\n`);
  } catch {
    // There is nowhere left to report it.
  }
}

/** An error's code or class. Its message is left out, because it may quote a call's content. */
export function errorCode(error: unknown): string {
  if (!(error instanceof Error)) return typeof error;
  return "code" in error && typeof error.code === "string" ? error.code : error.name;
}

export function warnOfFault(error: unknown): void {
  const place =
    error instanceof Error ? /\n\s+(at .*)/.exec(error.stack?.replace(error.message, "") ?? "")?.[1] : "";
  warnOnce(
    "fault",
    `a message could not be recorded (${errorCode(error)} ${place ?? ""}). Please report this as a bug in Tooltrail.`,
  );
}

/** Runs a step of recording that must never fail a call. */
export function safely<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch (error) {
    warnOfFault(error);
    return undefined;
  }
}
