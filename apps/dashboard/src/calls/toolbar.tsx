import { type ReactNode, useEffect, useRef, useState } from "react";
import { useHasRole } from "../shell/session.ts";
import { Icon } from "../ui/icon.tsx";
import { useKeys } from "../ui/use-keys.ts";
import styles from "./calls.module.css";
import { ExportCalls } from "./export-calls.tsx";
import type { FilterProps } from "./filters.ts";
import { holdSearch } from "./held-search.ts";
import { TimeRange } from "./time-range.tsx";

const TRAFFIC = [
  { traffic: "tools", label: "Tool calls", title: "Only tools/call" },
  {
    traffic: "all",
    label: "All traffic",
    title: "Also handshakes, listings, resources, prompts and notifications",
  },
] as const;

interface ToolbarProps extends FilterProps {
  facetsOpen: boolean;
  onToggleFacets: () => void;
}

export function Toolbar({ facetsOpen, onToggleFacets, ...props }: ToolbarProps): ReactNode {
  const { filters, change } = props;
  const exports = useHasRole("auditor");
  return (
    <div className={styles.toolbar}>
      <button
        type="button"
        className={`control ${styles.facetToggle}`}
        aria-expanded={facetsOpen}
        onClick={onToggleFacets}
      >
        <Icon name="filter" /> Filters
      </button>
      <SearchBox {...props} />
      <fieldset aria-label="Traffic" className={styles.segments}>
        {TRAFFIC.map(({ traffic, label, title }) => (
          <button
            key={traffic}
            type="button"
            title={title}
            aria-pressed={filters.traffic === traffic && filters.method.length === 0}
            onClick={() => change({ traffic, method: null })}
          >
            {label}
          </button>
        ))}
      </fieldset>
      <TimeRange {...props} />
      {exports && <ExportCalls filters={filters} />}
    </div>
  );
}

function SearchBox({ filters, change }: FilterProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const byValue = useHasRole("auditor");
  const [draft, setDraft] = useState(filters.q);
  useEffect(() => setDraft(filters.q), [filters.q]);
  useKeys({ "/": () => input.current?.select() });

  function search(text: string): void {
    if (text !== filters.q) change({ q: null, held: text ? holdSearch(text) : null });
  }
  return (
    <search className={`control ${styles.search}`}>
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Search calls"
        placeholder={
          byValue ? "Search by name, id, or a masked value such as an e-mail address" : "Search by name or id"
        }
        autoComplete="off"
        spellCheck={false}
        value={draft}
        onChange={({ target }) => {
          setDraft(target.value);
          if (!target.value) search("");
        }}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
          search(draft.trim());
          // Hands the keyboard back to j and k.
          event.currentTarget.blur();
        }}
      />
      <kbd>{draft.trim() === filters.q ? "/" : "Enter"}</kbd>
    </search>
  );
}
