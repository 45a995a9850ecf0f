import type { Rules } from "./config.ts";
import { type JsonObject, member } from "./json.ts";
import type { Key } from "./keys.ts";
import { BINARY, SECRET } from "./markers.ts";
import { holdsBinary, type Place, treatmentOf } from "./protocol.ts";
import type { CaptureLevel, ValueOptions } from "./types.ts";

/** What a value inherits from the keys above it. One is shared by all values that inherit the same. */
export interface Scope {
  level: CaptureLevel;
  /** The class that everything below is masked as, or "". */
  valueClass: string;
  place: Place;
  /** The form in which a member of the protocol is kept. */
  form: RegExp | undefined;
  fields: ValueOptions["fields"];
  /** The dotted path, followed only while there are `fields` to look it up in. */
  path: string;
}

/** A result has two copies of its data, and one path names a field in both. */
const RESULT_COPY = /^(?:structuredContent|content\.text)\./;
const MAX_PAIR_MEMBERS = 16;

/** A level that does not exist keeps least. */
function checkedLevel(level: unknown): CaptureLevel {
  return level === "fields" || level === "content" ? level : "shape";
}

export function rootScope(options: ValueOptions, place: Place, key: Key): Scope {
  const level = checkedLevel(options.level);
  return {
    level,
    valueClass: key.valueClass,
    place,
    form: undefined,
    fields: options.fields ?? undefined,
    path: "",
  };
}

/** In `{ name: "password", value: "x" }`, the name is the key of the value. */
function classOfPair(rules: Rules, parent: JsonObject, siblings: string[]): string {
  for (const sibling of siblings.slice(0, MAX_PAIR_MEMBERS)) {
    const name = rules.key(sibling).pair === "name" ? member(parent, sibling) : undefined;
    const valueClass = typeof name === "string" ? rules.classOfKey(name) : "";
    if (valueClass !== "") return valueClass;
  }
  return "";
}

/** The scope of the member `name` of `parent`, whose keys are `siblings`. */
export function memberScope(
  rules: Rules,
  scope: Scope,
  name: string,
  key: Key,
  parent: JsonObject,
  siblings: string[],
): Scope {
  const { fields } = scope;
  let { level, path } = scope;
  let place: Place = "data";
  let form: RegExp | undefined;
  let valueClass = key.valueClass || scope.valueClass;
  if (key.pair === "value") valueClass ||= classOfPair(rules, parent, siblings);
  if (holdsBinary(name, parent)) valueClass = BINARY;
  const treatment = scope.place === "data" ? undefined : treatmentOf(scope.place, name, parent);
  if (treatment?.as === "nested" || treatment?.as === "answers") place = treatment.place;
  else if (treatment?.as === "kept") form = treatment.form;
  else if (treatment?.as === "opaque") valueClass = treatment.valueClass;
  if (treatment?.as === "answers") level = "shape";
  if (fields !== undefined) {
    path = path === "" ? name : `${path}.${name}`;
    const named = Object.hasOwn(fields, path) ? path : path.replace(RESULT_COPY, "");
    if (Object.hasOwn(fields, named)) level = checkedLevel(fields[named]);
  }
  const same = level === scope.level && valueClass === scope.valueClass && place === scope.place;
  return same && form === scope.form && path === scope.path
    ? scope
    : { level, valueClass, place, form, fields, path };
}

/** In `["--password", "x"]` and `["Cookie", "x"]`, an item is the key of the next. Returns its class, or "". */
export function classOfNextItem(
  { classOfKey }: Rules,
  item: string,
  items: unknown[],
  index: number,
): string {
  const isFlag = item.startsWith("-");
  if (item.length > 32 || index + 1 >= items.length || (!isFlag && index % 2 === 1)) return "";
  if (!/^-{0,2}[A-Za-z][A-Za-z_ -]+$/.test(item)) return "";
  const valueClass = classOfKey(item);
  if (isFlag || valueClass === "") return valueClass;
  // `["email", "phone"]` lists columns.
  const next = member(items, index + 1);
  const nextIsName = typeof next === "string" && /^[a-z_]{2,32}$/.test(next) && classOfKey(next) !== "";
  return valueClass === SECRET || (items.length === 2 && !nextIsName) ? valueClass : "";
}
