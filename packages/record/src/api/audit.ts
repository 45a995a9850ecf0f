import { z } from "zod";

const time = z.iso.datetime();
const count = z.number().int().nonnegative();
const reason = z.string().trim().min(1).max(500);

const checkpointSchema = z.object({
  size: count.describe("How many records it covers"),
  root: z.string().describe("The root hash, in base64"),
  signedAt: time,
  note: z.string().describe("The signed note itself, for an auditor to keep"),
});

/** `GET /api/v1/audit/ledger`, and the answer to `POST /api/v1/audit/key-rotations` */
export const ledgerStateSchema = z.object({
  publicKey: z.string().nullable().describe("The current verifier key; null until a writer has run"),
  handovers: z
    .array(z.object({ from: z.string(), to: z.string(), at: time, note: z.string() }))
    .describe("Each rotation of the key, oldest first, signed by both keys"),
  shards: z.array(
    z.object({
      shard: count,
      records: count.describe("Ever stored, including those since removed"),
      checkpoint: checkpointSchema.nullable(),
      problem: z.string().nullable().describe("Why its records are not being signed"),
    }),
  ),
});

const findingSchema = z.object({
  problem: z.enum([
    "changed",
    "missing",
    "added",
    "unauthorized_removal",
    "unsigned",
    "bad_checkpoint",
    "bad_tree",
  ]),
  shard: count,
  first: count.describe("The first index of the bad range"),
  last: count.describe("Its last index"),
  message: z.string(),
});

export const verdictSchema = z.object({
  intact: z.boolean(),
  key: z.string().describe("The verifier key that was trusted"),
  findings: z.array(findingSchema).describe("By shard, and then by index"),
  shards: z.array(
    z.object({
      shard: count,
      signed: count.describe("The size of the largest checkpoint that counts"),
      signedAt: time.nullable(),
      records: count.describe("Signed records that were hashed anew"),
      erased: count,
      expired: count.describe("Dropped by retention"),
      awaitingRemoval: count.describe("Still stored, although their removal is on record"),
      unsigned: count.describe("Stored after the last checkpoint"),
      checkpoints: count.describe("How many were compared with the records"),
      checkpointsExpired: count.describe("How many could not be, because they end among dropped records"),
      readBack: count.describe("Records that a writer signed as it found them stored, after a crash"),
    }),
  ),
});

/** The body of `POST /api/v1/audit/verification`: empty, or what an auditor holds */
export const newVerificationSchema = z.strictObject({
  key: z.string().max(1024).optional().describe("The verifier key to trust, in place of the collector's"),
  notes: z
    .array(z.object({ text: z.string(), source: z.string().max(1024) }))
    .optional()
    .describe("Files of signed checkpoints and key handovers, each with its name"),
});

/**
 * `POST /api/v1/audit/verification` starts one, unless one is running.
 * `GET /api/v1/audit/verification?id` gives its progress. Without `id`, that of the latest with an empty body.
 */
export const verificationSchema = z.object({
  id: z.string().nullable(),
  state: z.enum(["never_run", "running", "done", "failed"]),
  startedAt: time.nullable(),
  endedAt: time.nullable(),
  checked: count,
  total: count,
  verdict: verdictSchema.nullable().describe("Set when `done`"),
  error: z.string().nullable().describe("When `failed`: why it could not finish, which is no verdict"),
});

const producerCompletenessSchema = z.object({
  producer: z.string(),
  service: z.string(),
  host: z.string(),
  firstSeenAt: time,
  lastSeenAt: time,
  expected: count.describe("By the producer's own numbering: stored + removed + missing"),
  stored: count,
  removed: count.describe("Erased, or dropped by retention"),
  missing: count,
  gaps: z.array(z.object({ first: count, last: count })).describe("The first 100 ranges of missing numbers"),
  ending: z
    .enum(["running", "exited", "lost", "silent", "removed"])
    .describe(
      "`lost`: ended without saying so, and its journal was recovered. `silent`: ended without saying so, and what followed its last record is unknown. `removed`: its last record is gone, by erasure or retention",
    ),
});

/** `GET /api/v1/audit/completeness?from&to` */
export const completenessSchema = z.object({
  from: time.nullable(),
  to: time.nullable(),
  complete: z.boolean().describe("Nothing is missing, and no producer fell silent"),
  expected: count,
  stored: count,
  removed: count,
  missing: count,
  unnumbered: count.describe("Records of other SDKs, of which no completeness can be known"),
  producerCount: count,
  endedWithoutSaying: count.describe("How many producers are `lost` or `silent`"),
  producers: z.array(producerCompletenessSchema).describe("At most 10,000, those with a fault first"),
});

/** The body of `POST /api/v1/audit/retention` */
export const retentionChangeSchema = z.strictObject({
  days: z.number().int().min(1).max(36_500).nullable().describe("Null keeps records for ever"),
});

