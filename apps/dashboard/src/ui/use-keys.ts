import { useEffect, useEffectEvent } from "react";

/** Single-key shortcuts for the page, by `KeyboardEvent.key`. They rest while the user types. */
export function useKeys(actions: Record<string, () => void>): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    if (
      event.target instanceof Element &&
      event.target.matches("input:not([type=checkbox]), select, dialog, dialog *")
    )
      return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
