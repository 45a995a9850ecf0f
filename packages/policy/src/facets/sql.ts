import { agreed, Doubt } from "../doubt.ts";
import { readStatements, type Token } from "./sql-tokens.ts";

export type SqlFacets = Record<"verb" | "target" | "tables" | "functions", string | Doubt>;
type Readings = Record<keyof SqlFacets, string[]>;

const words = (list: string): Set<string> => new Set(list.split(" "));

const DATA_VERBS = words("SELECT INSERT UPDATE DELETE MERGE");
const SCHEMA_VERBS = words("DROP TRUNCATE ALTER CREATE RENAME");
const ACCESS_VERBS = words("GRANT REVOKE");
export const SQL_VERBS = [
  ...DATA_VERBS,
  ...SCHEMA_VERBS,
  ...ACCESS_VERBS,
  ...words("CALL EXECUTE EXPLAIN REPLACE COMMENT UNKNOWN"),
];

/** Verbs that can run from inside another statement: in a `WITH`, or after it with no semicolon. */
const INNER_VERBS = words("INSERT UPDATE DELETE MERGE DROP TRUNCATE ALTER CREATE GRANT REVOKE EXEC EXECUTE");
/** Where such a word starts nothing. Matched against `VERB: word before, the word, word after`. */
const NOT_A_STATEMENT = [
  /: (?:\. |(?:FOR|KEY|DO) UPDATE |SHOW CREATE )| (?:INSERT|TRUNCATE) \($/,
  /^MERGE: THEN /,
  /^(?:GRANT|REVOKE): (?:GRANT|REVOKE|WITH|,) /,
  /^(?:CREATE|ALTER): (?:(?:ON|OR|OF|FOR|BEFORE|AFTER|,) (?!DROP)\w+ (?!FROM|INTO|TABLE)|\S* EXECUTE )/,
  /^ALTER: \S* (?:DROP|ALTER) (?!TABLE|VIEW|SCHEMA|DATABASE)/,
];

/** Words that may stand between a keyword and the name that it introduces: at most one of each set, in order. */
const BEFORE_OBJECT = [
  "OR",
  "REPLACE ALTER",
  "UNIQUE MATERIALIZED TEMPORARY TEMP",
  "TABLE VIEW INDEX SEQUENCE SCHEMA DATABASE TRIGGER FUNCTION PROCEDURE",
  "IF",
  "NOT",
  "EXISTS",
  "ONLY",
].map(words);
const BEFORE_UPDATED = ["LOW_PRIORITY", "OR", "IGNORE REPLACE ABORT FAIL ROLLBACK", "ONLY"].map(words);
const BEFORE_TABLE = ["TABLE ONLY"].map(words);
const NOT_NAMES = new Set([...INNER_VERBS, ...words("SELECT FROM JOIN INTO ON SET WITH VALUES RENAME")]);
const NOT_FUNCTIONS = words(
  "VALUES IN EXISTS ANY ALL SOME CAST CASE IF DISTINCT ON USING WHEN THEN ELSE AND OR NOT",
);

const MAX_QUERY_LENGTH = 2 ** 20;
const TOO_LONG = new Doubt("the SQL is too long to check");
const SEVERAL = new Doubt("the SQL holds, or may hide, several statements");
const UNCLEAR = "the SQL can be read as more than one operation";

export function sqlFacets(query: string): SqlFacets | Doubt {
  if (query.length > MAX_QUERY_LENGTH) return TOO_LONG;
  const readings = readStatements(query);
  if (!readings || readings.some((statements) => statements.length > 1)) return SEVERAL;
  const found: Readings = { verb: [], target: [], tables: [], functions: [] };
  for (const [tokens] of readings) if (tokens) describe(tokens, found);
  // A dialect in which the text makes no sense finds nothing, and has no say.
  const facet = (values: string[]): string | Doubt => agreed(values.filter(Boolean), UNCLEAR);
  return {
    verb: facet(found.verb),
    target: facet(found.target),
    tables: facet(found.tables),
    functions: facet(found.functions),
  };
}

/** Adds what one statement says to `found`. */
function describe(tokens: Token[], found: Readings): void {
  const main = mainVerbIndex(tokens);
  const keyword = tokens[main]?.key ?? "SELECT";
  const verb = SQL_VERBS.includes(keyword) ? keyword : "UNKNOWN";
  const tables = tablesOf(tokens, verb);
  const targets = targetsOf(tokens, Math.max(main, 0));
  found.verb.push(verb);
  for (const at of innerVerbIndexes(tokens, main, verb)) {
    found.verb.push(tokens[at]?.key ?? "");
    for (const target of targetsOf(tokens, at)) targets.push(target);
  }
  found.target = found.target.concat(targets.length > 0 ? targets : tables.slice(0, 1));
  found.tables.push(tables.join(","));
  found.functions.push(functionsOf(tokens).join(","));
}

/** Ordered by keyword and then by place, as in .NET, since rules compare the joined list. */
function tablesOf(tokens: Token[], verb: string): string[] {
  const keywords = ["FROM", "JOIN", "INTO", "UPDATE"];
  if (SCHEMA_VERBS.has(verb)) keywords.push(verb);
  if (SCHEMA_VERBS.has(verb) || ACCESS_VERBS.has(verb)) keywords.push("ON");
  const tables = new Set<string>();
  for (const keyword of keywords) {
    tokens.forEach(({ key }, at) => {
      if (key === keyword) for (const name of namesAfter(tokens, at)) tables.add(name);
    });
  }
  return [...tables];
}

function functionsOf(tokens: Token[]): string[] {
  const functions = new Set<string>();
  tokens.forEach(({ key, name }, at) => {
    if (key && name && tokens[at + 1]?.key === "(" && !NOT_FUNCTIONS.has(key)) functions.add(key);
  });
  return [...functions];
}

/** The first word, or for a `WITH` the verb that follows its subqueries; -1 if none does. */
function mainVerbIndex(tokens: Token[]): number {
  if (tokens[0]?.key !== "WITH") return 0;
  let depth = 0;
  return tokens.findIndex(({ key }) => {
    if (key === "(") depth++;
    if (key === ")") depth--;
    return depth <= 0 && DATA_VERBS.has(key);
  });
}

function innerVerbIndexes(tokens: Token[], main: number, verb: string): number[] {
  if (verb === "EXPLAIN" && !tokens.some(({ key }) => key === "ANALYZE" || key === "ANALYSE")) return [];
  const keyAt = (index: number): string => tokens[index]?.key ?? "";
  const indexes: number[] = [];
  tokens.forEach(({ key }, at) => {
    if (at === main || !INNER_VERBS.has(key)) return;
    const context = `${verb}: ${keyAt(at - 1)} ${key} ${keyAt(at + 1)}`;
    if (!NOT_A_STATEMENT.some((pattern) => pattern.test(context))) indexes.push(at);
  });
  return indexes;
}

/** What the verb at an index acts on. */
function targetsOf(tokens: Token[], at: number): string[] {
  const verb = tokens[at]?.key ?? "";
  if (verb === "UPDATE" || SCHEMA_VERBS.has(verb)) return namesAfter(tokens, at);
  const writes = verb === "INSERT" || verb === "MERGE" || verb === "REPLACE";
  const lead = writes ? "INTO" : ACCESS_VERBS.has(verb) ? "ON" : "FROM";
  // Stopping at the next verb keeps the work linear.
  const stops = ACCESS_VERBS.has(verb) ? ACCESS_VERBS : INNER_VERBS;
  let selectedInto: string[] = [];
  for (let next = at + 1; next < tokens.length && !stops.has(tokens[next]?.key ?? ""); next++) {
    const key = tokens[next]?.key;
    if (key === "INTO" && verb === "SELECT") selectedInto = namesAfter(tokens, next);
    const names = key === lead ? namesAfter(tokens, next) : [];
    if (names.length > 0) return names.concat(selectedInto);
  }
  return writes || verb === "DELETE" ? namesAfter(tokens, at) : selectedInto;
}

/** The names in `a, s.b, c` after the keyword at an index, each without its schema. */
function namesAfter(tokens: Token[], keywordAt: number): string[] {
  const keyAt = (index: number): string => tokens[index]?.key ?? "";
  const keyword = keyAt(keywordAt);
  const modifiers = SCHEMA_VERBS.has(keyword)
    ? BEFORE_OBJECT
    : keyword === "UPDATE"
      ? BEFORE_UPDATED
      : BEFORE_TABLE;
  let at = keywordAt + 1;
  for (const choices of modifiers) if (choices.has(keyAt(at))) at++;

  const names: string[] = [];
  for (; tokens[at]?.name !== undefined && !NOT_NAMES.has(keyAt(at)); at += 2) {
    while (keyAt(at + 1) === ".") at += keyAt(at + 2) === "." ? 3 : 2;
    names.push(tokens[at]?.name ?? "");
    if (keyAt(at + 1) !== ",") break;
  }
  return names;
}
