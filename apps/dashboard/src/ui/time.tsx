import { type ReactNode, useSyncExternalStore } from "react";
import { wallClock, type Zone, zoneLabel } from "../text/format.ts";

const STORAGE_KEY = "tooltrail.zone";

function subscribe(onChange: () => void): () => void {
  addEventListener("storage", onChange);
  return () => removeEventListener("storage", onChange);
}

export function useZone(): Zone {
  return useSyncExternalStore(subscribe, () =>
    localStorage.getItem(STORAGE_KEY) === "utc" ? "utc" : "local",
  );
}

export function setZone(zone: Zone): void {
  localStorage.setItem(STORAGE_KEY, zone);
  // The browser tells only the other tabs.
  dispatchEvent(new Event("storage"));
}

const LENGTHS = { minute: 16, second: 19, millisecond: 23 };

interface TimestampProps {
  iso: string;
  to?: keyof typeof LENGTHS;
}

export function Timestamp({ iso, to = "millisecond" }: TimestampProps): ReactNode {
  const zone = useZone();
  const at = new Date(iso);
  return (
    <time dateTime={iso}>
      {wallClock(at, zone).slice(0, LENGTHS[to]).replace("T", " ")} {zoneLabel(at, zone)}
    </time>
  );
}

/** For a table's cell: the column's heading names the zone. */
export function CellTime({ iso }: { iso: string }): ReactNode {
  return (
    <time dateTime={iso} title={iso}>
      {wallClock(new Date(iso), useZone()).slice(0, LENGTHS.minute).replace("T", " ")}
    </time>
  );
}
