import { z } from "zod";
import { callSchema } from "./call.ts";
import { logSchema } from "./chain.ts";

export const callPageSchema = z.object({
  calls: z.array(callSchema),
  nextCursor: z.string().nullable(),
  unsearchedMaskKeyIds: z
    .array(z.string())
    .optional()
    .describe("With `q`: other mask keys in the time range, whose tokens a search by value cannot match"),
});

export const eventPageSchema = z.object({
  events: z.array(logSchema),
  nextCursor: z.string().nullable(),
});

/** For each filter field that was asked for, its commonest values among the matching calls. */
export const facetsSchema = z.object({
  facets: z.record(z.string(), z.array(z.object({ value: z.string(), count: z.number() }))),
  estimated: z
    .boolean()
    .optional()
    .describe("Too many calls matched to pair their views: counts are lower bounds"),
});

/** The body of every answer that is not a success. */
export const problemSchema = z.object({ error: z.string() });

export type CallPage = z.infer<typeof callPageSchema>;
export type EventPage = z.infer<typeof eventPageSchema>;
export type Facets = z.infer<typeof facetsSchema>;
export type Problem = z.infer<typeof problemSchema>;
