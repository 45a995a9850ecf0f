import { FIELD_LIST, type Row } from "../fields.ts";

/** About what a row takes in memory without its long texts. */
export const ROW_OVERHEAD_BYTES = 1024;

const ABSENT = { label: "", text: "", hex: "", count: 0, time: 0, flag: false, list: Object.freeze([]) };

// Parsed rather than built key by key, which gives V8 an object that it can copy as one block.
const BLANK_ROW: Row = Object.assign(
  JSON.parse(JSON.stringify(Object.fromEntries(FIELD_LIST.map(([name]) => [name, null])))),
  Object.fromEntries(FIELD_LIST.map(([name, { type }]) => [name, ABSENT[type]])),
);

export function blankRow(): Row {
  return { ...BLANK_ROW };
}

export function rowBytes(row: Row): number {
  const textChars = row.arguments.length + row.result.length + row.message.length + row.attributes.length;
  return ROW_OVERHEAD_BYTES + textChars + row.reason.length + row.resourceUri.length;
}
