import type { RowSet } from "@tooltrail/ledger";
import { CSV_HEADER, csvLines, timeFormatter } from "@tooltrail/ledger/bundle";
import { formatCallId, type Row } from "@tooltrail/record";
import type { ExportFormat } from "@tooltrail/record/api";
import type { Proofs } from "../ledger/proofs.ts";
import { callKeyOf } from "../store/call-key.ts";
import { toOcsf } from "./ocsf.ts";
import { readingAhead, slicesOf } from "./pages.ts";

type LineFormat = Exclude<ExportFormat, "bundle">;

const linesOf = (values: readonly object[]): string =>
  values.map((each) => `${JSON.stringify(each)}\n`).join("");

function jsonLines(rows: readonly Row[]): string {
  const [started, received, sealed] = [timeFormatter(), timeFormatter(), timeFormatter()];
  return linesOf(
    rows.map((row) => {
      const record: Record<string, unknown> = { ...row };
      record.startedAt = started(row.startedAt);
      record.receivedAt = received(row.receivedAt);
      record.sealedAt = sealed(row.sealedAt);
      if (row.kind === "call") record.callId = formatCallId(callKeyOf(row));
      return record;
    }),
  );
}

const WRITERS: Record<LineFormat, (rows: readonly Row[]) => string> = {
  csv: csvLines,
  jsonl: jsonLines,
  ocsf: (rows) => linesOf(rows.flatMap(toOcsf)),
};

/** The records in the ledger's order, without proofs. */
export async function* writeLines(proofs: Proofs, rows: RowSet, format: LineFormat): AsyncGenerator<Buffer> {
  if (format === "csv") yield Buffer.from(CSV_HEADER);
  for (const [shard, ranges] of [...rows].sort(([a], [b]) => a - b)) {
    for await (const entries of readingAhead(proofs.entries(shard, ranges))) {
      for await (const slice of slicesOf(entries)) yield Buffer.from(WRITERS[format](slice.rows));
    }
  }
}
