import { AGENT, normalizeAgent, TOOL } from "./condition.ts";
import { Doubt } from "./doubt.ts";
import { extractFacets, FACET_FIELDS } from "./facets/index.ts";
import { foldCase, isObject, KEY_CASE, member } from "./members.ts";
import type { PolicyRequest } from "./types.ts";

const NOT_AN_OBJECT = new Doubt("the arguments are not an object");

/** One call as conditions see it. Arguments are looked at only if a rule asks, and then once. */
export class Call {
  readonly tool: string;
  readonly agent: string;
  readonly #arguments: unknown;
  #topLevel: Map<string, unknown> | undefined;
  #derived: Map<Reader, unknown> | undefined;

  constructor(request: PolicyRequest) {
    if (typeof request.tool !== "string" || request.tool === "")
      throw new TypeError("The call names no tool");
    this.tool = request.tool;
    this.agent = normalizeAgent(request.agent);
    this.#arguments = request.arguments ?? undefined;
  }

  argument(foldedName: string): unknown {
    if (!this.#topLevel) {
      const values = this.#arguments;
      if (!isObject(values)) return values === undefined ? undefined : NOT_AN_OBJECT;
      this.#topLevel = new Map();
      for (const key of Object.keys(values)) {
        const folded = foldCase(key);
        this.#topLevel.set(folded, this.#topLevel.has(folded) ? KEY_CASE : (values[key] ?? undefined));
      }
    }
    return this.#topLevel.get(foldedName);
  }

  once(read: Reader): unknown {
    this.#derived ??= new Map();
    let value = this.#derived.get(read);
    if (value === undefined && !this.#derived.has(read)) {
      value = read(this);
      this.#derived.set(read, value);
    }
    return value;
  }
}

/** Gives a field's value: `undefined` if it is missing or null, or a `Doubt`. */
export type Reader = (call: Call) => unknown;

/** Makes one reader for each field, so that rules on the same field share its work. */
export class Readers {
  readonly #byField = new Map<string, Reader>([
    [TOOL, (call) => call.tool],
    [AGENT, (call) => call.agent || undefined],
  ]);

  get(field: string): Reader {
    return this.#shared(field, () => this.#create(field));
  }

  #shared(key: string, create: () => Reader): Reader {
    const reader = this.#byField.get(key) ?? create();
    this.#byField.set(key, reader);
    return reader;
  }

  #create(field: string): Reader {
    const flatName = foldCase(field);
    const [root = "", ...path] = field.split(".");
    if (path.length === 0) return (call) => call.argument(flatName);

    const rootName = foldCase(root);
    let read: Reader;
    if (FACET_FIELDS.includes(field)) {
      // Never from a flat key, with which a caller could name its own verb.
      const facets = this.#shared(`${root}.*`, () => (call) => extractFacets(root, call.argument(root)));
      read = (call) => path.reduce(member, call.once(facets));
    } else {
      read = (call) => path.reduce(member, call.argument(rootName)) ?? call.argument(flatName);
    }
    return (call) => call.once(read);
  }
}
