/** How to choose among the rules that match one call. */
export type ConflictStrategy = "priority" | "deny_overrides" | "allow_overrides" | "most_specific";

export interface PolicyRequest {
  tool: string;
  /** The verified or local agent id; empty if there is none. */
  agent: string;
  arguments: unknown;
}

/** Decisions are frozen and shared between calls. */
export interface PolicyDecision {
  effect: "allow" | "deny" | "approval_required" | "rate_limited";
  /** `default_action` when no rule matched. */
  rule: string;
  policy: string;
  policyDigest: string;
  /** Shown to the caller and stored, so it never holds an argument's key or value. */
  reason: string;
}

export interface PolicyDocument {
  name: string;
  version: string;
  /** `sha256:` and the hash of `text` in hex: what `sha256sum` prints for the file. */
  digest: string;
  text: string;
}

export interface Policy {
  readonly documents: readonly PolicyDocument[];
  /** Never throws: what cannot be evaluated is denied. An allowed call counts against its rate limit. */
  decide(request: PolicyRequest): PolicyDecision;
}
