import { z } from "zod";
import { ASSURANCES, DECISION_SOURCES, EFFECTS, OUTCOMES, SIDES, TRANSPORTS } from "../vocabulary.ts";

/** Absent values are null throughout the API, never missing or empty. */
export const optionalText = z.string().nullable();
export const attributesSchema = z.record(z.string(), z.unknown());

export const ingestKeyIdSchema = optionalText.describe(
  "The key that sent it; `collector` for the collector's own",
);

export const foundSchema = z.array(z.object({ class: z.string(), token: z.string() }));

const payloadSchema = z.object({
  value: z.unknown().describe("As masked"),
  bytes: z.number().describe("Size before masking"),
  found: foundSchema,
  cutShort: z.boolean().describe("A cap cut the scan or the copy short"),
});

const identitySchema = z.object({
  user: optionalText,
  agent: optionalText,
  tenant: optionalText,
  clientId: optionalText,
  scopes: z.array(z.string()),
  assurance: z.enum(ASSURANCES),
});

const decisionSchema = z.object({
  effect: z.enum(EFFECTS),
  source: z.enum(DECISION_SOURCES).nullable(),
  rule: optionalText,
  policy: optionalText,
  policyDigest: optionalText,
  reason: optionalText,
  enforced: z.boolean(),
});

/** An earlier row of the same call: a round, a task being created, or word that it was running. */
const stepSchema = z.object({
  outcome: z.enum(OUTCOMES),
  durationMs: z.number(),
  traceId: z.string(),
  spanId: z.string(),
  decision: decisionSchema,
  result: payloadSchema.nullable(),
  attributes: attributesSchema,
});

/** One observer's last word on a call. Lists leave out the optional members. */
export const callViewSchema = z.object({
  id: z.string(),
  traceId: z.string(),
  spanId: z.string(),
  parentSpanId: optionalText,
  chainId: z.string(),
  chainInferred: z.boolean(),
  startedAt: z.iso.datetime(),
  durationMs: z.number(),
  receivedAt: z.iso.datetime(),
  side: z.enum(SIDES),
  direction: z.enum(["sent", "received"]),
  possiblySampled: z.boolean().describe("Came from another SDK, which may drop spans"),
  service: optionalText,
  serviceVersion: optionalText,
  environment: optionalText,
  host: optionalText,
  server: optionalText,
  serverVersion: optionalText,
  client: optionalText,
  clientVersion: optionalText,
  protocolVersion: optionalText,
  transport: z.enum(TRANSPORTS).nullable(),
  session: optionalText,
  method: z.string(),
  requestId: optionalText,
  tool: optionalText,
  toolDigest: optionalText,
  resourceUri: optionalText,
  prompt: optionalText,
  skill: optionalText,
  outcome: z.enum(OUTCOMES),
  errorType: optionalText,
  identity: identitySchema,
  decision: decisionSchema,
  maskKeyId: optionalText,
  ingestKeyId: ingestKeyIdSchema,
  arguments: payloadSchema.nullable().optional(),
  result: payloadSchema.nullable().optional(),
  error: z.object({ type: optionalText, message: z.string(), found: foundSchema }).nullable().optional(),
  attributes: attributesSchema.optional(),
  steps: z.array(stepSchema).optional().describe("Its earlier rows, oldest first"),
  lastSpan: z
    .object({ traceId: z.string(), spanId: z.string() })
    .optional()
    .describe("The ids of its last row, which a later round may have of its own"),
});

/**
 * A call as all its observers saw it. The top level is the view of the receiver where there is one,
 * since that is where identity is verified and decisions are enforced.
 */
export const callSchema = callViewSchema.extend({
  otherViews: z.array(callViewSchema).describe("The other observers, nearest to the caller first"),
  disagreements: z
    .array(z.enum(["outcome", "arguments", "result"]))
    .describe("Where the views differ. Lists compare the outcome only"),
});

export type Payload = z.infer<typeof payloadSchema>;
export type Identity = z.infer<typeof identitySchema>;
export type Decision = z.infer<typeof decisionSchema>;
export type CallView = z.infer<typeof callViewSchema>;
export type Call = z.infer<typeof callSchema>;
