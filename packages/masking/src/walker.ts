import { asJson, type JsonObject, looksLikeJson, parseNested, quote } from "./json.ts";
import { type Key, NO_KEY } from "./keys.ts";
import * as limits from "./limits.ts";
import { BINARY, isMarker, moreMarker, SECRET, TEXT } from "./markers.ts";
import type { Pass } from "./pass.ts";
import { ERROR_TEXT, holdsBinary, type Place, treatmentOf } from "./protocol.ts";
import { booleanJson, bytesJson, classOfNumber, numberJson, stringJson } from "./scalars.ts";
import { type SchemaWords, schemaWords } from "./schema.ts";
import { keepScanned } from "./strings.ts";
import { keepText } from "./text.ts";
import type { CaptureLevel, MaskedValue, ValueOptions } from "./types.ts";
import type { Withheld } from "./withheld.ts";

/** What a value inherits from the keys above it. One is shared by all values that inherit the same. */
interface Scope {
  level: CaptureLevel;
  /** The class that everything below is masked as, or "". */
  valueClass: string;
  place: Place;
  /** The dotted path, kept only while there are overrides to look up. */
  path: string;
  /** The form in which a protocol member is kept. */
  form: RegExp | undefined;
}

const MAX_NESTED_JSON_LAYERS = 3;

/** A level that does not exist keeps least. */
function checkedLevel(level: unknown): CaptureLevel {
  return level === "fields" || level === "content" ? level : "shape";
}

/**
 * Writes one value as masked JSON. Entries past the caps on output are still walked, `hidden`, so that what
 * they hold is found.
 */
class Walker {
  bytes = 0;
  private readonly pass: Pass;
  private readonly fields: ValueOptions["fields"];
  private readonly schema: SchemaWords | undefined;
  private readonly ancestors: object[] = [];
  private hidden = false;
  private visited = 0;
  private shown = 0;
  private writtenChars = 0;
  private jsonLayers = 0;
  /** Set inside a failed result, whose text must not repeat the call's arguments. */
  private failedCall: Withheld | undefined;

  constructor(pass: Pass, options: ValueOptions) {
    this.pass = pass;
    this.fields = options.fields ?? undefined;
    this.schema = schemaWords(options.schema);
  }

  /** `value` has been through `asJson`. */
  write(value: unknown, key: Key, scope: Scope): string {
    this.visited++;
    if (typeof value === "object" && value !== null) return this.container(value, key, scope);
    const json =
      typeof value === "string" ? this.string(value, key, scope) : this.primitive(value, key, scope);
    if (!this.hidden) {
      this.shown++;
      this.writtenChars += json.length;
    }
    return json;
  }

  private primitive(value: unknown, key: Key, scope: Scope): string {
    const isNumber = typeof value === "number" || typeof value === "bigint";
    this.bytes += isNumber ? `${value}`.length : 4 + Number(value === false);
    if (!isNumber && typeof value !== "boolean") return "null";
    if (scope.form?.test(`${value}`)) return `${value}`;
    if (!isNumber) return booleanJson(value, key.role, scope.level);
    const valueClass = scope.valueClass || classOfNumber(this.pass, value);
    return valueClass === ""
      ? numberJson(this.pass, value, key.role, scope.level)
      : this.masked(valueClass, `${value}`);
  }

  private masked(valueClass: string, text: string): string {
    if (!this.hidden) return `"${this.pass.mask(valueClass, text)}"`;
    this.pass.note(valueClass, text);
    return "";
  }

  private string(text: string, key: Key, scope: Scope): string {
    this.bytes += text.length + 2;
    if (text === "" || isMarker(text)) return `"${text}"`;
    if (scope.valueClass !== "") return this.masked(scope.valueClass, text);
    if (scope.form?.test(text)) return quote(keepScanned(this.pass, text));
    const nested = looksLikeJson(text) ? this.nestedJson(text, scope) : undefined;
    if (nested !== undefined) return nested;
    if (!this.hidden) return stringJson(this.pass, text, key.role, scope.level, this.schema, this.failedCall);
    this.pass.skim(text);
    return "";
  }

  /** JSON in a string is masked as JSON, and stays a string. */
  private nestedJson(text: string, scope: Scope): string | undefined {
    const { pass, bytes, writtenChars } = this;
    if (this.jsonLayers >= MAX_NESTED_JSON_LAYERS || pass.parsableChars <= 0) return undefined;
    const value = parseNested(text);
    // A failure costs an exception, which is dearer than any text that fits the cap.
    pass.parsableChars -= value === undefined ? Math.max(text.length, 4096) : text.length;
    if (value === undefined) return undefined;
    if (text.length > limits.MAX_NESTED_JSON_CHARS) this.leaveOut(text);
    this.jsonLayers++;
    const json = JSON.stringify(this.write(value, NO_KEY, { ...scope, place: "data", form: undefined }));
    this.jsonLayers--;
    this.bytes = bytes;
    this.writtenChars = writtenChars;
    return json;
  }

