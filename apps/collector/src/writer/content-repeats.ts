import { hash } from "node:crypto";
import type { Row } from "@tooltrail/record";
import { encodeContent } from "@tooltrail/record/rows";
import type { ShardStore } from "../store/shard.ts";

export const CONTENT_WINDOW_US = 7 * 24 * 3600 * 1e6;

/**
 * Finds the repeats among rows that carry no number, by their whole content. It asks the table and
 * keeps no state, so a restart changes nothing. Only rows that share a start and a span are hashed.
 */
export async function findContentRepeats(
  store: ShardStore,
  rows: readonly Row[],
  sealedAt: number,
): Promise<Row[]> {
  if (rows.length === 0) return [];
  const sealedSince = sealedAt - CONTENT_WINDOW_US;
  const storedMoments = await store.storedMoments(rows, sealedSince);
  const digests = new Map(
    sharingAMoment(rows, storedMoments).map((row) => [row, hash("sha256", encodeContent(row))]),
  );
  const seen = new Set(
    storedMoments.length > 0 && digests.size > 0
      ? await store.storedContents([...digests.keys()], [...digests.values()], sealedSince)
      : [],
  );

  const repeats: Row[] = [];
  for (const [row, digest] of digests) {
    if (seen.has(digest)) repeats.push(row);
    else seen.add(digest);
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
