import type { FilterField } from "@tooltrail/record";
import { ASSURANCE_TERMS, EFFECT_TERMS, OUTCOME_TERMS, type Term } from "../text/wording.ts";

const FIELD_LABELS: Partial<Record<FilterField, string>> = {
  effect: "Decision",
  assurance: "Identity",
  clientId: "OAuth client",
  traceId: "Trace",
};

const TERMS: Partial<Record<FilterField, Record<string, Term>>> = {
  outcome: OUTCOME_TERMS,
  effect: EFFECT_TERMS,
  assurance: ASSURANCE_TERMS,
};

export function fieldLabel(field: FilterField): string {
  const words = field.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return FIELD_LABELS[field] ?? words.charAt(0).toUpperCase() + words.slice(1);
}

export function valueLabel(field: FilterField, value: string): string {
  return TERMS[field]?.[value]?.label ?? (value || "(none)");
}
