import { cached } from "./cache.ts";
import { type Detectors, scan } from "./detect/scan.ts";
import { isIdentifier, isInert, isProse } from "./identifiers.ts";
import { quote } from "./json.ts";
import { MAX_IDENTIFIER_CHARS } from "./limits.ts";
import { isMarker } from "./markers.ts";
import { fieldWords, wordSet, wordsOf } from "./words.ts";

/** What a key's name says about the value under it, short of making it sensitive. */
export type Role =
  | "none"
  /** `order_id`: the value is a code, whatever it looks like. */
  | "id"
  /** `branch`, `region`: the value is a lower-case name of a thing. */
  | "technical"
  | "path"
  | "version"
  /** `status`: the value is an outcome. */
  | "status"
  /** `state`, `result`: the value may be an outcome. */
  | "maybeStatus"
  /** A bare `name`: of a person, unless the value is shaped like an identifier. */
  | "name";

export interface Key {
  /** The class that the value is masked as, or "". */
  valueClass: string;
  role: Role;
  /** `"key":`, or "" when the key itself must be masked. */
  json: string;
  /** A capitalised key is a field in PascalCase or a person, and only its last word can tell. */
  capitalised: "no" | "field" | "unknown";
  /** The half that it is of a `{ name, value }` pair. */
  pair: "name" | "value" | "no";
}

export const NO_KEY: Key = { valueClass: "", role: "none", json: "", capitalised: "no", pair: "no" };

const ROLES: [Role, () => ReadonlySet<string>][] = [
  ["id", wordSet("id ids uuid guid sku ref reference sha commit hash digest etag arn number no revision")],
  [
    "path",
    wordSet("path paths file files filename filepath dir directory folder cwd root glob uri url urls href"),
  ],
  ["version", wordSet("version versions release")],
  ["status", wordSet("status outcome severity verdict")],
  [
    "maybeStatus",
    wordSet("state result code type kind reason error level phase decision effect ok success found"),
  ],
  [
    "technical",
    wordSet(`branch repo repository table column columns database db schema collection index bucket queue cluster
      namespace region zone env environment stage service host hostname domain method operation op action mode
      format encoding language lang locale timezone tz currency unit units sort order direction field fields
      model tool package image extension protocol scope scopes role priority interval`),
  ],
];
/** `marital_status` is a fact about a person, and no outcome. */
const PERSONAL_STATUS =
  /marital|civil|health|medical|hiv|immigra|citizen|employ|veteran|disab|pregnan|vaccin|smok/i;
const FIELD_NAME = /^[$@_#]{0,2}[A-Za-z\u00e0-\u00ff][\w\u00e0-\u00ff.:/$@[\]-]*$/;
const PROPER_NAME = /^(?:[A-Z][a-z\u00e0-\u00ff]\D*|[A-Z]{4,})$/;
const SPACED_FIELD_NAME = /^[A-Za-z\u00c0-\u00ff']+(?: [A-Za-z\u00e0-\u00ff']+){1,4}$/;

function roleOf(name: string, words: string[]): Role {
  const named = words.at(-1) === "name" || words.at(-1) === "names";
  if (named && words.length === 1) return "name";
  // `table_name` is what `table` is.
  const last = words.at(named ? -2 : -1) ?? "";
  if (last === "code" && /^(?:error|status|exit|result)$/.test(words.at(-2) ?? "")) return "status";
  if (last === "by" && /^(?:sort|order|group)$/.test(words.at(-2) ?? "")) return "technical";
  const role = ROLES.find(([, names]) => names().has(last))?.[0] ?? "none";
  return (role === "status" || role === "maybeStatus") && PERSONAL_STATUS.test(name) ? "none" : role;
}

function isFieldName(name: string, words: string[], valueClass: string): boolean {
  if (name === "" || isIdentifier(name, "none")) return true;
  if (FIELD_NAME.test(name)) return !isProse(words, fieldWords().has(words.at(-1) ?? "") ? 10 : 6);
  // A spreadsheet's heading, such as `Date de naissance` or `Order total`, and not `Jane Doe`.
  if (!SPACED_FIELD_NAME.test(name)) return false;
  return (
    words.every((word) => fieldWords().has(word)) ||
    (valueClass !== "" && !/ [A-Z].* /.test(name) && words.length <= 4)
  );
}

function describeKey(name: string, detectors: Detectors): Key {
  // The keys of a map by id or by date are new on every call, so the cache never helps with them.
  if (detectors.patterns.length === 0 && name.length > 8 && isInert(name))
    return { ...NO_KEY, json: `"${name}":` };
  if (name.length > MAX_IDENTIFIER_CHARS) return { ...NO_KEY, valueClass: detectors.classOfKey(name) };
  if (isMarker(name)) return { ...NO_KEY, json: `"${name}":` };
  const words = wordsOf(name);
  const valueClass = detectors.classOfKey(name);
  const role = roleOf(name, words);
  const readable = isFieldName(name, words, valueClass) && scan(name, detectors, "name").length === 0;
  const isField = valueClass !== "" || role !== "none" || fieldWords().has(words.at(-1) ?? "");
  return {
    valueClass,
    role,
    json: readable ? `${quote(name)}:` : "",
    capitalised: /^[A-Z]/.test(name) && isField ? "field" : PROPER_NAME.test(name) ? "unknown" : "no",
    pair: /^(?:parameter_?)?(?:name|key|field|header|label|column|nom|cl[eé])$/i.test(name)
      ? "name"
      : /^(?:parameter_?)?(?:values?|val|valeur)$/i.test(name)
        ? "value"
        : "no",
  };
}

export function keyDescriber(detectors: Detectors): (name: string) => Key {
  return cached((name) => describeKey(name, detectors));
}
