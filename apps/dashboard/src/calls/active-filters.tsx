import { FILTER_FIELDS } from "@tooltrail/record";
import type { ReactNode } from "react";
import { Icon } from "../ui/icon.tsx";
import { Name } from "../ui/recorded.tsx";
import { Notice } from "../ui/states.tsx";
import styles from "./calls.module.css";
import { fieldLabel, valueLabel } from "./field-labels.ts";
import { CLEAR_FILTERS, type FilterProps, hasFilters, toggleValue } from "./filters.ts";

export function ActiveFilters({ filters, change }: FilterProps): ReactNode {
  const { chainId, held, q } = filters;
  return (
    <>
      {held && !q && (
        <Notice tone="warn">
          This address had a search that was kept out of it, as it may be a sensitive value. The list below is
          not narrowed by it: type it again.
        </Notice>
      )}
      {hasFilters(filters) && (
        <section aria-label="Active filters" className={styles.active}>
          {q && <Pill label="Search" value={q} onRemove={() => change({ q: null, held: null })} />}
          {chainId && <Pill label="Chain" value={chainId} onRemove={() => change({ chainId: null })} />}
          {FILTER_FIELDS.flatMap((field) =>
            filters[field].map((value) => (
              <Pill
                key={`${field}=${value}`}
                label={fieldLabel(field)}
                value={valueLabel(field, value)}
                onRemove={() => change(toggleValue(filters, field, value))}
              />
            )),
          )}
          <button type="button" className={styles.clear} onClick={() => change(CLEAR_FILTERS)}>
            Clear all
          </button>
          {held && q && (
            <span className={styles.private}>This search stays out of the address and the history</span>
          )}
        </section>
      )}
    </>
  );
}

function Pill({ label, value, onRemove }: { label: string; value: string; onRemove: () => void }): ReactNode {
  return (
    <button type="button" className={styles.pill} onClick={onRemove}>
      <span className="visually-hidden">Remove </span>
      <span className="muted">{label}</span> <Name text={value} />
      <Icon name="cross" />
    </button>
  );
}
