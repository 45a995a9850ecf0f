import { AGENT, type Comparison, type Condition, normalizeAgent, requiredText, TOOL } from "./condition.ts";
import { FACET_FIELDS } from "./facets/index.ts";
import { SQL_VERBS } from "./facets/sql.ts";
import { type Fail, quote } from "./policy-error.ts";
import { nearest, squash } from "./spelling.ts";

const RESERVED_FIELDS = [TOOL, AGENT, ...FACET_FIELDS];
const MEANS_TOOL = /^(?:mcp|request|context)?tool(?:s|id|name)?$/;
const MEANS_AGENT = /^(?:(?:request|context)?agent(?:s|id|did|name)?|did|clientid|caller(?:id)?)$/;
const ARGUMENTS_PREFIX = /^(?:args|arguments|params|parameters|input|tool_args|tool_input)\.(.+)/;

/** Rejects a well-formed condition that cannot mean what it seems to. */
export function checkCondition(
  condition: Condition,
  literalArguments: ReadonlySet<string>,
  fail: Fail,
): void {
  for (const clause of condition) {
    for (const comparison of clause) {
      const { field } = comparison;
      if (comparison.operator === "in" && !RESERVED_FIELDS.includes(comparison.list)) {
        fail(
          `the list ${quote(comparison.list)} would be read from the call's arguments, so the caller would supply it`,
          `Name the values: \`${field} == 'a' or ${field} == 'b'\``,
        );
      }
      if (field === TOOL || field === AGENT) checkIdentifier(comparison, clause, fail);
      else if (FACET_FIELDS.includes(field)) checkFacet(comparison, fail);
      else if (!literalArguments.has(rootOf(field))) checkArgument(comparison, fail);
    }
  }
  checkNotAlwaysTrue(condition, fail);
}

function checkIdentifier(comparison: Comparison, clause: readonly Comparison[], fail: Fail): void {
  const { field } = comparison;
  if ("number" in comparison) fail(`\`${field}\` is not a number`, "Compare it with `==` or `!=`");
  if (!("text" in comparison)) return;
  const { operator, text } = comparison;
  const listCure = `Name each one: \`${field} == 'a' or ${field} == 'b'\``;
  if (text.includes("*") || (field === TOOL && /[?%^$]/.test(text))) {
    fail(
      `${quote(text)} is a pattern, but names are compared exactly`,
      `${listCure}; \`${field}\` alone matches any`,
    );
  }
  if (field === TOOL && /[,|]/.test(text)) fail(`${quote(text)} would be read as one name`, listCure);
  if (/^\s|\s$|\p{C}/u.test(text)) {
    fail(`${quote(text)} has a stray space or an invisible character`, "Remove it");
  }
  if (field === AGENT && normalizeAgent(text) !== text) {
    fail("`did:agentmesh:` ids are rewritten before rules see them", `Write ${quote(normalizeAgent(text))}`);
  }
  const required = requiredText(clause, field);
  if (required !== undefined && (required === text) !== (operator === "==")) {
    fail(
      `no call has both ${quote(`${field} == '${required}'`)} and ${quote(`${field} ${operator} '${text}'`)}`,
      "Join them with `or`, or remove one",
    );
  }
}

function checkFacet(comparison: Comparison, fail: Fail): void {
  if (!("text" in comparison)) return;
  const { field, text } = comparison;
  const never = `\`${field}\` is never ${quote(text)}`;
  if (field === "sql.verb" && !SQL_VERBS.includes(text)) fail(never, `Write one of ${SQL_VERBS.join(", ")}`);
  if (field === "sql.functions" && text !== text.toUpperCase()) fail(never, "Write it in upper case");
  if (field === "sql.target" && text.includes(".")) fail(never, "Write the table's name without its schema");
  if (field === "k8s.verb" && /[^a-z]|^(?:post|put|head)$/.test(text)) {
    fail(never, "Write one of get, list, watch, create, update, patch, delete, deletecollection");
  }
  if (text.includes("*")) fail(never, "Name each value, joined by `or`: there are no wildcards");
}

function checkArgument(comparison: Comparison, fail: Fail): void {
  const { field } = comparison;
  const orDeclare = `or add \`literal_arguments: [${rootOf(field)}]\` to the policy if you mean it as written`;
  const misread = `${quote(field)} would be read from the call's arguments, which the caller chooses`;
  if (/^(?:true|false|always|all|any|\d+)$/.test(field)) {
    fail(misread, `Write \`${TOOL}\` to match every call, ${orDeclare}`);
  }
  const meant = reservedFieldMeantBy(field) ?? ARGUMENTS_PREFIX.exec(field)?.[1];
  if (meant) fail(misread, `Write \`${meant}\`, ${orDeclare}`);
  // A lone star is a value worth denying, and one among words is prose or SQL.
  if ("text" in comparison && comparison.text.includes("*") && !/^\*$|\s/.test(comparison.text)) {
    fail(
      `${quote(comparison.text)} is a pattern, but values are compared exactly`,
      `Name each value, joined by \`or\`, ${orDeclare}`,
    );
  }
}

function reservedFieldMeantBy(field: string): string | undefined {
  const squashed = squash(field);
  if (MEANS_TOOL.test(squashed) || rootOf(field) === TOOL) return TOOL;
  if (MEANS_AGENT.test(squashed) || rootOf(field) === AGENT) return AGENT;
  // Another first letter makes another word, as in `pool_name`.
  const meant = nearest(field, RESERVED_FIELDS);
  return meant?.[0] === field[0] ? meant : undefined;
}

function checkNotAlwaysTrue(condition: Condition, fail: Fail): void {
  const excluded = new Map<string, string>();
  for (const [only, other] of condition) {
    if (other || only?.operator !== "!=") continue;
    const first = excluded.get(only.field) ?? only.text;
    if (first !== only.text) {
      fail(
        `${quote(`${only.field} != '${first}' or ${only.field} != '${only.text}'`)} is true of every call`,
        "Join them with `and`",
      );
    }
    excluded.set(only.field, first);
  }
}

function rootOf(field: string): string {
  return field.replace(/\..*/, "");
}
