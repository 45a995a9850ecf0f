import { hash } from "node:crypto";
import type { Row } from "@tooltrail/record";
import { encodeContent } from "../store/row-binary.ts";
import type { ShardStore } from "../store/shard.ts";

export const CONTENT_WINDOW_US = 7 * 24 * 3600 * 1e6;

/**
 * Finds the repeats among rows that carry no number, by their whole content. It asks the table and
 * keeps no state, so a restart changes nothing. Only rows that share a start and a span are hashed.
 */
export async function findContentRepeats(
  store: ShardStore,
  deliveries: readonly (readonly Row[])[],
  sealedAt: number,
): Promise<Row[]> {
  const rows = deliveries.flat();
  if (rows.length === 0) return [];
  const sealedSince = sealedAt - CONTENT_WINDOW_US;
  const storedMoments = await store.storedMoments(rows, sealedSince);
  const digests = new Map(
    sharingAMoment(rows, storedMoments).map((row) => [row, hash("sha256", encodeContent(row))]),
  );
  const copies =
    storedMoments.length > 0 && digests.size > 0
      ? await store.countContents([...digests.keys()], [...digests.values()], sealedSince)
      : new Map<string, number>();

  const repeats: Row[] = [];
  for (const delivery of deliveries) {
    const seenHere = new Map<string, number>();
    for (const row of delivery) {
      const digest = digests.get(row);
      if (digest === undefined) continue;
      // A program can log one line twice within a tick of its clock, but no span happens twice.
      const nth = row.kind === "log" ? (seenHere.get(digest) ?? 0) + 1 : 1;
      seenHere.set(digest, nth);
      if (nth <= (copies.get(digest) ?? 0)) repeats.push(row);
      else copies.set(digest, nth);
    }
  }
  return repeats;
}

function sharingAMoment(rows: readonly Row[], stored: readonly [number, string][]): Row[] {
  const seen = new Set(stored.map(([startedAt, spanId]) => spanId + startedAt));
  const shared = new Set<string>();
  for (const { startedAt, spanId } of rows) {
    const moment = spanId + startedAt;
    (seen.has(moment) ? shared : seen).add(moment);
  }
  return shared.size === 0 ? [] : rows.filter(({ startedAt, spanId }) => shared.has(spanId + startedAt));
}
