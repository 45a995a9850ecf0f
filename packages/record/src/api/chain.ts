import { z } from "zod";
import { SPAN_KINDS } from "../vocabulary.ts";
import { attributesSchema, callSchema, foundSchema, ingestKeyIdSchema, optionalText } from "./call.ts";

const spanSchema = z.object({
  traceId: z.string(),
  spanId: z.string(),
  parentSpanId: optionalText,
  name: z.string(),
  spanKind: z.enum(SPAN_KINDS),
  service: optionalText,
  startedAt: z.iso.datetime(),
  durationMs: z.number(),
  outcome: z.enum(["ok", "error"]),
  message: optionalText,
  possiblySampled: z.boolean(),
  attributes: attributesSchema,
  ingestKeyId: ingestKeyIdSchema,
});

/** A log record, or with `event` set, something that Tooltrail itself noted. */
export const logSchema = z.object({
  traceId: optionalText,
  spanId: optionalText,
  at: z.iso.datetime(),
  service: optionalText,
  server: optionalText,
  event: optionalText,
  severity: z.number().describe("OTLP severity number: 9 is info, 13 warn, 17 error"),
  message: z.string(),
  found: foundSchema,
  attributes: attributesSchema,
  ingestKeyId: ingestKeyIdSchema,
});

/** Each list is flat and oldest first; span ids give the tree. */
export const chainSchema = z.object({
  chainId: z.string(),
  inferred: z.boolean().describe("Grouped by host, identity and idle gap, for want of trace context"),
  truncated: z.boolean().describe("The chain has more rows than one answer holds"),
  calls: z.array(callSchema),
  spans: z.array(spanSchema),
  logs: z.array(logSchema),
});

export type ChainSpan = z.infer<typeof spanSchema>;
export type ChainLog = z.infer<typeof logSchema>;
export type Chain = z.infer<typeof chainSchema>;
