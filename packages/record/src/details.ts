/**
 * Attributes that few rows have, and that therefore have no column. They are stored in a row's
 * `attributes` and returned under the same names.
 */
// biome-ignore format: one line for each attribute
export const DETAILS = {
  idempotencyKey: { attribute: "tooltrail.idempotency_key", doc: "A token of the call's idempotency key" },
  repeatOf: { attribute: "tooltrail.repeat.of", doc: "The id of the earlier write that this call repeats" },
  repeatReason: { attribute: "tooltrail.repeat.reason", doc: "`same_key`, or `same_arguments` after a timeout" },
  round: { attribute: "tooltrail.round", doc: "Which round of a multi round-trip call this is, from 2" },
  roundInput: { attribute: "tooltrail.round.input", doc: "The masked `inputResponses` of this round, as JSON" },
  continuation: { attribute: "tooltrail.round.key", doc: "A keyed hash shared by the rounds of a call, also across processes" },
  task: { attribute: "tooltrail.task", doc: "A token of the task id" },
  progressCount: { attribute: "tooltrail.progress.count", doc: "How many progress notifications the call had" },
  linkInferred: { attribute: "tooltrail.link.inferred", doc: "The link to the parent or to an earlier round was inferred" },
  enclosingSpan: { attribute: "tooltrail.enclosing_span", doc: "The call in whose handler this one was made, where a span of the host lies between them" },
  httpStatus: { attribute: "http.response.status_code", doc: "The status of a refusal at the HTTP layer" },
  earlierDecisions: { attribute: "tooltrail.decision.others", doc: "Other decisions on the same call, as a JSON array" },
  skillUri: { attribute: "gen_ai.skill.source.uri", doc: "The skill's URI" },
  skillOwner: { attribute: "tooltrail.skill.owner", doc: "Its declared owner" },
  skillVersion: { attribute: "tooltrail.skill.version", doc: "Its declared version" },
  skillManifestDigest: { attribute: "tooltrail.skill.manifest_digest", doc: "Digest of its sorted manifest" },
  skillFileDigest: { attribute: "tooltrail.skill.file_digest", doc: "Digest of the bytes that were read" },
  skillFileCheck: { attribute: "tooltrail.skill.file_check", doc: "`match`, `mismatch`, `unlisted`, `dynamic` or `no_manifest`" },
  skillsLoaded: { attribute: "tooltrail.skills.loaded", doc: "`name@version` of each skill that this caller read before the call (inferred)" },
} as const;

export type DetailName = keyof typeof DETAILS;
