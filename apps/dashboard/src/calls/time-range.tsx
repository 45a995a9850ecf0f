import type { ReactNode } from "react";
import { parseWallClock, wallClock, zoneLabel } from "../text/format.ts";
import { Select } from "../ui/fields.tsx";
import { useZone } from "../ui/time.tsx";
import styles from "./calls.module.css";
import { type FilterChange, type Period, RANGES, type RangeName, timeBounds } from "./filters.ts";

const CUSTOM = "custom";
const ENDS = [
  { end: "from", label: "From" },
  { end: "to", label: "To" },
] as const;

interface TimeRangeProps {
  filters: Period;
  change: (change: Pick<FilterChange, keyof Period>) => void;
}

export function TimeRange({ filters, change }: TimeRangeProps): ReactNode {
  const zone = useZone();
  const custom = Boolean(filters.from || filters.to);

  function choose(choice: string): void {
    if (choice !== CUSTOM) {
      change({ range: choice as RangeName, from: null, to: null });
      return;
    }
    const nowMs = Math.ceil(Date.now() / 1000) * 1000;
    change({ range: null, from: timeBounds(filters, nowMs).from, to: new Date(nowMs) });
  }

  return (
    <>
      <Select
        aria-label="Time range"
        value={custom ? CUSTOM : filters.range}
        onChange={({ target }) => choose(target.value)}
      >
        {Object.entries(RANGES).map(([name, { label }]) => (
          <option key={name} value={name}>
            {label}
          </option>
        ))}
        <option value={CUSTOM}>Custom range</option>
      </Select>
      {custom && (
        <form
          key={`${zone} ${filters.from} ${filters.to}`}
          className={styles.customRange}
          // Otherwise an export would take the old times while the new ones are in sight.
          onBlur={({ currentTarget: form, relatedTarget }) => {
            const edited = [...form.querySelectorAll("input")].some(
              (input) => input.value !== input.defaultValue,
            );
            if (edited && document.hasFocus() && !form.contains(relatedTarget)) form.requestSubmit();
          }}
          onSubmit={(event) => {
            event.preventDefault();
            const typed = new FormData(event.currentTarget);
            const [from = null, to = null] = ENDS.map(({ end }) =>
              typed.get(end) ? parseWallClock(String(typed.get(end)), zone) : null,
            );
            change({ from, to, range: from || to ? null : "all" });
          }}
        >
          {ENDS.map(({ end, label }) => (
            <label key={end}>
              {label}{" "}
              <input
                type="datetime-local"
                name={end}
                step={1}
                max="9999-12-31T00:00"
                className="control"
                defaultValue={filters[end] ? wallClock(filters[end], zone).slice(0, 19) : ""}
              />
            </label>
          ))}
          {zoneLabel(filters.from ?? new Date(), zone)}
          <button type="submit" className="control">
            Apply
          </button>
        </form>
      )}
    </>
  );
}
