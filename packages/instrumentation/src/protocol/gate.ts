import { loadPolicy, type Policy, PolicyError } from "@tooltrail/policy";
import { EVENT } from "@tooltrail/record";
import { type Note, type RecordedDecision, type RecordedIdentity, SEVERITY } from "../records.ts";
import type { PolicyOptions } from "../types.ts";
import { warnOnce } from "../warn.ts";

export const NO_DECISION: RecordedDecision = {
  effect: "none",
  decisionSource: "",
  rule: "",
  policy: "",
  policyDigest: "",
  reason: "",
  enforced: false,
};

export function refusal(
  rule: string,
  reason: string,
  decisionSource: RecordedDecision["decisionSource"] = "policy",
): RecordedDecision {
  return { ...NO_DECISION, effect: "deny", decisionSource, rule, reason, enforced: true };
}

export function isRefusal({ effect, enforced }: RecordedDecision): boolean {
  return enforced && effect !== "allow";
}

/** Decides tool calls by a policy, and refuses them all if it cannot be loaded. */
export class Gate {
  readonly #policy: Policy | undefined;
  readonly #allowAnonymous: boolean;

  constructor(option: string | PolicyOptions) {
    const { files, strategy, allowAnonymous }: PolicyOptions =
      typeof option === "string" ? { files: [option] } : option;
    this.#allowAnonymous = allowAnonymous === true;
    try {
      this.#policy = loadPolicy(files, { strategy });
    } catch (error) {
      if (!(error instanceof PolicyError)) throw error;
      warnOnce(error.message, `${error.message} Until then every tool call is refused.`);
    }
  }

  /** The text of each policy file, so that an auditor reads the version that was in force. */
  notes(mask: (text: string) => string): Note[] {
    return (this.#policy?.documents ?? []).map(({ name, version, digest, text }) => ({
      name: EVENT.policy,
      severity: SEVERITY.info,
      message: mask(text),
      details: {
        "tooltrail.policy.name": name,
        "tooltrail.policy.version": version,
        "tooltrail.policy.digest": digest,
      },
    }));
  }

  decide(tool: string, { agent, assurance }: RecordedIdentity, toolArguments: unknown): RecordedDecision {
    if (!this.#policy) return refusal("policy_not_loaded", "The policy could not be loaded.");
    const trusted = assurance === "verified" || assurance === "local";
    if (!trusted && !this.#allowAnonymous) {
      const [{ name: policy = "", digest: policyDigest = "" } = {}] = this.#policy.documents;
      return {
        ...refusal("identity_required", "The policy requires a verified identity."),
        policy,
        policyDigest,
      };
    }
    const { effect, rule, policy, policyDigest, reason } = this.#policy.decide({
      tool,
      agent: trusted ? agent : "",
      arguments: toolArguments,
    });
    return { effect, decisionSource: "policy", rule, policy, policyDigest, reason, enforced: true };
  }
}
