import type { DiskUse } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { useAnswer } from "../api/use-answer.ts";
import { formatBytes, formatCount, formatDay } from "../text/format.ts";
import { Figures, Panel } from "../ui/sections.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import styles from "./audit.module.css";
import { recentDays } from "./days.ts";

const CHART_DAYS = 30;
const WARN_DAYS = 30;
const FAR_OFF_DAYS = 3650;

function timeLeft(days: number | null): string {
  if (days === null) return "Not growing";
  if (days > FAR_OFF_DAYS) return "Over 10 years";
  return days === 0 ? "Under a day" : formatCount(days, "day");
}

export function DiskPanel(): ReactNode {
  const query = useAnswer<DiskUse>("audit/disk");
  return (
    <Panel
      title="Disk use"
      about="For the whole database, with all workspaces. Growth is the mean of the last seven days, and the forecast assumes that nothing is removed."
    >
      <Loaded query={query} what="the disk use">
        {({ usedBytes, freeBytes, bytesPerDay, daysUntilFull, days }) => (
          <>
            {daysUntilFull !== null && daysUntilFull <= WARN_DAYS && (
              <Notice tone="warn">
                At this rate the disk fills within {WARN_DAYS} days. Add space, or shorten the retention
                period.
              </Notice>
            )}
            <Figures
              figures={{
                Used: formatBytes(usedBytes),
                Free: formatBytes(freeBytes),
                "Growth a day": formatBytes(bytesPerDay),
                "Until full": timeLeft(daysUntilFull),
              }}
            />
            <Trend days={recentDays(days, CHART_DAYS, Date.now())} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function Trend({ days }: { days: DiskUse["days"] }): ReactNode {
  const mostBytes = Math.max(...days.map(({ bytes }) => bytes));
  return (
    <figure className={styles.trend}>
      <figcaption>
        <b>Space taken by each UTC day</b> <span>Largest: {formatBytes(mostBytes)}</span>
      </figcaption>
      <ol>
        {days.map(({ day, bytes, records }, index) => {
          const text = `${formatDay(day)}: ${formatBytes(bytes)}, ${formatCount(records, "record")}`;
          return (
            <li key={day} title={text}>
              <span className="visually-hidden">{text}</span>
              {bytes > 0 && <div style={{ height: `${(100 * bytes) / mostBytes}%` }} />}
              {(days.length - 1 - index) % 7 === 0 && <small aria-hidden="true">{formatDay(day)}</small>}
            </li>
          );
        })}
      </ol>
    </figure>
  );
}
