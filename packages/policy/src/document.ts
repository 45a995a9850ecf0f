import { createHash } from "node:crypto";
import { type Condition, parseCondition } from "./condition.ts";
import { checkCondition } from "./condition-checks.ts";
import { quote } from "./policy-error.ts";
import type { RateLimit } from "./rate-limiter.ts";
import { nearest, squash } from "./spelling.ts";
import type { PolicyDocument } from "./types.ts";
import { parseYaml, type YamlValue } from "./yaml-value.ts";

const API_VERSION = "governance.toolkit/v1";
const ACTIONS = ["allow", "deny", "warn", "log", "require_approval", "rate_limit"] as const;
/** From the least specific to the most. */
const SCOPES = ["global", "tenant", "organization", "agent"] as const;
const WINDOWS_MS = new Map([
  ["second", 1000],
  ["minute", 60_000],
  ["hour", 3_600_000],
  ["day", 86_400_000],
]);

const POLICY_KEYS = [
  "apiVersion",
  "name",
  "version",
  "description",
  "scope",
  "default_action",
  "rules",
  "literal_arguments",
];
const RULE_KEYS = ["name", "condition", "action", "priority", "enabled", "approvers", "limit", "description"];
/** Keys that nobody would expect to change a decision. Any other unknown key might, so it is an error. */
const NOTE_KEY =
  /^(?:x-.*|\$schema|id|kind|title|metadata|labels|annotations|tags|owner|author|comments?|notes?|remarks|message|reason|severity|(?:created|updated)(?:_at)?)$/;

export const DEFAULT_RULE = "default_action";

export interface Rule {
  name: string;
  condition: Condition;
  action: (typeof ACTIONS)[number];
  priority: number;
  /** Set exactly when the action is `rate_limit`. */
  limit: RateLimit | undefined;
}

export interface ParsedDocument {
  source: PolicyDocument;
  specificity: number;
  allowsByDefault: boolean;
  /** The enabled rules, in file order. */
  rules: Rule[];
}

export function permits(action: Rule["action"]): boolean {
  return action === "allow" || action === "warn" || action === "log";
}

export function parsePolicyDocument(file: string, text: string): ParsedDocument {
  const root = parseYaml(file, text);
  if (root.isEmpty) root.fail("the file holds no policy", "Add `name`, `default_action` and `rules`");
  const keys = knownEntries(root, POLICY_KEYS, "policy");

  const apiVersion = keys.get("apiVersion");
  if (apiVersion && apiVersion.text().toLowerCase() !== API_VERSION) {
    apiVersion.fail(`${quote(apiVersion.text())} is not a supported apiVersion`, `Write \`${API_VERSION}\``);
  }
  const name =
    keys.get("name") ?? root.fail("the policy has no name", "Add a line such as `name: my-policy`");
  const version = keys.get("version");
  const literalArguments = keys.get("literal_arguments")?.items("an argument's name") ?? [];
  return {
    source: {
      name: name.text(),
      version: !version || version.isEmpty ? "1.0" : version.text(),
      digest: `sha256:${createHash("sha256").update(text).digest("hex")}`,
      text,
    },
    specificity: SCOPES.indexOf(oneOf(keys.get("scope"), SCOPES, "a scope") ?? "global"),
    allowsByDefault: oneOf(keys.get("default_action"), ACTIONS, "an action") === "allow",
    rules: parseRules(
      keys.get("rules")?.items("a rule") ?? [],
      new Set(literalArguments.map((item) => item.text().toLowerCase())),
    ),
  };
}

