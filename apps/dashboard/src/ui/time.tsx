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

export function Timestamp({ iso }: { iso: string }): ReactNode {
  const zone = useZone();
  const at = new Date(iso);
  return (
    <time dateTime={iso}>
      {wallClock(at, zone).replace("T", " ")} {zoneLabel(at, zone)}
    </time>
  );
}
