import { FIELD_LIST, FIELDS, type Field, type FieldName, type Row } from "@tooltrail/record";
import { blankRow } from "@tooltrail/record/rows";
import type { Cells } from "./engine.ts";
import { commaList, eachOf, type Sql, sql, unsafeRaw } from "./sql.ts";

export const TABLE = unsafeRaw("records");

export const column = (name: FieldName): Sql => unsafeRaw(`\`${name}\``);

const COLUMN_TYPES = {
  label: "String",
  text: "String",
  count: "UInt64",
  time: "DateTime64(6, 'UTC')",
  flag: "Bool",
  list: "Array(String)",
};

/** The type as which a field is encoded. */
export function encodedType(name: FieldName): string {
  const { type, bytes }: Field = FIELDS[name];
  return type === "hex" ? `FixedString(${bytes})` : COLUMN_TYPES[type];
}

export const timeValue = (micros: number | Sql): Sql => sql`fromUnixTimestamp64Micro(${micros}, 'UTC')`;

export function timeIn(name: FieldName, times: readonly number[]): Sql {
  return sql`${column(name)} IN (SELECT ${timeValue(eachOf(sql`Int64`, [...new Set(times)]))})`;
}

/** An empty id is stored as zeros, which no real id is. */
export function idValue(name: FieldName, hex: string | Sql): Sql {
  const { bytes }: Field = FIELDS[name];
  return sql`toFixedString(unhex(${hex}), ${unsafeRaw(String(bytes))})`;
}

export function idIn(name: FieldName, ids: readonly string[]): Sql {
  return sql`${column(name)} IN (SELECT ${idValue(name, eachOf(sql`String`, [...new Set(ids)]))})`;
}

/** A column as the record has it: ids in hex, times in microseconds. */
export function fieldValue(name: FieldName): Sql {
  const { type } = FIELDS[name];
  if (type === "hex") return sql`if(empty(${column(name)}), '', lower(hex(${column(name)})))`;
  return type === "time" ? sql`toUnixTimestamp64Micro(${column(name)})` : column(name);
}

/** A SELECT list and its reader. Fields that were left out read as absent. */
export interface Selection {
  list: Sql;
  toRow(cells: Cells): Row;
}

export function selecting(names: readonly FieldName[]): Selection {
  return {
    list: commaList(names.map(fieldValue)),
    toRow(cells) {
      const row: Record<string, unknown> = blankRow();
      names.forEach((name, position) => {
        row[name] = cells[position];
      });
      return row as Row;
    },
  };
}

const allBut = (omitted: readonly FieldName[]): Selection =>
  selecting(FIELD_LIST.map(([name]) => name).filter((name) => !omitted.includes(name)));

export const EVERY_FIELD = allBut([]);

const NEVER_SHOWN: FieldName[] = ["workspace", "salt", "sealedAt", "seq"];

export const WITH_PAYLOADS = allBut(NEVER_SHOWN);

export const WITHOUT_PAYLOADS = allBut([
  ...NEVER_SHOWN,
  ...(["arguments", "argumentsBytes", "argumentsFound", "argumentsCut"] as const),
  ...(["result", "resultBytes", "resultFound", "resultCut"] as const),
  ...(["message", "messageFound", "attributes"] as const),
]);
