import { describe, expect, test } from "vitest";
import { call, policyOf, verdict } from "./support.ts";

describe("conditions", () => {
  test.each([
    ["path == '/a'", { path: "/a" }, true],
    ["path == '/a'", { path: "/A" }, false],
    ["path == '/a'", { PATH: "/a" }, true],
    ["path == '/a'", { path: ["/a"] }, false],
    ["path == '/a'", null, false],
    ["path != '/a'", {}, true],
    ["path != '/a'", { path: null }, true],
    ['note=="a or b and c"', { note: "a or b and c" }, true],
    ["größe == '5'", { Größe: 5 }, true],
    ["force == 'True'", { force: true }, true],
    ["force == 'true'", { force: "true" }, true],
    ["force == 'true'", { force: false }, false],
    ["n > 5", { n: 5 }, false],
    ["n >= 5", { n: 5 }, true],
    ["n < 5.5", { n: " -1e3 " }, true],
    ["n <= 5", { n: "5" }, true],
    ["n > 1000", { n: "1,001" }, true],
    ["n < 5", { n: "" }, false],
    ["n < 5", { n: true }, false],
    ["n < 5", {}, false],
    ["a", { a: [] }, true],
    ["a", { a: "0" }, true],
    ["a", { a: 0 }, false],
    ["a", { a: "FALSE" }, false],
    ["constructor", {}, false],
    ["a.constructor", { a: {} }, false],
    ["a.b == 'x'", { A: { b: "x" } }, true],
    ["a.b == 'x'", { "A.B": "x" }, true],
    ["a.b == 'x'", { a: { b: "y" }, "a.b": "x" }, false],
    ["a or b and c", { a: 1 }, true],
    ["a or b and c", { b: 1 }, false],
    ["owner in agent_did", { owner: "support-agent" }, true],
    ["owner in agent_did", { owner: "support" }, false],
    ["tool_name == 'x' or agent_did == 'x'", { tool_name: "x", AGENT_DID: "x" }, false],
  ])("%s on %j is %s", (condition, args, expected) => {
    expect(verdict(condition, args)).toBe(expected);
  });

  test("agents", () => {
    expect(verdict("agent_did == 'did:mesh:a'", {}, { agent: "did:agentmesh:a" })).toBe(true);
    expect(verdict("agent_did", {}, { agent: "" })).toBe(false);
    expect(verdict("owner in agent_did", { owner: "" }, { agent: "" })).toBe(false);
  });

  test.each(["false", "__proto__"])("a tool named %s does not escape a catch-all", (tool) => {
    expect(verdict("tool_name", {}, { tool })).toBe(true);
  });
});

describe("a call that could be read in two ways", () => {
  test.each([
    ["path == '/secret'", { Path: "/tmp", path: "/secret" }, "doubt"],
    ["path != '/tmp'", { path: "/tmp", PATH: "/secret" }, "doubt"],
    ["host == 'a'", { host: "b", hoſt: "a" }, "doubt"],
    ["to.host == 'a'", { to: { Host: "a" } }, "doubt"],
    ["force == 'true'", { force: true }, "doubt"],
    ["path == '/secret'", ["/secret"], "doubt"],
    ["path == '/secret'", { a: 1, A: 2 }, false],
    ["path == '/secret' and absent", { Path: 1, path: 2 }, false],
    ["path == '/secret' or present", { Path: 1, path: 2, present: 1 }, true],
  ])("%s on %j is %s", (condition, args, expected) => {
    expect(verdict(condition, args)).toBe(expected);
  });

  test("is refused under the rule's name, without its keys or values", () => {
    const policy = policyOf({ rules: [{ condition: "iban == 'marker'", action: "allow" }] });
    const decision = call(policy, "t", { iban: "marker", IBAN: "marker" });
    expect(decision).toMatchObject({ effect: "deny", rule: "r0" });
    expect(decision.reason).toContain("differs only in case");
    expect(JSON.stringify(decision)).not.toMatch(/iban|marker/i);
  });
});

test("a call that cannot be evaluated is denied, not thrown", () => {
  const policy = policyOf({ default_action: "allow", rules: [{ condition: "path" }] });
  const throwing = Object.defineProperty({}, "path", { enumerable: true, get: () => JSON.parse("{") });
  const decisions = [
    call(policy, "t", throwing),
    call(policy, ""),
    call(policy, ["t"]),
    policy.decide(undefined),
  ];
  expect(decisions.map(({ effect }) => effect)).toEqual(["deny", "deny", "deny", "deny"]);
});

test.each([
  ["allow", "allow"],
  ["warn", "allow"],
  ["log", "allow"],
  ["deny", "deny"],
  [undefined, "deny"],
  ["RequireApproval", "approval_required"],
])("the action %s gives %s", (action, effect) => {
  expect(call(policyOf({ rules: [{ condition: "tool_name", action }] }), "t").effect).toBe(effect);
});

test("the last file's default applies, and only `allow` permits", () => {
  expect(call(policyOf([{}, { default_action: "allow" }]), "t")).toMatchObject({
    effect: "allow",
    policy: "p1",
  });
  expect(call(policyOf([{ default_action: "allow" }, {}]), "t").effect).toBe("deny");
  expect(call(policyOf({ default_action: "warn" }), "t").effect).toBe("deny");
});

test.each([
  [undefined, "limit"],
  ["priority", "limit"],
  ["deny_overrides", "deny"],
  ["allow_overrides", "allow"],
  ["most_specific", "specific"],
])("the strategy %s chooses %s", (strategy, rule) => {
  const condition = "tool_name";
  const rules = [
    { name: "deny", condition, priority: 1 },
    { name: "allow", condition, action: "allow", priority: 2 },
    { name: "limit", condition, action: "rate_limit", limit: "1/day", priority: 3 },
  ];
  const specific = { scope: "Tenant", rules: [{ name: "specific", condition, priority: -1 }] };
  expect(call(policyOf([{ rules }, specific], strategy), "t").rule).toBe(rule);
});