  private container(value: object, key: Key, scope: Scope): string {
    if (value instanceof Uint8Array) {
      this.bytes += value.length;
      return this.hidden ? "" : bytesJson(this.pass, value);
    }
    const { ancestors } = this;
    const isCycle = ancestors.includes(value);
    if (isCycle || ancestors.length >= limits.MAX_DEPTH) {
      this.leaveOut(isCycle ? undefined : value);
      return isCycle ? '"[cycle]"' : '"[cut]"';
    }
    if (!this.hidden) this.shown++;
    ancestors.push(value);
    const { hidden } = this;
    try {
      return Array.isArray(value) ? this.array(value, key, scope) : this.object(value as JsonObject, scope);
    } catch {
      this.leaveOut(undefined);
      return '"[unreadable]"';
    } finally {
      this.hidden = hidden;
      ancestors.pop();
    }
  }

  private leaveOut(value: unknown): void {
    this.pass.cut = true;
    if (value !== undefined) this.pass.withheld?.add(value);
  }

  private hasRoom(level: CaptureLevel, maxCost: number): boolean {
    const { pass } = this;
    if (this.writtenChars >= limits.SOFT_JSON_CHARS || pass.hashedChars >= limits.MAX_TOTAL_HASHED_CHARS)
      return false;
    return level === "content" || this.shown + pass.markersMade * limits.TOKEN_COST < maxCost;
  }

  /** Hidden entries stop well short of the cap, to leave the fields after them their turn. */
  private mayVisit(): boolean {
    if (!this.hidden) return this.visited < 2 * limits.MAX_VISITED_VALUES;
    return this.visited < limits.MAX_VISITED_VALUES && this.pass.hashedChars < limits.MAX_TOTAL_HASHED_CHARS;
  }

  /** Accounts for the entries of a container that were not looked at, by the size of those that were. */
  private skipRest(container: object, bytesBefore: number, seen: number, count: number): void {
    this.leaveOut(container);
    this.bytes += Math.round(((this.bytes - bytesBefore) / Math.max(seen, 1) || 2) * (count - seen));
  }

  private array(items: unknown[], key: Key, scope: Scope): string {
    const count = items.length;
    const bytesBefore = this.bytes++;
    const mostShown = scope.level === "shape" && scope.place === "data" ? limits.MAX_SHAPE_ITEMS : count;
    let json = "";
    let shown = 0;
    let nextClass = "";
    for (let index = 0; index < count; index++) {
      if (index > 0 && !this.hidden)
        this.hidden = index >= mostShown || !this.hasRoom(scope.level, limits.MAX_ARRAY_COST);
      if (!this.mayVisit()) {
        this.skipRest(items, bytesBefore, index, count);
        break;
      }
      const item = read(items, index);
      const isFlag = typeof item === "string" && item.startsWith("-");
      const itemJson = this.write(
        item,
        key,
        nextClass === "" || isFlag ? scope : { ...scope, valueClass: nextClass },
      );
      nextClass = typeof item === "string" && nextClass === "" ? this.classAfter(item, items, index) : "";
      this.bytes++;
      if (!this.hidden) json += shown++ === 0 ? itemJson : `,${itemJson}`;
    }
    if (count === 0) this.bytes++;
    if (shown === count) return `[${json}]`;
    const last = read(items, count - 1);
    if (shown === count - 1 && typeof last === "string" && isMarker(last))
      return `[${json}${shown > 0 ? "," : ""}"${last}"]`;
    this.pass.cut ||= shown < mostShown;
    return `[${json}${shown > 0 ? "," : ""}"${moreMarker(count - shown)}"]`;
  }

  /** In `["--password", "x"]` and `["Cookie", "x"]`, an item names the next. */
  private classAfter(item: string, items: unknown[], index: number): string {
    const isFlag = item.charCodeAt(0) === 45;
    if (item.length > 32 || index + 1 >= items.length || (!isFlag && (index & 1) === 1)) return "";
    if (!/^-{0,2}[A-Za-z][A-Za-z_ -]+$/.test(item)) return "";
    const { classOfKey } = this.pass.rules;
    const valueClass = classOfKey(item);
    if (isFlag || valueClass === "") return valueClass;
    // `["email", "phone"]` lists columns.
    const next = read(items, index + 1);
    const nextIsName = typeof next === "string" && /^[a-z_]{2,32}$/.test(next) && classOfKey(next) !== "";
    return valueClass === SECRET || (items.length === 2 && !nextIsName) ? valueClass : "";
  }

