import { EVENT, FIELD_LIST, type FieldName, type Row } from "@tooltrail/record";
import { digestOf } from "./format.ts";

/** Records as people read them. The verifier writes them again, and compares. */

/** Gives ISO 8601 with microseconds. It remembers its last minute, since `Date` is slow. */
export function timeFormatter(): (micros: number) => string {
  let [lastMinute, prefix] = [-1, ""];
  return (micros) => {
    const rest = micros % 60e6;
    const minute = micros - rest;
    if (minute !== lastMinute)
      [lastMinute, prefix] = [minute, new Date(minute / 1000).toISOString().slice(0, 17)];
    const digits = String(1e8 + rest);
    return `${prefix}${digits.slice(1, 3)}.${digits.slice(3)}Z`;
  };
}

const NEEDS_CARE = /[",;\t\r\n]|^\s*[=+\-@＝＋－＠]/;
/** Also wherever a spreadsheet that splits at semicolons or tabs would begin a cell. */
const BEFORE_FORMULA = /(^|[;\t\r\n])(?=(?:[^\S\t\r\n]|")*[=+\-@＝＋－＠])/g;
const MAY_HOLD_FORMULA = /[;\t\r\n]|^[\s"]*[=+\-@＝＋－＠]/;

function cell(text: string): string {
  if (!NEEDS_CARE.test(text)) return text;
  const inert = MAY_HOLD_FORMULA.test(text) ? text.replace(BEFORE_FORMULA, "$1'") : text;
  return `"${inert.replaceAll('"', '""')}"`;
}

// biome-ignore format: what a reader looks for first
const LEADING: FieldName[] = [
  "startedAt", "kind", "service", "side", "user", "agent", "method", "tool", "outcome", "effect", "rule",
];

const COLUMNS = [
  ...LEADING.flatMap((leading) => FIELD_LIST.filter(([name]) => name === leading)),
  ...FIELD_LIST.filter(([name]) => !LEADING.includes(name)),
];

/** The byte-order mark makes Excel read UTF-8. */
export const CSV_HEADER = `\uFEFF${COLUMNS.map(([name]) => name).join(",")}\r\n`;

function cellWriter(type: (typeof COLUMNS)[number][1]["type"]): (value: never) => string {
  if (type === "time") return timeFormatter();
  if (type === "list") return (items: string[]) => (items.length === 0 ? "" : cell(items.join(" ")));
  return type === "label" || type === "text" ? cell : String;
}

/** Neighbouring rows share most values, so each column keeps its last cell. */
export function csvLines(rows: readonly Row[]): string {
  const columns = COLUMNS.map(([name, { type }]) => ({
    place: FIELD_LIST.findIndex(([each]) => each === name),
    write: cellWriter(type),
    last: undefined as unknown,
  }));
  const cells = columns.map(() => "");
  let lines = "";
  for (const row of rows) {
    // A row has its fields in the record's order, and this is far quicker than asking for each by name.
    const values = Object.values(row);
    columns.forEach((column, position) => {
      const value = values[column.place];
      if (value === column.last) return;
      column.last = value;
      cells[position] = column.write(value as never);
    });
    lines += `${cells.join(",")}\r\n`;
  }
  return lines;
}

/** The text of a policy, named by its own digest. That is the policy's too, unless masking changed it. */
export function policyFileOf({ kind, name, message }: Row): { name: string; text: string } | undefined {
  if (kind !== "event" || name !== EVENT.policy) return undefined;
  return { name: `policies/${digestOf(message)}.txt`, text: message };
}
