import { createHash } from "node:crypto";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { loadPolicy, PolicyError } from "../src/index.ts";
import { call, folder, loadError, policyOf, write } from "./support.ts";

const CLEAN = `apiVersion: governance.toolkit/v1
name: support
version: "1.10"
default_action: deny
rules:
  - name: read
    condition: "tool_name == 'read' and agent_did == 'support-agent'"
    action: allow
    priority: 10
  - name: no-delete
    condition: "tool_name == 'delete'"
    action: deny
`;
const JSON_TEXT = JSON.stringify(parse(CLEAN), null, "\t");
const ONE_LINE = /^[^\n\r]+:\d+: [^\n\r]+\. [A-Z][^\n\r]+\.$/;

function expectError(file, line, words) {
  const message = loadError([file]);
  expect(message).toMatch(ONE_LINE);
  expect(message).toContain(`${file}:${line}: `);
  expect(message).toContain(words);
}

describe("a file as people save it", () => {
  test.each([
    ["clean", CLEAN],
    ["BOM", `\uFEFF${CLEAN}`],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["unquoted version", CLEAN.replace('"1.10"', "1.10")],
    ["unquoted conditions", CLEAN.replaceAll('"', "")],
    ["document markers", `# Policy\n---\n${CLEAN}...\n`],
    [
      "upper case",
      CLEAN.replace("allow", "ALLOW").replace(" and ", " AND ").replace("tool_name", "Tool_Name"),
    ],
    ["tabs in a condition", CLEAN.replace(" and ", "\tand\t")],
    ["a condition over two lines", CLEAN.replace(/"(tool.*) (and .*)"/, "|\n      $1\n      $2")],
    ["a priority with a point", CLEAN.replace("priority: 10", "priority: 10.0")],
    ["quoted priority", CLEAN.replace("priority: 10", 'priority: "10"')],
    ["notes", `${CLEAN}    tags: [a]\nmetadata: { team: support }\nx-review: weekly\n`],
    ["an alias", CLEAN.replace("action: deny", "action: &no deny").replace(/deny\n$/, "*no\n")],
    ["a disabled draft", `${CLEAN}  - { name: draft, enabled: no, condition: "a && b" }\n`],
    ["JSON", JSON_TEXT, "policy.json"],
    ["JSON with a BOM and CRLF", `\uFEFF${JSON_TEXT.replaceAll("\n", "\r\n")}`, "policy.json"],
    [
      "JSON with comments",
      `// a\n${JSON_TEXT.replace("{", '{ /* "b"\n*/ "description": "c // d",')}`,
      "policy.json",
    ],
    ["JSON with a trailing comma", JSON_TEXT.replace(": 10", ": 10,"), "policy.json"],
    ["JSON with capitalized keys", JSON_TEXT.replaceAll('"action"', '"Action"'), "policy.json"],
  ])("%s", (_name, text, name = undefined) => {
    const file = write(text, name);
    const policy = loadPolicy([file]);
    const digest = `sha256:${createHash("sha256").update(readFileSync(file)).digest("hex")}`;
    expect(policy.documents).toEqual([{ name: "support", version: "1.10", digest, text }]);
    expect(call(policy, "read")).toEqual({
      effect: "allow",
      rule: "read",
      policy: "support",
      policyDigest: digest,
      reason: 'Rule "read" allows this call.',
    });
    expect(call(policy, "delete")).toMatchObject({ effect: "deny", rule: "no-delete" });
    expect(call(policy, "read", {}, "other")).toMatchObject({ effect: "deny", rule: "default_action" });
  });
});

