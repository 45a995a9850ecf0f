import { readFileSync } from "node:fs";
import type { Masker } from "@tooltrail/masking";
import type { Random } from "../support/random.ts";
import { ORDINARY, SENSITIVE } from "./values.ts";

export interface Score {
  type: string;
  count: number;
  /** The values that were missed, or wrongly altered. */
  failures: string[];
}

interface LabelledText {
  text: string;
  spans: { entity_type: string; entity_value: string }[];
}

/** No sentence says what kind of value it holds, so the value's own form has to. */
const SENTENCES = [
  "@",
  "Could not process @.",
  "Row 12 (@) was skipped",
  'unexpected "@", retrying',
  "a,@,b",
  "值是@。",
];

/** Masked in full: only the sentence and one marker are left. */
export function generatedRecall(masker: Masker, random: Random, count: number): Score[] {
  return Object.entries(SENSITIVE).map(([type, generate]) => {
    const failures = Array.from({ length: count }, () => generate(random)).filter((value) => {
      const sentence = random.pick(SENTENCES);
      const { text } = masker.text(sentence.replace("@", () => value));
      return text.replace(/\[\w+:[\da-f]{12}\]/, "@") !== sentence;
    });
    return { type, count, failures };
  });
}

/** Altered as an argument under a key that says nothing, or inside an error message. */
export function falseAlterations(masker: Masker, random: Random, count: number): Score[] {
  return Object.entries(ORDINARY).map(([type, generate]) => {
    const failures = Array.from({ length: count }, () => generate(random)).filter((item) => {
      const sentence = `Could not load ${item} in time`;
      const asArgument = masker.value({ item }, { level: "fields" }).json;
      return asArgument !== JSON.stringify({ item }) || masker.text(sentence).text !== sentence;
    });
    return { type, count, failures };
  });
}

/** A labelled value counts as missed when any four characters of it in a row, new to the output, are left. */
export function labelledRecall(file: string, mask: (text: string) => string): Score[] {
  const scores = new Map<string, Score>();
  for (const line of readFileSync(file, "utf8").trim().split("\n")) {
    const { text, spans } = JSON.parse(line) as LabelledText;
    const masked = mask(text).replace(/\[\w+:[\da-f]{12}(?::\d+)?\]/g, "\0");
    for (const { entity_type: type, entity_value: value } of spans) {
      const score = scores.get(type) ?? { type, count: 0, failures: [] };
      scores.set(type, score);
      score.count++;
      const elsewhere = text.replaceAll(value, "\0");
      const pieces = Array.from({ length: Math.max(1, value.length - 3) }, (_, index) =>
        value.slice(index, index + 4),
      );
      const left =
        masked.includes(value) ||
        pieces.some((piece) => masked.includes(piece) && !elsewhere.includes(piece));
      if (left) score.failures.push(value);
    }
  }
  return [...scores.values()].sort((a, b) => a.type.localeCompare(b.type));
}