function parseRules(items: YamlValue[], literalArguments: ReadonlySet<string>): Rule[] {
  const rules: Rule[] = [];
  const lineByName = new Map<string, number>();
  for (const item of items) {
    const keys = knownEntries(item, RULE_KEYS, "rule");
    const nameValue =
      keys.get("name") ?? item.fail("the rule has no name", "Add `name`, which records will cite");
    const name = nameValue.text();
    if (name === DEFAULT_RULE)
      nameValue.fail(`records use \`${name}\` when no rule matched`, "Rename the rule");
    if (lineByName.has(name)) {
      nameValue.fail(
        `the rule on line ${lineByName.get(name)} is also named ${quote(name)}`,
        "Rename one of them",
      );
    }
    lineByName.set(name, nameValue.line);
    if (!isEnabled(keys.get("enabled"))) continue;

    const written =
      keys.get("condition") ??
      item.fail(`rule ${quote(name)} has no condition`, "Add one; `condition: tool_name` matches every call");
    const condition = parseCondition(written.text(), written.fail);
    checkCondition(condition, literalArguments, written.fail);

    const action = oneOf(keys.get("action"), ACTIONS, "an action") ?? "deny";
    const approvers = keys.get("approvers");
    if (approvers?.items("an approver").length && action !== "require_approval" && action !== "deny") {
      approvers.fail(
        `\`${action}\` asks no approver`,
        "Write `action: require_approval`, or remove `approvers`",
      );
    }
    const limit = parseLimit(keys.get("limit"), action);
    if (action === "rate_limit" && !limit) {
      item.fail(`rule ${quote(name)} has no limit`, "Add one, such as `limit: 100/minute`");
    }
    rules.push({ name, condition, action, priority: parsePriority(keys.get("priority")), limit });
  }
  return rules;
}

function knownEntries(mapping: YamlValue, known: string[], kind: "policy" | "rule"): Map<string, YamlValue> {
  const entries = mapping.entries(known);
  for (const [key, value] of entries) {
    if (known.includes(key) || NOTE_KEY.test(key)) continue;
    value.fail(`${quote(key)} is not a key of a ${kind}, so it would have no effect`, cureForKey(key, known));
  }
  return entries;
}

function cureForKey(key: string, known: string[]): string {
  const meant = nearest(key, known);
  if (meant) return `Write \`${meant}\``;
  if (RULE_KEYS.includes(key)) return "Indent it under its rule";
  if (POLICY_KEYS.includes(key)) return "Move it to the top level, unindented";
  if (/agent/i.test(key)) return "Test the agent in a rule's condition: `agent_did == 'my-agent'`";
  if (/tool/i.test(key)) return "Test the tool in a rule's condition: `tool_name == 'my_tool'`";
  return `Use one of ${known.join(", ")}, or start a note's key with \`x-\``;
}

function oneOf<Choice extends string>(
  value: YamlValue | undefined,
  choices: readonly Choice[],
  what: string,
): Choice | undefined {
  if (!value) return undefined;
  const written = squash(value.text());
  return (
    choices.find((choice) => squash(choice) === written) ??
    value.fail(`${quote(value.text())} is not ${what}`, `Write one of ${choices.join(", ")}`)
  );
}

function isEnabled(value: YamlValue | undefined): boolean {
  if (!value || /^(?:true|yes|y|on)$/i.test(value.text())) return true;
  if (/^(?:false|no|n|off)$/i.test(value.text())) return false;
  return value.fail(`\`enabled\` is ${quote(value.text())}`, "Write `true` or `false`");
}

function parsePriority(value: YamlValue | undefined): number {
  if (!value) return 0;
  if (/^[+-]?\d{1,15}(?:\.0+)?$/.test(value.text())) return Number(value.text());
  return value.fail(`${quote(value.text())} is not a priority`, "Write a whole number; the highest wins");
}

function parseLimit(value: YamlValue | undefined, action: Rule["action"]): RateLimit | undefined {
  if (!value || value.isEmpty) return undefined;
  if (action !== "rate_limit") {
    value.fail(`\`${action}\` applies no limit`, "Write `action: rate_limit`, or remove `limit`");
  }
  const [, count, unit = ""] = /^(\d{1,15})\s*\/\s*(\w+)$/.exec(value.text().toLowerCase()) ?? [];
  const calls = Number(count);
  const windowMs = WINDOWS_MS.get(unit);
  if (calls > 0 && windowMs) return { calls, unit, windowMs };
  return value.fail(
    `${quote(value.text())} is not a limit`,
    "Write a count above zero, a slash, and second, minute, hour or day, such as `100/minute`",
  );
}