describe("a mistake in the document", () => {
  test.each([
    ["default_action", "defaultAction", 4, "Write `default_action`"],
    ["rules:", "rule:", 5, "Write `rules`"],
    ["rules:", "agents: [a]\nrules:", 5, "agent_did == "],
    ["rules:", "allowed_tools: [a]\nrules:", 5, "tool_name == "],
    ["rules:", "scope: team\nrules:", 5, "global, tenant"],
    ["rules:", "default_action: allow\nrules:", 5, "already set on line 4"],
    ["rules:", "---\nrules:", 5, "its own file"],
    ["apiVersion", "```yaml\napiVersion", 1, "code fence"],
    ["name: support", "name:\u00a0support", 2, "no-break"],
    ["/v1", "/v2", 1, "governance.toolkit/v1"],
    ["name: support\n", "", 1, "no name"],
    ["default_action: deny", "default_action:", 4, "is empty"],
    ["default_action: deny", "default_action: block", 4, "allow, deny"],
    ["    action: allow", "\taction: allow", 8, "Indent with spaces"],
    ["action: allow", "Action: allow", 8, "Write `action`"],
    ["action: allow", "action: [allow]", 8, "must be text"],
    ["action: allow", "action: *yes", 8, "no anchor"],
    ["action: allow", "action: rate_limit", 6, "has no limit"],
    ["action: allow", "action: rate_limit\n    limit: 5/min", 9, "100/minute"],
    ["action: allow", "action: rate_limit\n    limit: 0/hour", 9, "above zero"],
    ["priority: 10", "limit: 5/minute", 9, "action: rate_limit"],
    ["priority: 10", "approvers: [a]", 9, "action: require_approval"],
    ["priority: 10", "priority: high", 9, "whole number"],
    ["priority: 10", "prioirty: 10", 9, "Write `priority`"],
    ["priority: 10", "enabled: maybe", 9, "`true` or `false`"],
    ["priority: 10", "default_action: allow", 9, "top level"],
    ["    action: deny", "action: deny", 12, "Indent it"],
    ["- name: no-delete", "  name: no-delete", 10, "starts a new rule"],
    ["no-delete", "read", 10, "line 6 is also named `read`"],
    ["no-delete", "default_action", 10, "Rename"],
    ["    condition: \"tool_name == 'delete'\"\n", "", 10, "no condition"],
    ["\"tool_name == 'delete'\"", "'tool_name == 'delete''", 11, "double quotes"],
    ["\"tool_name == 'delete'\"", "“tool_name == 'delete'”", 11, "straight quotes"],
    ["\"tool_name == 'delete'\"", "!approved", 11, "as a tag"],
    ["'delete'", "'C:\\data'", 11, "backslash twice"],
  ])("%j as %j", (from, to, line, words) => {
    const text = CLEAN.replace(from, to);
    expectError(write(text), line, words);
    expectError(write(`\uFEFF${text.replaceAll("\n", "\r\n")}`), line, words);
  });

  test("in JSON", () => {
    expectError(write(JSON_TEXT.replace('"support",', '"support"'), "a.json"), 4, "not valid");
    expectError(write('/*\n*/ {"name": "a",\n"Name": "b"}', "a.json"), 3, "already set on line 2");
  });
});

describe("a mistake in a condition", () => {
  test.each([
    ["tool == 'x'", "Write `tool_name`"],
    ["toolname == 'x'", "Write `tool_name`"],
    ["toolName == 'x'", "Write `tool_name`"],
    ["tool_nmae == 'x'", "Write `tool_name`"],
    ["tool.name == 'x'", "Write `tool_name`"],
    ["tool_name == 'x' and agent == 'a'", "Write `agent_did`"],
    ["agent_id == 'a'", "Write `agent_did`"],
    ["client_id == 'a'", "Write `agent_did`"],
    ["args.path == '/etc'", "Write `path`"],
    ["true", "Write `tool_name` to match every call"],
    ["*", "Write `tool_name` to match every call"],
    ["tool_name = 'x'", "Write `==`"],
    ["tool_name === 'x'", "Write `==`"],
    ["tool_name !== 'x'", "Write `!=`"],
    ["amount => 5", "Write `>=`"],
    ["tool_name == 'x' && agent_did == 'a'", "Write `and`"],
    ["tool_name == 'x' || tool_name == 'y'", "Write `or`"],
    ["(tool_name == 'x' or tool_name == 'y') and a", "parentheses"],
    ["not approved", "negation"],
    ["tool_name in ['x', 'y']", "tool_name == 'a' or tool_name == 'b'"],
    ["tool_name not in ['x']", "tool_name != 'a' and"],
    ["tool_name == 'x' or 'y'", "without a field"],
    ["tool_name == 'x,y'", "one name"],
    ["tool_name == 'x' and", "nothing beside it"],
    ["tool_name == 'x' and and a", "in a row"],
    ["tool_name == 'x' agent_did == 'a'", "Join them"],
    ["'x' == tool_name", "field first"],
    ["tool_name == x", "single quotes"],
    ["tool_name == 'x", "extra quote"],
    ["tool_name == ‘x’", "straight quotes"],
    ["tool_name == 'read_*'", "pattern"],
    ["agent_did == '*'", "`agent_did` alone"],
    ["path == '/etc/*'", "pattern"],
    ["tool_name == 'x '", "stray space"],
    ["tool_name == 'x\u200b'", "x\\u{200b}"],
    ["tool_name.startsWith('x')", "whole values"],
    ["path contains 'x'", "whole values"],
    ["dry-run == 'x'", "hyphen"],
    ["force == true", "'True'"],
    ["amount == 5", "single quotes"],
    ["amount > -5", "unsigned"],
    ["note == ''", "field alone"],
    ["tool_name > 5", "not a number"],
    ["tool_name in allowed_tools", "the caller would supply it"],
    ["recipient in config.blocked", "the caller would supply it"],
    ["tool_name == 'x' and tool_name == 'y'", "Join them with `or`"],
    ["tool_name != 'x' or tool_name != 'y'", "Join them with `and`"],
    ["agent_did == 'did:agentmesh:a'", "Write `did:mesh:a`"],
    ["sql.verb == 'drop'", "DROP"],
    ["sql.table == 'a'", "Write `sql.tables`"],
    ["sql.target == 'public.a'", "without its schema"],
    ["k8s.verb == 'post'", "create"],
  ])("%s", (condition, words) => {
    expectError(write(CLEAN.replace("\"tool_name == 'delete'\"", JSON.stringify(condition))), 11, words);
  });

  test("literal_arguments admits a name or value that looks like one", () => {
    const rules = [{ condition: "agent_id == 'a' and glob == '**/*' and pool_name", action: "allow" }];
    const policy = policyOf({ literal_arguments: ["agent_id", "glob"], rules });
    expect(call(policy, "t", { agent_id: "a", glob: "**/*", pool_name: "p" }).effect).toBe("allow");
  });
});

