import type { Call, Readers } from "./call.ts";
import { AGENT, type Comparison, type Ordering, TOOL } from "./condition.ts";
import { Doubt } from "./doubt.ts";

export type Verdict = boolean | Doubt;
export type Test = (call: Call) => Verdict;
type ValueTest = (value: unknown) => Verdict;

const TABLE_CASE = new Doubt("a table's name differs only in case from the policy's");
const BOOLEAN_CASE = new Doubt("it compares a boolean with lower-case text instead of 'True' or 'False'");

/** What .NET's `double.TryParse` takes in the invariant culture. */
const NUMERIC = /^[+-]?(?:(?:\d[\d,]*(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|infinity)$/i;

const ORDERINGS: Record<Ordering, (left: number, right: number) => boolean> = {
  ">": (left, right) => left > right,
  ">=": (left, right) => left >= right,
  "<": (left, right) => left < right,
  "<=": (left, right) => left <= right,
};

export function compileComparison(comparison: Comparison, readers: Readers): Test {
  const { field } = comparison;
  const read = readers.get(field);
  const on =
    (test: ValueTest): Test =>
    (call) =>
      judge(read(call), test);

  switch (comparison.operator) {
    case "==":
      return on(equals(field, comparison.text));
    case "!=": {
      const test = equals(field, comparison.text);
      return on((value) => {
        const verdict = test(value);
        return typeof verdict === "boolean" ? !verdict : verdict;
      });
    }
    case "truthy":
      // A tool or an agent named "false" must not escape a catch-all.
      return on(field === TOOL || field === AGENT ? Boolean : isTruthy);
    case "in": {
      const readList = readers.get(comparison.list);
      return (call) => judge(read(call), (item) => judge(readList(call), (list) => isListed(item, list)));
    }
    default: {
      const holds = ORDERINGS[comparison.operator];
      const { number } = comparison;
      return on((value) => holds(toNumber(value), number));
    }
  }
}

/** False if any test is, whatever doubt there is about the others. */
export function allHold(tests: readonly Test[], call: Call): Verdict {
  let result: Verdict = true;
  for (const test of tests) {
    const verdict = test(call);
    if (verdict === false) return false;
    if (result === true) result = verdict;
  }
  return result;
}

function judge(value: unknown, test: ValueTest): Verdict {
  if (!(value instanceof Doubt)) return test(value);
  const [first = value, ...others] = value.readings.map(test);
  return others.every((verdict) => verdict === first) ? first : value;
}

function equals(field: string, text: string): ValueTest {
  if (field === "sql.target" || field === "sql.tables") {
    const lowerCase = text.toLowerCase();
    const differsInCase = (value: unknown): boolean =>
      typeof value === "string" && value.length === text.length && value.toLowerCase() === lowerCase;
    return (value) => value === text || (differsInCase(value) && TABLE_CASE);
  }
  if (text === "true" || text === "false") {
    return (value) => value === text || (value === (text === "true") && BOOLEAN_CASE);
  }
  return (value) => toText(value) === text;
}

function toText(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  if (typeof value === "boolean") return value ? "True" : "False";
  return typeof value === "number" || typeof value === "bigint" ? String(value) : undefined;
}

function toNumber(value: unknown): number {
  if (typeof value === "number") return value;
  const text = toText(value)?.trim();
  if (text === undefined || !NUMERIC.test(text)) return Number.NaN;
  return Number(text.replaceAll(",", "").replace(/infinity/i, "Infinity"));
}

function isTruthy(value: unknown): boolean {
  return Boolean(value) && !(typeof value === "string" && /^false$/i.test(value));
}

function isListed(item: unknown, list: unknown): boolean {
  const text = toText(item);
  return typeof list === "string" && list.split(",").some((entry) => entry.trim() === text);
}
