import { FILTER_FIELDS, type FilterField } from "@tooltrail/record";
import type { Facets } from "@tooltrail/record/api";
import { type ReactNode, useEffect, useState } from "react";
import { formatCount } from "../text/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Name } from "../ui/recorded.tsx";
import { Notice } from "../ui/states.tsx";
import styles from "./facet-panel.module.css";
import { fieldLabel, valueLabel } from "./field-labels.ts";
import { type FilterProps, selectedValues, toggleValue } from "./filters.ts";
import { useFacets } from "./queries.ts";

const OPEN_AT_FIRST: FilterField[] = [
  "outcome",
  "effect",
  "server",
  "tool",
  "agent",
  "user",
  "service",
  "method",
];
const FACETS = [...new Set([...OPEN_AT_FIRST, ...FILTER_FIELDS])].filter((field) => field !== "traceId");
const FOLDED_VALUES = 6;
const EITHER_SIDE =
  "A call counts under what either side recorded. Where its receiver decided, that word stands.";

export function FacetPanel({
  live,
  hasCalls,
  ...props
}: FilterProps & { live: boolean; hasCalls: boolean }): ReactNode {
  const [open, setOpen] = useState(OPEN_AT_FIRST);
  const shared = useFacets(props.filters, { fields: open, enabled: open.length > 0, live });

  // Counts refresh more slowly than the list, but must not stay empty beside its first call.
  const behind =
    hasCalls && shared.data && Object.values(shared.data.facets).every((values) => values.length === 0);
  const { refetch } = shared;
  useEffect(() => {
    if (behind) refetch({ cancelRefetch: false });
  }, [behind, refetch]);

  return (
    <aside aria-label="Filters" className={styles.panel}>
      {shared.error && <Notice tone="bad">The counts could not be loaded.</Notice>}
      {FACETS.map((field) => (
        <fieldset key={field}>
          <legend>
            <button
              type="button"
              title={EITHER_SIDE}
              aria-expanded={open.includes(field)}
              onClick={() =>
                setOpen(open.includes(field) ? open.filter((other) => other !== field) : [...open, field])
              }
            >
              <Icon name="chevron" /> {fieldLabel(field)}
            </button>
          </legend>
          {open.includes(field) && <FacetValues {...props} field={field} live={live} shared={shared.data} />}
        </fieldset>
      ))}
    </aside>
  );
}

interface FacetValuesProps extends FilterProps {
  field: FilterField;
  live: boolean;
  shared: Facets | undefined;
}

function FacetValues({ filters, change, field, live, shared }: FacetValuesProps): ReactNode {
  const [unfolded, setUnfolded] = useState(false);
  const selected = selectedValues(filters, field);
  const own = useFacets(filters, { fields: [field], except: field, enabled: selected.length > 0, live });
  const answer = (selected.length > 0 && own.data) || shared;
  const counted = answer?.facets[field];

  const counts = new Map(counted?.map(({ value, count }) => [value, count]));
  const all = [...new Set([...counts.keys(), ...selected])];
  const folded = !unfolded && all.length > FOLDED_VALUES + 2;
  const shown = all.filter((value, index) => !folded || index < FOLDED_VALUES || selected.includes(value));
  return (
    <>
      {shown.map((value) => {
        const count = counts.get(value);
        return (
          <label key={value}>
            <input
              type="checkbox"
              checked={selected.includes(value)}
              onChange={() => change(toggleValue(filters, field, value))}
            />
            <Name text={valueLabel(field, value)} />{" "}
            {count !== undefined && (
              <span className={styles.count}>
                {answer?.estimated && "~"}
                {formatCount(count)}
              </span>
            )}
          </label>
        );
      })}
      {counted && all.length === 0 && <p className={styles.note}>None</p>}
      {shown.length < all.length && (
        <button type="button" className={styles.note} onClick={() => setUnfolded(true)}>
          Show {all.length - shown.length} more
        </button>
      )}
    </>
  );
}