describe("a file that is no policy", () => {
  test("missing", () => expectError(join(folder, "absent.yaml"), 1, "no file at"));
  test("a folder", () => expectError(folder, 1, "a folder"));
  test("empty", () => expectError(write(""), 1, "holds no policy"));
  test("only comments", () => expectError(write("# later\n"), 1, "holds no policy"));
  test("a list", () => expectError(write("- name: a\n"), 1, "must be a mapping"));
  test("oversized", () => expectError(write("#".repeat(4 * 2 ** 20 + 1)), 1, "larger than 4 MiB"));
  test("UTF-16", () => expectError(write(Buffer.from(`\uFEFF${CLEAN}`, "utf16le")), 1, "Save it as UTF-8"));
  test("deeply nested", () => expect(loadError([write(`name: ${"[".repeat(20_000)}`)])).toMatch(ONE_LINE));
  test("unreadable", () => {
    const loop = join(folder, "loop.yaml");
    symlinkSync(loop, loop);
    expectError(loop, 1, "cannot be read");
  });
  test("wrong options", () => {
    expect(loadError([])).toContain("at least one");
    expect(loadError("policy.yaml")).toContain("list of paths");
    expect(loadError([write(CLEAN)], { strategy: "first" })).toContain("deny_overrides");
  });
});

test("any damage to a file gives a policy or a one-line PolicyError", () => {
  const piece = fc.oneof(
    fc.constantFrom(..."\n\t\"'*&!:-[]{}#|>?%, "),
    fc.string({ unit: "binary", maxLength: 3 }),
  );
  const edits = fc.array(fc.tuple(fc.nat(CLEAN.length), fc.nat(6), piece), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(fc.boolean(), edits, (isJson, changes) => {
      let text = isJson ? JSON_TEXT : CLEAN;
      for (const [at, cut, added] of changes) text = text.slice(0, at) + added + text.slice(at + cut);
      const file = write(text, isJson ? "damaged.json" : "damaged.yaml");
      try {
        return call(loadPolicy([file]), "unheard_of").effect === "deny";
      } catch (error) {
        return error instanceof PolicyError && ONE_LINE.test(error.message);
      }
    }),
    { seed: 7, numRuns: 1000 },
  );
});

test("the guide's first example does what the guide says", () => {
  const guide = readFileSync(new URL("../../../docs/policy.md", import.meta.url), "utf8");
  const policy = loadPolicy([write(/```yaml\r?\n(.*?)```/s.exec(guide)[1])]);
  expect(call(policy, "get_ticket", {}, "any-agent").effect).toBe("allow");
  expect(call(policy, "refund", { amount: 20 }).effect).toBe("allow");
  expect(call(policy, "refund", { amount: 20 }, "any-agent").effect).toBe("deny");
  expect(call(policy, "refund", { amount: 501 }).effect).toBe("approval_required");
  expect(call(policy, "delete_ticket").effect).toBe("deny");
});
