import { setImmediate as nextTurn } from "node:timers/promises";
import type { Row } from "@tooltrail/record";
import { decodeRows } from "@tooltrail/record/rows";
import type { Entry } from "../store/ledger/tree.ts";

const SLICE_ROWS = 256;

/** Asks for each page while the one before it is in use, so that the database works meanwhile. */
export async function* readingAhead<Page>(pages: AsyncIterator<Page>): AsyncGenerator<Page> {
  for (let next = await pages.next(); !next.done; ) {
    const following = pages.next();
    // A reader that stops here never awaits it.
    following.catch(() => {});
    yield next.value;
    next = await following;
  }
}

/** A few rows at a time, which keeps them young for the garbage collector and lets ingest have its turn. */
export async function* slicesOf(entries: readonly Entry[]): AsyncGenerator<{ bytes: Buffer; rows: Row[] }> {
  for (let first = 0; first < entries.length; first += SLICE_ROWS) {
    const bytes = Buffer.concat(entries.slice(first, first + SLICE_ROWS).map((entry) => entry.bytes));
    yield { bytes, rows: decodeRows(bytes) };
    await nextTurn();
  }
}
