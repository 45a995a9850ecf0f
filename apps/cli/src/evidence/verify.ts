import { LedgerFormatError, parseCheckpoint } from "@tooltrail/ledger";
import { BundleFault, type BundleVerdict, type ManifestShard, verifyBundle } from "@tooltrail/ledger/bundle";
import { readPublicKey } from "../audit/held.ts";
import { clearProgress, showProgress } from "../audit/progress.ts";
import type { VerifyOptions } from "../audit/verify.ts";
import { counted, number, printable } from "../audit/words.ts";
import { CommandError, EXIT } from "../exit.ts";
import { withBundle } from "./archive.ts";

const MAX_SHOWN_PROBLEMS = 10;

const listed = (heading: string, items: readonly string[]): string[] => [
  heading,
  ...items.map((item) => `  - ${item}`),
];

function describeShard({ shard, checkpoint, range }: ManifestShard): string {
  const { size, signedAtMs } = parseCheckpoint(checkpoint);
  const whole = range && range.end > range.start ? `positions ${range.start} to ${range.end - 1}, ` : "";
  return `Shard ${shard}: ${whole}against a checkpoint of ${counted(size, "record")} signed at ${new Date(signedAtMs).toISOString()}`;
}

function describe(verdict: BundleVerdict): string[] {
  const trusted = `Trusted key: ${verdict.key}`;
  if (!verdict.intact) {
    const more = verdict.problems.length - MAX_SHOWN_PROBLEMS;
    return [
      ...listed("NOT INTACT. Do not rely on this bundle.", verdict.problems.slice(0, MAX_SHOWN_PROBLEMS)),
      ...(more > 0 ? [`And ${number(more)} more, which --json lists.`] : []),
      trusted,
    ];
  }
  const { id, workspace, exportedAt, exportedBy, query, calls, records, shards } = verdict.manifest;
  const holds = calls === null ? "a whole range of the ledger" : `a selection of ${counted(calls, "call")}`;
  return [
    `Intact: ${holds}, with ${counted(records, "record")}.`,
    `Export ${id} of workspace ${workspace}, made at ${exportedAt} by ${exportedBy}`,
    `Query: ${Object.keys(query).length > 0 ? JSON.stringify(query) : "everything"}`,
    ...shards.map(describeShard),
    trusted,
    ...listed("This proves:", verdict.proves),
    ...listed("It does not prove:", verdict.doesNotProve),
  ];
}

export async function verifyBundleFile(path: string, options: VerifyOptions): Promise<void> {
  if (options.key === undefined)
    throw new CommandError(
      EXIT.wrongInput,
      "Give the public key as --key FILE. Get it from the collector's operator, by another route than the bundle.",
    );
  if (options.checkpoint)
    throw new CommandError(
      EXIT.wrongInput,
      "--checkpoint is for the stored trail. Leave it out for a bundle.",
    );
  const key = readPublicKey(options.key);
  const verdict = await withBundle(path, (source) => verifyBundle(source, key, showProgress))
    .catch((cause: unknown): BundleVerdict => {
      if (cause instanceof BundleFault) return { intact: false, key: key.text, problems: [cause.message] };
      if (!(cause instanceof LedgerFormatError)) throw cause;
      throw new CommandError(EXIT.wrongInput, `${path}: ${cause.message}`, { cause });
    })
    .finally(clearProgress);
  if (!verdict.intact) process.exitCode = EXIT.failed;
  console.log(options.json ? JSON.stringify(verdict) : describe(verdict).map(printable).join("\n"));
}
