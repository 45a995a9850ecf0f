/** The closed sets of words that a record uses. */

export const ROW_KINDS = ["call", "span", "log", "event"] as const;
export type RowKind = (typeof ROW_KINDS)[number];

export const SIDES = ["client", "server", "proxy"] as const;
export type Side = (typeof SIDES)[number];

/** In the order of OTLP's `SpanKind` numbers. */
export const SPAN_KINDS = ["", "internal", "server", "client", "producer", "consumer"] as const;
export type SpanKind = (typeof SPAN_KINDS)[number];

/** A later row of the same call may follow one of these, and then has the last word. */
export const PROVISIONAL_OUTCOMES = ["running", "input_required", "task"] as const;

/** `unknown` is `running` from a producer that has since fallen silent, or had to stop following it. */
export const OUTCOMES = [
  "ok",
  "tool_error",
  "error",
  "denied",
  "cancelled",
  "timeout",
  "interrupted",
  ...PROVISIONAL_OUTCOMES,
  "unknown",
] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const ASSURANCES = ["verified", "local", "claimed", "none"] as const;
export type Assurance = (typeof ASSURANCES)[number];

/** `none` means that no check was seen, which is not the same as `allow`. */
export const EFFECTS = ["allow", "deny", "approval_required", "rate_limited", "none"] as const;
export type Effect = (typeof EFFECTS)[number];

export const DECISION_SOURCES = ["policy", "application", "oauth", "allowlist", "approval"] as const;
export type DecisionSource = (typeof DECISION_SOURCES)[number];

export const TRANSPORTS = ["stdio", "http", "sse", "memory", "other"] as const;
export type Transport = (typeof TRANSPORTS)[number];

export const CAPTURE_LEVELS = ["shape", "fields", "content"] as const;
export type CaptureLevel = (typeof CAPTURE_LEVELS)[number];

/** A producer with calls in flight reports at least this often. */
export const HEARTBEAT_INTERVAL_MS = 30_000;

/** After this long without a row from its producer, a `running` call reads as `unknown`. */
export const SILENT_AFTER_MS = 3 * HEARTBEAT_INTERVAL_MS;

/** Every role includes `viewer`, and `administrator` includes them all. */
export const ACCESS_ROLES = ["viewer", "auditor", "approver", "administrator"] as const;
export type AccessRole = (typeof ACCESS_ROLES)[number];

/** In a grant, in place of a workspace's name: all of them, and what they share. */
export const EVERY_WORKSPACE = "*";
