import { FIELDS, FILTER_FIELDS, type Field, type FilterField } from "@tooltrail/record";
import { EXPORT_FORMATS } from "@tooltrail/record/api";
import { z } from "zod";

const MAX_TEXT_CHARS = 2000;
const MAX_VALUES = 100;

const text = z.string().max(MAX_TEXT_CHARS);

/** A parameter that may be given more than once. */
function repeatable<Value extends z.ZodType<string>>(value: Value) {
  const list = z.array(value).max(MAX_VALUES);
  return z.preprocess((given) => (Array.isArray(given) ? given : [given]), list).optional();
}

export const traceId = z
  .string()
  .regex(/^[0-9a-fA-F]{32}$/, "expected 32 hexadecimal digits")
  .refine((id) => /[^0]/.test(id), "expected an id that is not all zeros")
  .toLowerCase();

const TIME_HINT =
  "expected an ISO 8601 time with its zone, such as 2026-08-01T12:00:00Z (write + as %2B), or a date";

const time = z
  .union(
    [z.iso.datetime({ offset: true }), z.iso.datetime({ offset: true, precision: -1 }), z.iso.date()],
    TIME_HINT,
  )
  .transform((iso) => {
    const belowMillisecond = /\.\d{3}(\d{1,3})/.exec(iso)?.[1] ?? "";
    const micros = Date.parse(iso) * 1000 + Number(belowMillisecond.padEnd(3, "0"));
    return Math.min(Math.max(micros, 0), Number.MAX_SAFE_INTEGER);
  });

const range = {
  from: time.optional().describe("Started at or after this time. A date alone means midnight UTC"),
  to: time.optional().describe("Started before this time"),
};

const whole = z.int().nonnegative();
const snapshot = { heads: z.array(whole).max(1024), at: whole };

/** A cursor is opaque to callers, and holds the snapshot of the first page and a position in it. */
export const formatCursor = (cursor: object): string =>
  Buffer.from(JSON.stringify(cursor)).toString("base64url");

function paging<Position extends z.ZodType>(before: Position) {
  const contents = z.object({ ...snapshot, before });
  return {
    limit: z.coerce.number().int().min(1).max(1000).default(100).describe("The most rows in one page"),
    cursor: text
      .transform((cursor, context) => {
        try {
          return contents.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
        } catch {
          context.addIssue("expected the nextCursor of an earlier page of this route");
          return z.NEVER;
        }
      })
      .optional()
      .describe("The nextCursor of the page before; send the same filters with it"),
  };
}

function fieldFilter(name: FilterField) {
  const { type, values, doc }: Field = FIELDS[name];
  const value: z.ZodType<string> = type === "hex" ? traceId : values ? z.enum(values) : text;
  return repeatable(value).describe(`${doc}. Repeat it to match any of several`);
}

const callFilters = z.strictObject({
  ...range,
  q: text
    .trim()
    .optional()
    .describe("Part of a name, identity or rule; a whole id; or a value that was masked"),
  chainId: traceId.optional().describe("A trace id or the id of an inferred chain"),
  ...(Object.fromEntries(FILTER_FIELDS.map((name) => [name, fieldFilter(name)])) as Record<
    FilterField,
    ReturnType<typeof fieldFilter>
  >),
});

export type CallFilterParameters = z.output<typeof callFilters>;

function inOrder({ from, to }: { from?: number | undefined; to?: number | undefined }): boolean {
  return from === undefined || to === undefined || from <= to;
}
const OUT_OF_ORDER = { path: ["from"], error: "expected a time before `to`" };

export const callsQuery = callFilters
  .extend(paging(z.object({ startedAt: whole, producer: text, call: whole })))
  .refine(inOrder, OUT_OF_ORDER);

export const facetsQuery = callFilters
  .extend({
    fields: text
      .transform((names) => [...new Set(names.split(",").map((name) => name.trim()))])
      .pipe(z.array(z.enum(FILTER_FIELDS)))
      .describe("The filter fields to count, with commas between them"),
  })
  .refine(inOrder, OUT_OF_ORDER);

export const exportQuery = callFilters
  .extend({
    format: z.enum(EXPORT_FORMATS).default("bundle").describe("Only a bundle can be verified"),
    after: z
      .string()
      .optional()
      .describe("The `tooltrail-cursor` header of an earlier export; send the same filters with it"),
  })
  .refine(inOrder, OUT_OF_ORDER);

export const eventsQuery = z
  .strictObject({
    ...range,
    service: repeatable(text).describe("The observing service"),
    name: repeatable(text).describe("The event's name. Heartbeats are listed only when named"),
    ...paging(z.object({ startedAt: whole, shard: whole, index: whole })),
  })
  .refine(inOrder, OUT_OF_ORDER);
