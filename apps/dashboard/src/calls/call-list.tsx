import { useVirtualizer } from "@tanstack/react-virtual";
import type { Call } from "@tooltrail/record/api";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { StatusBar } from "../ui/status-bar.tsx";
import { useZone } from "../ui/time.tsx";
import { useKeys } from "../ui/use-keys.ts";
import { rangeWith } from "../ui/virtual.ts";
import styles from "./call-list.module.css";
import { CallHeadings, CallRow } from "./call-row.tsx";

const ROW_PX = 34;
const LOAD_AHEAD_ROWS = 20;

/** Where the list was when a row was opened, to come back to. */
let left: { listKey: string; offsetPx: number; callId: string } | undefined;

export function leftAtTop(listKey: string): boolean {
  return left?.listKey !== listKey || left.offsetPx === 0;
}

interface CallListProps {
  listKey: string;
  calls: Call[];
  live: boolean;
  summary: string;
  onAtTop: (atTop: boolean) => void;
  onNearEnd: () => void;
}

export function CallList({ listKey, calls, live, summary, onAtTop, onNearEnd }: CallListProps): ReactNode {
  const zone = useZone();
  const scroller = useRef<HTMLDivElement>(null);
  const [restored] = useState(left?.listKey === listKey ? left : undefined);
  const [cursorId, setCursorId] = useState(restored?.callId);
  const cursor = calls.findIndex((call) => call.id === cursorId);
  const virtualizer = useVirtualizer({
    count: calls.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    initialOffset: restored?.offsetPx ?? 0,
    overscan: 12,
    rangeExtractor: rangeWith(cursor),
  });

  const reportPosition = useEffectEvent(() => onAtTop(!scroller.current?.scrollTop));
  useEffect(() => {
    left = undefined;
    reportPosition();
  }, []);

  const lastInSight = virtualizer.range?.endIndex ?? 0;
  const loadMore = useEffectEvent(onNearEnd);
  useEffect(() => {
    if (lastInSight >= calls.length - LOAD_AHEAD_ROWS) loadMore();
  }, [lastInSight, calls.length]);

  function step(by: number): void {
    const firstInSight = virtualizer.range?.startIndex ?? 0;
    const next = cursor < 0 ? firstInSight : Math.max(0, Math.min(calls.length - 1, cursor + by));
    setCursorId(calls[next]?.id);
    virtualizer.scrollToIndex(next);
  }
  useKeys({ j: () => step(1), k: () => step(-1) });

  return (
    <div className={styles.table}>
      <CallHeadings zone={zone} />
      <div
        ref={scroller}
        className={styles.scroller}
        onScroll={(event) => onAtTop(event.currentTarget.scrollTop < 1)}
      >
        <ul aria-label="Calls" style={{ height: virtualizer.getTotalSize() }}>
          {virtualizer.getVirtualItems().map(({ index, start }) => {
            const call = calls[index];
            return (
              call && (
                <li
                  key={call.id}
                  aria-posinset={index + 1}
                  aria-setsize={calls.length}
                  style={{ height: ROW_PX, transform: `translateY(${start}px)` }}
                  onFocus={() => setCursorId(call.id)}
                  onClickCapture={() => {
                    left = { listKey, offsetPx: scroller.current?.scrollTop ?? 0, callId: call.id };
                  }}
                >
                  <CallRow call={call} zone={zone} current={index === cursor} />
                </li>
              )
            );
          })}
        </ul>
      </div>
      <StatusBar keys={{ move: ["j", "k"], open: ["Enter"], search: ["/"] }}>
        {live ? (
          <span className={styles.live}>Live</span>
        ) : (
          <button type="button" onClick={() => virtualizer.scrollToOffset(0)}>
            Paused. Back to the newest
          </button>
        )}
        <span>{summary}</span>
      </StatusBar>
    </div>
  );
}
