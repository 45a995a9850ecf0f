import { type ParsedDocument, permits, type Rule } from "./document.ts";
import type { ConflictStrategy } from "./types.ts";

/** Each strategy sorts rules into tiers. A higher tier wins, whatever the priorities. */
const TIERS: Record<ConflictStrategy, (rule: Rule, document: ParsedDocument) => number> = {
  priority: () => 0,
  // A rate limit lets calls through, so it must not outrank a refusal.
  deny_overrides: ({ action }) => (permits(action) ? 0 : action === "rate_limit" ? 1 : 2),
  allow_overrides: ({ action }) => (permits(action) ? 1 : 0),
  most_specific: (_rule, document) => document.specificity,
};

export const STRATEGIES = Object.keys(TIERS);

/** All rules, in an order in which the first match wins. Ties keep load order, then file order. */
export function rankRules(
  documents: readonly ParsedDocument[],
  strategy: ConflictStrategy,
): { rule: Rule; document: ParsedDocument }[] {
  return documents
    .flatMap((document) =>
      document.rules.map((rule) => ({ rule, document, tier: TIERS[strategy](rule, document) })),
    )
    .sort((a, b) => b.tier - a.tier || b.rule.priority - a.rule.priority);
}
