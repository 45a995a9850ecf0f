const MAX_SCHEMA_NODES = 4096;

/** The strings that a tool's schema has already made public. */
export interface SchemaWords {
  enums: ReadonlySet<string>;
  properties: ReadonlySet<string>;
}

const derived = new WeakMap<object, SchemaWords>();

function derive(schema: object): SchemaWords {
  const enums = new Set<string>();
  const properties = new Set<string>();
  // A set visits what is added while it is iterated, and each node once.
  const nodes = new Set<object>([schema]);
  for (const node of nodes) {
    for (const [keyword, value] of Object.entries(node).slice(0, MAX_SCHEMA_NODES)) {
      if (keyword === "const" && typeof value === "string") enums.add(value);
      if (typeof value !== "object" || value === null || keyword === "examples") continue;
      if (keyword === "enum" && Array.isArray(value)) {
        for (const member of value.slice(0, MAX_SCHEMA_NODES))
          if (typeof member === "string") enums.add(member);
        continue;
      }
      if (keyword === "properties") for (const name of Object.keys(value)) properties.add(name);
      if (nodes.size < MAX_SCHEMA_NODES) nodes.add(value);
    }
  }
  return { enums, properties };
}

export function schemaWords(schema: unknown): SchemaWords | undefined {
  if (typeof schema !== "object" || schema === null) return undefined;
  let words = derived.get(schema);
  if (words === undefined) {
    try {
      words = derive(schema);
    } catch {
      words = { enums: new Set(), properties: new Set() };
    }
    derived.set(schema, words);
  }
  return words;
}
