import type { Call } from "./call.ts";
import { DEFAULT_RULE, type ParsedDocument, type Rule } from "./document.ts";
import type { Doubt } from "./doubt.ts";
import { RateLimiter } from "./rate-limiter.ts";
import type { PolicyDecision, PolicyDocument } from "./types.ts";

/** What a rule decides. Decisions for matches are made at load, so that a call allocates none. */
export interface Outcome {
  matched(call: Call): PolicyDecision;
  doubted(doubt: Doubt): PolicyDecision;
}

const ACTIONS: Record<Rule["action"], [effect: PolicyDecision["effect"], reason: string]> = {
  allow: ["allow", "allows this call"],
  warn: ["allow", "allows this call with a warning"],
  log: ["allow", "allows this call and logs it"],
  rate_limit: ["allow", "allows this call within its rate limit"],
  deny: ["deny", "denies this call"],
  require_approval: ["approval_required", "requires approval for this call"],
};

export function outcomeOf({ name, action, limit }: Rule, source: PolicyDocument): Outcome {
  const decide = (effect: PolicyDecision["effect"], reason: string): PolicyDecision =>
    decision(source, name, effect, `Rule "${name}" ${reason}.`);
  const doubted = (doubt: Doubt): PolicyDecision =>
    decide("deny", `cannot be evaluated because ${doubt.because}`);
  const matched = decide(...ACTIONS[action]);
  if (!limit) return { matched: () => matched, doubted };

  const limiter = new RateLimiter(limit);
  const byAdmission = {
    admitted: matched,
    over_limit: decide(
      "rate_limited",
      `limits this tool to ${limit.calls} per ${limit.unit}; try again later`,
    ),
    full: decide("rate_limited", "is counting too many agents and tools to add another; try again later"),
  };
  return { matched: (call) => byAdmission[limiter.admit(call.agent, call.tool, performance.now())], doubted };
}

export function defaultDecision({ source, allowsByDefault }: ParsedDocument): PolicyDecision {
  const effect = allowsByDefault ? "allow" : "deny";
  return decision(
    source,
    DEFAULT_RULE,
    effect,
    `No rule matches this call, and the default is to ${effect}.`,
  );
}

export function malformedCallDecision({ source }: ParsedDocument): PolicyDecision {
  return decision(source, DEFAULT_RULE, "deny", "The call is malformed, so the policy cannot be evaluated.");
}

function decision(
  source: PolicyDocument,
  rule: string,
  effect: PolicyDecision["effect"],
  reason: string,
): PolicyDecision {
  return Object.freeze({ effect, rule, policy: source.name, policyDigest: source.digest, reason });
}
