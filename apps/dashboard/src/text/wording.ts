/** The words and colours of the record's vocabularies, the same on every page. */
import type { Assurance, Effect, Outcome } from "@tooltrail/record";
import type { AccessRole, Call, CallView, Decision } from "@tooltrail/record/api";
import { formatDuration } from "./format.ts";

export type Tone = "plain" | "info" | "good" | "bad" | "warn" | "refused";

export interface Term {
  label: string;
  tone: Tone;
  meaning: string;
}

// biome-ignore format: one line for each term
export const OUTCOME_TERMS: Record<Outcome, Term> = {
  ok: { label: "OK", tone: "good", meaning: "It ended without an error." },
  tool_error: { label: "Tool error", tone: "bad", meaning: "The result was marked as an error." },
  error: { label: "Error", tone: "bad", meaning: "It ended with an error." },
  denied: { label: "Denied", tone: "refused", meaning: "The call was refused." },
  cancelled: { label: "Cancelled", tone: "warn", meaning: "The caller withdrew it. Work may already have been done." },
  timeout: { label: "Timeout", tone: "bad", meaning: "The caller stopped waiting. The work may still have been done." },
  interrupted: { label: "Interrupted", tone: "bad", meaning: "The process or connection ended mid-call. The work may have been done in part." },
  running: { label: "Running", tone: "info", meaning: "It has begun, and no end is on record yet." },
  input_required: { label: "Needs input", tone: "info", meaning: "The server asked for input, and no later round is on record." },
  task: { label: "Task", tone: "info", meaning: "It became a task, whose end is not on record yet." },
  unknown: { label: "Unknown", tone: "warn", meaning: "It was running when its producer fell silent. Whether it succeeded is not known." },
};

// biome-ignore format: one line for each term
export const EFFECT_TERMS: Record<Effect, Term> = {
  allow: { label: "Allowed", tone: "good", meaning: "A check allowed this call." },
  deny: { label: "Denied", tone: "refused", meaning: "A check refused this call." },
  approval_required: { label: "Needs approval", tone: "warn", meaning: "A check asked for approval." },
  rate_limited: { label: "Rate limited", tone: "refused", meaning: "A check found the caller over a limit." },
  none: { label: "No check seen", tone: "plain", meaning: "No policy or recorded decision covered this call, which is not the same as allowed." },
};

// biome-ignore format: one line for each term
export const ASSURANCE_TERMS: Record<Assurance, Term> = {
  verified: { label: "Verified", tone: "good", meaning: "From credentials that the receiver verified." },
  local: { label: "Local", tone: "plain", meaning: "The operating-system user of the process. No credentials were checked." },
  claimed: { label: "Claimed", tone: "warn", meaning: "The caller said so, and nothing verified it." },
  none: { label: "No identity", tone: "plain", meaning: "Nothing on record says who called." },
};

// biome-ignore format: one line for each term
export const ROLE_TERMS: Record<AccessRole, Omit<Term, "tone">> = {
  viewer: { label: "Viewer", meaning: "Sees calls and chains, without payloads." },
  auditor: { label: "Auditor", meaning: "Also reads payloads, searches by value, verifies and exports." },
  approver: { label: "Approver", meaning: "The same as a viewer. It is reserved for deciding approvals." },
  administrator: { label: "Administrator", meaning: "All of these, and manages keys, tokens, holds and erasure." },
};

/** A refusal that was only observed must not read as one that stopped the call. */
export function decisionTerm({ effect, enforced }: Decision): Term {
  const term = EFFECT_TERMS[effect];
  if (enforced || effect === "none" || effect === "allow") return term;
  return {
    label: { deny: "Would deny", approval_required: "Would ask", rate_limited: "Would limit" }[effect],
    tone: "warn",
    meaning: "The decision was observed but not enforced, so it did not stop the call.",
  };
}

export function isFailure(outcome: Outcome): boolean {
  const { tone } = OUTCOME_TERMS[outcome];
  return tone === "bad" || tone === "refused";
}

/** What the call was about, where its method names something. */
export function subjectOf(call: CallView): string | null {
  return call.tool ?? call.prompt ?? call.skill ?? call.resourceUri;
}

/** The two ends of a hop, by service where that end was observed, and otherwise by its MCP name. */
export function endsOf(call: Call): { from: string | null; to: string | null } {
  const views = [...call.otherViews, call].filter((view) => view.side !== "proxy");
  const sender = views.find((view) => view.direction === "sent");
  const receiver = views.findLast((view) => view.direction === "received");
  const fromServer = sender?.side === "server" || receiver?.side === "client";
  return {
    from: sender?.service ?? (fromServer ? call.server : call.client),
    to: receiver?.service ?? (fromServer ? call.client : call.server),
  };
}

export function callerOf({ identity }: CallView): string | null {
  const agent = identity.agent ?? identity.clientId;
  return agent && identity.user ? `${agent} for ${identity.user}` : (agent ?? identity.user);
}

export function hopOf(call: Call): string {
  const { from, to } = endsOf(call);
  return `${from ?? "unknown"} → ${to ?? "unknown"}`;
}

/** A proxy or the caller may have checked a call that its receiver did not. */
export function decidingView(call: Call): CallView {
  return [...call.otherViews, call].findLast((view) => view.decision.effect !== "none") ?? call;
}

/** A caller that stops waiting sends a cancellation, which is all that its receiver sees of the timeout. */
export function outcomeView(call: Call): CallView {
  return (call.outcome === "cancelled" && call.otherViews.find((view) => view.outcome === "timeout")) || call;
}

/** A side whose outcome differs from the one that is shown. */
export function dissentingView(call: Call): CallView | undefined {
  if (!call.disagreements.includes("outcome")) return undefined;
  const { outcome } = outcomeView(call);
  return [...call.otherViews, call].find((view) => view.outcome !== outcome);
}

/** Nobody saw it end, so its duration is only how long it is known to have run. */
export function isUnfinished({ outcome }: CallView): boolean {
  return outcome === "running" || outcome === "unknown" || outcome === "interrupted";
}

export function durationOf(view: CallView): string {
  if (!isUnfinished(view)) return formatDuration(view.durationMs);
  return view.durationMs > 0 ? `≥ ${formatDuration(view.durationMs)}` : "unknown";
}

/** Lists and the waterfall show the caller's wait; this names each side's figure. */
export function durationsOf(call: Call): string {
  return [...call.otherViews, call].map((view) => `${durationOf(view)} at the ${view.side}`).join(", ");
}
