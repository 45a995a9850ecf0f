/**
 * `GET /api/v1/export?format=…` streams one file as an attachment, so a plain link downloads it. It
 * needs the role `auditor`, and takes the filters of the calls route, without `limit` and `cursor`.
 * With no filter but `from` and `to` it holds every record stored in that time; with any other, the
 * matching calls.
 */
export const EXPORT_PATH = "/api/v1/export";

/** `bundle` is the default, and the only one that verifies offline. */
export const EXPORT_FORMATS = ["bundle", "csv", "jsonl", "ocsf"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export const EXPORT_FILES: Record<ExportFormat, { label: string; mediaType: string; extension: string }> = {
  bundle: { label: "Evidence bundle", mediaType: "application/zip", extension: "zip" },
  csv: { label: "CSV", mediaType: "text/csv", extension: "csv" },
  jsonl: { label: "JSON Lines", mediaType: "application/x-ndjson", extension: "jsonl" },
  ocsf: { label: "OCSF", mediaType: "application/x-ndjson", extension: "ocsf.jsonl" },
};

/** In every answer. Sent back as `after`, it gives exactly the records that were stored since. */
export const EXPORT_CURSOR_HEADER = "tooltrail-cursor";
