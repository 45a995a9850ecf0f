import { useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { FILTER_PARSERS, type Period } from "../calls/filters.ts";
import { TimeRange } from "../calls/time-range.tsx";
import styles from "./audit.module.css";

const { range, from, to } = FILTER_PARSERS;

/** A period that is kept in the address, and the control that chooses it. */
export function usePeriod(): { period: Period; control: ReactNode } {
  const [period, change] = useQueryStates({ range, from, to });
  const control = (
    <div className={styles.period}>
      <TimeRange filters={period} change={change} />
    </div>
  );
  return { period, control };
}