/** `GET /api/v1/audit/retention`, and the answer to a change */
export const retentionSchema = z.object({
  days: z.number().nullable(),
  setBy: z.string().nullable(),
  setAt: time.nullable(),
  oldestRecordAt: time.nullable(),
});

/** The body of `POST /api/v1/audit/holds`. A hold covers the records that meet all of its conditions. */
export const newHoldSchema = z.strictObject({
  reason,
  from: z.iso.datetime({ offset: true }).optional(),
  to: z.iso.datetime({ offset: true }).optional(),
  user: z.string().trim().min(1).max(1024).optional(),
  service: z.string().trim().min(1).max(1024).optional(),
});

/** The answer to `POST /api/v1/audit/holds`. `DELETE /api/v1/audit/holds/{id}` releases one. */
export const holdSchema = z.object({
  id: z.string(),
  reason: z.string(),
  from: time.nullable(),
  to: time.nullable(),
  user: z.string().nullable(),
  service: z.string().nullable(),
  placedBy: z.string(),
  placedAt: time,
});

/** `GET /api/v1/audit/holds`: those in force */
export const holdListSchema = z.object({ holds: z.array(holdSchema) });

/** The body of `POST /api/v1/audit/erasure-previews`. It is never stored. */
export const erasureSubjectSchema = z.strictObject({
  kind: z
    .enum(["user", "value"])
    .describe(
      "`user`: the records made on behalf of this user id. `value`: the records that hold this value",
    ),
  text: z.string().trim().min(1).max(1024),
});

/** The answer to `POST /api/v1/audit/erasure-previews` */
export const erasurePreviewSchema = z.object({
  records: count.describe("How many would be erased"),
  held: count.describe("How many more match, and stay under a legal hold"),
  citedPolicies: count.describe(
    "How many more are the text of a policy, and stay while stored calls cite it",
  ),
  firstAt: time.nullable(),
  lastAt: time.nullable(),
  groups: z.array(
    z.object({
      service: z.string(),
      kind: z.string().describe("The records' kind, or `audit` for entries of the access log"),
      records: count,
    }),
  ),
  unsearchedMaskKeyIds: z.array(z.string()).describe("Other mask keys, whose tokens cannot be matched"),
  needsConsent: z.boolean().describe("There is a second administrator, who must agree"),
  previewId: z.string().describe("Names exactly these records; give it to erase them"),
});

/** The body of `POST /api/v1/audit/erasures` */
export const newErasureSchema = z.strictObject({
  subject: erasureSubjectSchema,
  previewId: z.string().max(2048),
  reference: z.string().trim().max(200).optional().describe("Such as a ticket number. Kept for ever"),
});

/**
 * The answer to `POST /api/v1/audit/erasures`, to `POST /api/v1/audit/erasures/{id}/consent` and to
 * `DELETE /api/v1/audit/erasures/{id}`, which withdraws one that awaits consent.
 */
export const erasureSchema = z.object({
  id: z.string(),
  state: z.enum(["awaiting_consent", "withdrawn", "erasing", "erased"]),
  records: count,
  reference: z.string().nullable(),
  requestedBy: z.string(),
  requestedAt: time,
  consentedBy: z.string().nullable(),
});

/** `GET /api/v1/audit/erasures`: newest first */
export const erasureListSchema = z.object({ erasures: z.array(erasureSchema) });

/** `GET /api/v1/audit/disk` */
export const diskUseSchema = z.object({
  usedBytes: count.describe("By the whole database"),
  freeBytes: count,
  days: z
    .array(z.object({ day: z.iso.date(), bytes: count, records: count }))
    .describe("What each UTC day takes now, oldest first"),
  bytesPerDay: count.describe("The mean of the last seven days"),
  daysUntilFull: count.nullable().describe("At that rate, if nothing is removed; null without growth"),
});

export type LedgerState = z.infer<typeof ledgerStateSchema>;
export type Finding = z.infer<typeof findingSchema>;
export type Verdict = z.infer<typeof verdictSchema>;
export type NewVerification = z.infer<typeof newVerificationSchema>;
export type Verification = z.infer<typeof verificationSchema>;
export type ProducerCompleteness = z.infer<typeof producerCompletenessSchema>;
export type Completeness = z.infer<typeof completenessSchema>;
export type Retention = z.infer<typeof retentionSchema>;
export type NewHold = z.infer<typeof newHoldSchema>;
export type Hold = z.infer<typeof holdSchema>;
export type ErasureSubject = z.infer<typeof erasureSubjectSchema>;
export type ErasurePreview = z.infer<typeof erasurePreviewSchema>;
export type NewErasure = z.infer<typeof newErasureSchema>;
export type Erasure = z.infer<typeof erasureSchema>;
export type DiskUse = z.infer<typeof diskUseSchema>;
