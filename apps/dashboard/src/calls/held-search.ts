/**
 * A search may be the very value that masking keeps off the disk, and an address goes into the
 * browser's history. So typed text stays in memory under a handle, which the address carries instead.
 */
import type { Call } from "@tooltrail/record/api";

const held = new Map<string, string>();

export function holdSearch(text: string): string {
  const handle = Math.random().toString(36).slice(2, 10);
  held.set(handle, text);
  return handle;
}

/** Undefined after a reload, and in any other tab. */
export function heldSearch(handle: string): string | undefined {
  return held.get(handle);
}

/** Text that is part of a name in the record gives nothing away, so the address may carry it. */
export function isPublicSearch(text: string, matches: readonly Call[]): boolean {
  const wanted = text.toLowerCase();
  return matches.some((call) => {
    const names = [
      call.tool,
      call.method,
      call.service,
      call.server,
      call.client,
      call.prompt,
      call.skill,
      call.decision.rule,
    ];
    return (
      [call.id, call.traceId, call.chainId].includes(wanted) ||
      names.some((name) => name?.toLowerCase().includes(wanted))
    );
  });
}
