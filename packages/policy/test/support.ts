import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { loadPolicy, PolicyError } from "../src/index.ts";

export const folder = mkdtempSync(join(tmpdir(), "tooltrail-policy-"));
afterAll(() => rmSync(folder, { recursive: true }));

export function write(content, name = "policy.yaml") {
  const file = join(folder, name);
  writeFileSync(file, content);
  return file;
}

/** Loads documents given as objects. Rules without a name are called r0, r1 and so on. */
export function policyOf(documents, strategy = undefined) {
  const files = [documents].flat().map((document, index) => {
    const rules = document.rules?.map((rule, at) => ({ name: `r${at}`, ...rule }));
    return write(JSON.stringify({ name: `p${index}`, ...document, rules }), `${index}.json`);
  });
  return loadPolicy(files, { strategy });
}

export function call(policy, tool, args = {}, agent = "support-agent") {
  return policy.decide({ tool, agent, arguments: args });
}

/** Whether a condition holds, or "doubt" if it refuses as a deny rule and grants nothing as an allow rule. */
export function verdict(condition, args, { tool = "t", agent = "support-agent" } = {}) {
  const decide = (action, default_action) =>
    call(policyOf({ default_action, rules: [{ condition, action }] }), tool, args, agent).effect;
  const denies = decide("deny", "allow") === "deny";
  return denies === (decide("allow", "deny") === "allow") ? denies : denies ? "doubt" : "inconsistent";
}

export function loadError(files, options = undefined) {
  try {
    loadPolicy(files, options);
  } catch (error) {
    if (error instanceof PolicyError) return error.message;
    throw error;
  }
  throw new Error("The policy loaded");
}
