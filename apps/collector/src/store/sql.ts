export type SqlValue = string | number;

/** A statement or a part of one, with its values kept apart from its text. */
export class Sql {
  readonly parts: readonly (string | { value: SqlValue })[];

  constructor(parts: Sql["parts"]) {
    this.parts = parts;
  }

  /** The text with a typed placeholder for each value, and the values by name. */
  compile(): { text: string; parameters: Record<string, SqlValue> } {
    const parameters: Record<string, SqlValue> = {};
    let count = 0;
    const pieces = this.parts.map((part) => {
      if (typeof part === "string") return part;
      const name = `p${count++}`;
      parameters[name] = part.value;
      return `{${name}:${typeof part.value === "string" ? "String" : "Int64"}}`;
    });
    return { text: pieces.join(""), parameters };
  }

  /** The text with each value as a typed literal. A server limits parameters to far less than a batch's ids. */
  inline(): string {
    const literal = (value: SqlValue): string =>
      typeof value === "string" ? `'${inert(value, "\\")}'` : `toInt64(${BigInt(value)})`;
    return this.parts.map((part) => (typeof part === "string" ? part : literal(part.value))).join("");
  }
}

/** Writes all but plain characters as byte escapes, each begun by `backslash`. */
export function inert(value: SqlValue, backslash: string): string {
  return String(value).replace(/[^\w ,.:"[\]-]+/g, (run) =>
    Buffer.from(run).toString("hex").replace(/../g, `${backslash}x$&`),
  );
}

/** Strings and whole numbers become parameters; only another `Sql` becomes text. */
export function sql(text: TemplateStringsArray, ...values: (Sql | SqlValue)[]): Sql {
  return new Sql(
    text.flatMap((piece, position) => {
      const value = values[position];
      if (value === undefined) return [piece];
      return value instanceof Sql ? [piece, ...value.parts] : [piece, { value }];
    }),
  );
}

/** For text that this program wrote itself, such as a column's name. Never for input. */
export function unsafeRaw(text: string): Sql {
  return new Sql([text]);
}

function joined(items: readonly Sql[], separator: string): Sql {
  return new Sql(items.flatMap((item, position) => (position ? [separator, ...item.parts] : item.parts)));
}

export const commaList = (items: readonly Sql[]): Sql => joined(items, ", ");

/** Conditions that do not apply may be given as `false`. */
export function allOf(...conditions: (Sql | false)[]): Sql {
  return sql`(${joined([sql`1`, ...conditions.filter((item) => item !== false)], " AND ")})`;
}

export function anyOf(...conditions: (Sql | false)[]): Sql {
  return sql`(${joined([sql`0`, ...conditions.filter((item) => item !== false)], " OR ")})`;
}

export function oneOf(expression: Sql, values: readonly SqlValue[]): Sql {
  return sql`${expression} IN (${commaList(values.map((value) => sql`${value}`))})`;
}

/** An expression that yields each item in turn. One JSON parameter parses far faster than a long list. */
export function eachOf(type: Sql, items: readonly (SqlValue | readonly SqlValue[])[]): Sql {
  return sql`arrayJoin(JSONExtract(${JSON.stringify(items)}, 'Array(${type})'))`;
}
