import type { CallView } from "@tooltrail/record/api";

export type PayloadPart = "arguments" | "result";

const WITHHELD = /\[(?:text:[0-9a-f]+:\d+|number|boolean)\]/;

/** Detected values and binary data stay masked at every level, so no setting would show them. */
export function hasWithheld(value: unknown): boolean {
  return WITHHELD.test(JSON.stringify(value) ?? "");
}

/** The option of `createTrail` that keeps this part's text. The tool's name is recorded text, so it is quoted. */
export function captureSetting({ tool }: Pick<CallView, "tool">, part: PayloadPart): string | undefined {
  if (tool === null) return undefined;
  const key = /^[a-z$][\w$]*$/i.test(tool) ? tool : JSON.stringify(tool);
  return `capture: { tools: { ${key}: { ${part === "result" ? "results" : part}: "content" } } }`;
}
