/** The one state behind the search box, the time range and the facets, and its form in the API. */
import { FILTER_FIELDS, type FilterField } from "@tooltrail/record";
import {
  type inferParserType,
  parseAsIsoDateTime,
  parseAsNativeArrayOf,
  parseAsString,
  parseAsStringLiteral,
} from "nuqs/server";

const HOUR_MS = 3_600_000;

export const RANGES = {
  "15m": { label: "Last 15 minutes", ms: HOUR_MS / 4 },
  "1h": { label: "Last hour", ms: HOUR_MS },
  "24h": { label: "Last 24 hours", ms: 24 * HOUR_MS },
  "7d": { label: "Last 7 days", ms: 7 * 24 * HOUR_MS },
  "30d": { label: "Last 30 days", ms: 30 * 24 * HOUR_MS },
  all: { label: "All time", ms: Number.POSITIVE_INFINITY },
} as const;
export type RangeName = keyof typeof RANGES;

export const TOOL_CALL = "tools/call";

const values = parseAsNativeArrayOf(parseAsString);

export const FILTER_PARSERS = {
  ...(Object.fromEntries(FILTER_FIELDS.map((field) => [field, values])) as Record<
    FilterField,
    typeof values
  >),
  chainId: parseAsString,
  q: parseAsString.withDefault(""),
  /** Stands in for a search that is kept out of the address. */
  held: parseAsString,
  traffic: parseAsStringLiteral(["tools", "all"]).withDefault("tools"),
  range: parseAsStringLiteral(Object.keys(RANGES) as RangeName[]).withDefault("24h"),
  from: parseAsIsoDateTime,
  to: parseAsIsoDateTime,
};

export type Filters = inferParserType<typeof FILTER_PARSERS>;
export type Period = Pick<Filters, "range" | "from" | "to">;
export type FilterChange = { [Name in keyof Filters]?: Filters[Name] | null };

export interface FilterProps {
  filters: Filters;
  change: (change: FilterChange) => void;
}

/** What a field is filtered by, counting the default of tool calls only. */
export function selectedValues(filters: Filters, field: FilterField): string[] {
  const byDefault = field === "method" && filters.method.length === 0 && filters.traffic === "tools";
  return byDefault ? [TOOL_CALL] : filters[field];
}

export function toggleValue(filters: Filters, field: FilterField, value: string): FilterChange {
  const before = selectedValues(filters, field);
  const after = before.includes(value) ? before.filter((other) => other !== value) : [...before, value];
  if (field !== "method") return { [field]: after };
  if (after.length === 1 && after[0] === TOOL_CALL) return { method: [], traffic: "tools" };
  return { method: after, traffic: "all" };
}

/** Takes away the search and the facets, and leaves the time range and the kind of traffic. */
export const CLEAR_FILTERS: FilterChange = {
  ...Object.fromEntries(FILTER_FIELDS.map((field) => [field, null])),
  chainId: null,
  q: null,
  held: null,
};

export function hasFilters(filters: Filters): boolean {
  return Boolean(filters.q || filters.chainId) || FILTER_FIELDS.some((field) => filters[field].length > 0);
}

export function timeBounds(filters: Period, nowMs: number): Pick<Filters, "from" | "to"> {
  const { from, to, range } = filters;
  return from || to || range === "all" ? { from, to } : { from: new Date(nowMs - RANGES[range].ms), to };
}

export function periodParams(period: Period, nowMs: number): URLSearchParams {
  const params = new URLSearchParams();
  const { from, to } = timeBounds(period, nowMs);
  if (from) params.set("from", from.toISOString());
  if (to) params.set("to", to.toISOString());
  return params;
}

export function apiParams(filters: Filters, nowMs: number, except?: FilterField): URLSearchParams {
  const params = periodParams(filters, nowMs);
  if (filters.q) params.set("q", filters.q);
  if (filters.chainId) params.set("chainId", filters.chainId);
  for (const field of FILTER_FIELDS) {
    if (field !== except) for (const value of selectedValues(filters, field)) params.append(field, value);
  }
  return params;
}
