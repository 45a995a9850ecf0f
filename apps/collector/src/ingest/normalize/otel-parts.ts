import type { Value } from "@tooltrail/record/otlp";

/** The parts of another SDK's record that have no column, as they stand in its row's `attributes`. */
export interface OtelParts {
  "otel.resource"?: Record<string, Value>;
  "otel.scope"?: string;
  "otel.events"?: { name: string; offsetUs: number; attributes: Record<string, Value> }[];
  "otel.links"?: { traceId: string; spanId: string }[];
}

export const OTEL = {
  resource: "otel.resource",
  scope: "otel.scope",
  events: "otel.events",
  links: "otel.links",
} as const satisfies Record<string, keyof OtelParts>;
