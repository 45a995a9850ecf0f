import { type ReactNode, useState } from "react";
import { formatCount } from "../text/format.ts";
import styles from "./table.module.css";
import { useZone } from "./time.tsx";

const PAGE_ROWS = 50;

export interface Column<Row> {
  heading: string;
  cell: (row: Row) => ReactNode;
  /** Columns without one share what is left. */
  widthPx?: number;
  /** A `time` names its zone in the heading; the heading of `actions` is for screen readers only. */
  kind?: "number" | "time" | "actions";
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  keyOf: (row: Row) => string | number;
  /** Said in place of a table without rows. */
  empty?: string;
}

export function Table<Row>({ label, columns, rows, keyOf, empty }: TableProps<Row>): ReactNode {
  const zone = useZone();
  const [limit, setLimit] = useState(PAGE_ROWS);
  if (rows.length === 0) return empty && <p className={styles.empty}>{empty}</p>;
  return (
    <div className={styles.frame}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ heading, kind, widthPx }) => (
              <th key={heading} scope="col" data-kind={kind} style={{ width: widthPx }}>
                <span className={kind === "actions" ? "visually-hidden" : undefined}>
                  {heading}
                  {kind === "time" && ` (${zone === "utc" ? "UTC" : "local"})`}
                </span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, limit).map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ heading, kind, cell }) => (
                <td key={heading} data-kind={kind}>
                  <div className={styles.cell}>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <button type="button" className={styles.more} onClick={() => setLimit(limit * 4)}>
          Show more of {formatCount(rows.length)}
        </button>
      )}
    </div>
  );
}
