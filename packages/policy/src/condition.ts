import { explainSyntax } from "./condition-hints.ts";
import type { Fail } from "./policy-error.ts";

export const TOOL = "tool_name";
export const AGENT = "agent_did";

export type Ordering = ">" | ">=" | "<" | "<=";

/** A field's first segment is in lower case, since top-level names ignore case. */
export type Comparison =
  | { operator: "==" | "!="; field: string; text: string }
  | { operator: Ordering; field: string; number: number }
  | { operator: "in"; field: string; list: string }
  | { operator: "truthy"; field: string };

/** Alternatives joined by `or`, each made of comparisons joined by `and`. */
export type Condition = Comparison[][];

const WORD = String.raw`[\p{L}\p{Mn}\p{Nd}\p{Pc}]+`;
const FIELD = String.raw`${WORD}(?:\.${WORD})*`;
const COMPARISON = new RegExp(
  String.raw`^(?<field>${FIELD})(?:\s*(?<equality>[=!]=)\s*['"](?<text>[^'"]+)['"]` +
    String.raw`|\s*(?<ordering>[<>]=?)\s*(?<number>\d+(?:\.\d+)?)|\s+in\s+(?<list>${FIELD}))?$`,
  "u",
);
const QUOTED_OR_KEYWORD = /'[^']*'|"[^"]*"|(?<=\s)(and|or)(?=\s)/gi;

export function parseCondition(text: string, fail: Fail): Condition {
  return splitAt("or", text).map((alternative) =>
    splitAt("and", alternative).map(
      (part) => parseComparison(part.trim()) ?? fail(...explainSyntax(part.trim())),
    ),
  );
}

function splitAt(keyword: "and" | "or", text: string): string[] {
  const parts: string[] = [];
  let start = 0;
  for (const match of text.matchAll(QUOTED_OR_KEYWORD)) {
    if (match[1]?.toLowerCase() !== keyword) continue;
    parts.push(text.slice(start, match.index));
    start = match.index + keyword.length;
  }
  return [...parts, text.slice(start)];
}

function parseComparison(part: string): Comparison | undefined {
  const { field: written, equality, text, ordering, number, list } = COMPARISON.exec(part)?.groups ?? {};
  if (!written) return undefined;
  const field = normalizeField(written);
  if (text) return { operator: equality === "==" ? "==" : "!=", field, text };
  if (ordering) return { operator: ordering as Ordering, field, number: Number(number) };
  if (list) return { operator: "in", field, list: normalizeField(list) };
  return { operator: "truthy", field };
}

function normalizeField(field: string): string {
  return field.replace(/^[^.]+/, (first) => first.toLowerCase());
}

/** The one value that a clause requires of a field, if it requires one. */
export function requiredText(clause: readonly Comparison[], field: string): string | undefined {
  for (const comparison of clause) {
    if (comparison.operator === "==" && comparison.field === field) return comparison.text;
  }
  return undefined;
}

export function normalizeAgent(agent: string): string {
  return agent.startsWith("did:agentmesh:") ? agent.replace("agentmesh", "mesh") : agent;
}