  private object(object: JsonObject, scope: Scope): string {
    const { pass } = this;
    const { withheld } = pass;
    const names = Object.keys(object);
    const bytesBefore = this.bytes++;
    if (scope.place === "message" && object.isError === true) this.failedCall = withheld;
    let json = "";
    let hiddenFrom = names.length;
    for (let index = 0; index < names.length; index++) {
      if (!this.hidden && !this.hasRoom(scope.level, limits.MAX_OBJECT_COST)) this.hidden = true;
      if (this.hidden || !this.mayVisit()) hiddenFrom = Math.min(hiddenFrom, index);
      if (!this.mayVisit()) {
        this.skipRest(object, bytesBefore, index, names.length);
        break;
      }
      const name = names[index] as string;
      const value = read(object, name);
      if (value === undefined) continue;
      const key = pass.rules.key(name);
      const keyJson =
        key.json !== "" && key.capitalised !== "unknown" ? key.json : this.keyJson(name, key, names, scope);
      if (this.failedCall !== undefined && ERROR_TEXT.test(name)) pass.withheld = undefined;
      const valueJson = this.write(value, key, this.scopeOf(name, key, object, names, scope));
      pass.withheld = withheld;
      this.bytes += name.length + 4;
      if (this.hidden) continue;
      this.writtenChars += keyJson.length;
      json += json === "" ? keyJson + valueJson : `,${keyJson}${valueJson}`;
    }
    if (names.length === 0) this.bytes++;
    if (hiddenFrom === names.length) return `{${json}}`;
    pass.cut = true;
    return `{${json}${json === "" ? "" : ","}"${moreMarker(names.length - hiddenFrom)}":null}`;
  }

  /** A key that is not plainly the name of a field is content, and masked as such. */
  private keyJson(name: string, key: Key, siblings: string[], scope: Scope): string {
    const { pass } = this;
    if (this.hidden) {
      pass.skim(name);
      return "";
    }
    if (
      key.json !== "" &&
      siblings.slice(0, 32).some((other) => pass.rules.key(other).capitalised === "field")
    ) {
      return key.json;
    }
    if (scope.level === "content" || this.schema?.properties.has(name)) {
      return `${quote(keepText(pass, name, limits.MAX_IDENTIFIER_CHARS, "kept"))}:`;
    }
    return `${stringJson(pass, name, "none", scope.level, this.schema, undefined)}:`;
  }

  private scopeOf(name: string, key: Key, parent: JsonObject, siblings: string[], scope: Scope): Scope {
    let { level, path } = scope;
    let place: Place = "data";
    let form: RegExp | undefined;
    let valueClass = key.valueClass || scope.valueClass;
    if (key.pair === "value") valueClass ||= this.classOfPair(parent, siblings);
    if (holdsBinary(name, parent)) valueClass = BINARY;
    const treatment = scope.place === "data" ? undefined : treatmentOf(scope.place, name, parent);
    if (treatment?.as === "nested") place = treatment.place;
    else if (treatment?.as === "kept") form = treatment.form;
    else if (treatment?.as === "opaque") valueClass = treatment.valueClass;
    else if (treatment?.as === "answers") level = "shape";
    if (this.fields !== undefined) {
      path = path === "" ? name : `${path}.${name}`;
      if (Object.hasOwn(this.fields, path)) level = checkedLevel(this.fields[path]);
    }
    const same = level === scope.level && valueClass === scope.valueClass && place === scope.place;
    return same && path === scope.path && form === scope.form
      ? scope
      : { level, valueClass, place, path, form };
  }

  /** In `{ name: "password", value: "x" }`, the name is the key of the value. */
  private classOfPair(parent: JsonObject, siblings: string[]): string {
    const { rules } = this.pass;
    for (const sibling of siblings.slice(0, 16)) {
      const name = rules.key(sibling).pair === "name" ? read(parent, sibling) : undefined;
      const valueClass = typeof name === "string" ? rules.classOfKey(name) : "";
      if (valueClass !== "") return valueClass;
    }
    return "";
  }
}

function read(container: object, key: string | number): unknown {
  try {
    return asJson((container as JsonObject)[key]);
  } catch {
    return "[unreadable]";
  }
}

/** Masks a JSON value, as a tool's own data or as a message of the protocol. */
export function maskJson(
  pass: Pass,
  value: unknown,
  options: ValueOptions,
  place: Place,
  key = NO_KEY,
): MaskedValue {
  const walker = new Walker(pass, options);
  const scope = {
    level: checkedLevel(options.level),
    valueClass: key.valueClass,
    place,
    path: "",
    form: undefined,
  };
  let json = walker.write(asJson(value), key, scope);
  if (json.length > limits.MAX_JSON_CHARS) {
    json = `"${pass.sized(TEXT, json, walker.bytes)}"`;
    pass.cut = true;
  }
  return { json, bytes: walker.bytes, found: pass.found, cut: pass.cut };
}
