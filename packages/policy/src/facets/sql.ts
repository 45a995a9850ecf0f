import { agreed, Doubt } from "../doubt.ts";
import { readStatements, type Token } from "./sql-tokens.ts";

export type SqlFacets = Record<"verb" | "target" | "tables" | "functions", string | Doubt>;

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
const INNER_VERBS = words("INSERT UPDATE DELETE MERGE DROP TRUNCATE ALTER CREATE GRANT REVOKE");
/** After these, such a word is part of a clause, as in `FOR UPDATE` and `ON DELETE`. */
const CLAUSE_LEADS = words(". , FOR ON DO KEY THEN OR BEFORE AFTER OF SHOW WITH GRANT REVOKE");
const OBJECT_KINDS = words("TABLE VIEW INDEX SEQUENCE SCHEMA DATABASE TRIGGER FUNCTION PROCEDURE");
const BEFORE_NAME = new Set([
  ...OBJECT_KINDS,
  ...words(
    "IF NOT EXISTS ONLY IGNORE LOW_PRIORITY OR REPLACE ABORT FAIL ROLLBACK UNIQUE MATERIALIZED TEMPORARY",
  ),
]);
const NOT_NAMES = words("SELECT FROM INTO SET WITH VALUES");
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
  const described = readings.flat().map(describe);
  // A dialect in which the text makes no sense finds nothing, and has no say.
  const facet = (name: keyof SqlFacets): string | Doubt =>
    agreed(described.flatMap((facets) => facets[name]).filter(Boolean), UNCLEAR);
  return {
    verb: facet("verb"),
    target: facet("target"),
    tables: facet("tables"),
    functions: facet("functions"),
  };
}

function describe(tokens: Token[]): Record<keyof SqlFacets, string[]> {
  const main = mainVerbIndex(tokens);
  const keyword = tokens[main]?.key ?? "SELECT";
  const verb = SQL_VERBS.includes(keyword) ? keyword : "UNKNOWN";
  const inner = innerVerbIndexes(tokens, main, verb);

  const tableKeywords = ["FROM", "JOIN", "INTO", "UPDATE"];
  if (SCHEMA_VERBS.has(verb)) tableKeywords.push(verb);
  if (SCHEMA_VERBS.has(verb) || ACCESS_VERBS.has(verb)) tableKeywords.push("ON");
  const tables = tableKeywords.flatMap((key) =>
    tokens.flatMap((token, at) => (token.key === key ? namesAt(tokens, at + 1) : [])),
  );
  const targets = [Math.max(main, 0), ...inner].flatMap((at) => targetsOf(tokens, at));
  const functions = tokens
    .filter(({ key, name }, at) => key && name && tokens[at + 1]?.key === "(" && !NOT_FUNCTIONS.has(key))
    .map(({ key }) => key);
  return {
    verb: [verb, ...inner.map((at) => tokens[at]?.key ?? "")],
    target: targets.length > 0 ? targets : tables.slice(0, 1),
    tables: [[...new Set(tables)].join(",")],
    functions: [[...new Set(functions)].join(",")],
  };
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
  const indexes: number[] = [];
  for (const [at, { key }] of tokens.entries()) {
    if (at === main || !INNER_VERBS.has(key) || CLAUSE_LEADS.has(tokens[at - 1]?.key ?? "")) continue;
    const next = tokens[at + 1]?.key ?? "";
    const isFunction = next === "(";
    const altersPart = verb === "ALTER" && (key === "DROP" || key === "ALTER") && !OBJECT_KINDS.has(next);
    if (!isFunction && !altersPart) indexes.push(at);
  }
  return indexes;
}

/** What the verb at an index acts on. */
function targetsOf(tokens: Token[], at: number): string[] {
  const verb = tokens[at]?.key ?? "";
  if (verb === "UPDATE" || SCHEMA_VERBS.has(verb)) return namesAt(tokens, at + 1);
  const writes = verb === "INSERT" || verb === "MERGE" || verb === "REPLACE";
  const lead = writes ? "INTO" : ACCESS_VERBS.has(verb) ? "ON" : "FROM";
  for (let next = at + 1; next < tokens.length; next++) {
    const key = tokens[next]?.key ?? "";
    const names = key === lead ? namesAt(tokens, next + 1) : [];
    if (names.length > 0) return names;
    // Stopping at the next verb keeps the work linear.
    if (INNER_VERBS.has(key) && !ACCESS_VERBS.has(verb)) break;
    if (ACCESS_VERBS.has(key)) break;
  }
  return writes || verb === "DELETE" ? namesAt(tokens, at + 1) : [];
}

/** The names in `a, s.b, c`, each without its schema. */
function namesAt(tokens: Token[], start: number): string[] {
  const keyAt = (index: number): string => tokens[index]?.key ?? "";
  const names: string[] = [];
  for (let at = start; ; at += 2) {
    while (BEFORE_NAME.has(keyAt(at))) at++;
    while (keyAt(at + 1) === ".") at += keyAt(at + 2) === "." ? 3 : 2;
    const name = tokens[at]?.name;
    if (name === undefined || NOT_NAMES.has(keyAt(at)) || INNER_VERBS.has(keyAt(at))) return names;
    names.push(name);
    if (keyAt(at + 1) !== ",") return names;
  }
}
