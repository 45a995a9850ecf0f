import { createInterface } from "node:readline/promises";
import { text as readAll } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "@tooltrail/collector/config";
import type { Erasure, ErasurePreview, ErasureSubject } from "@tooltrail/record/api";
import { CommandError, EXIT } from "../exit.ts";
import { printWarning } from "../settings.ts";
import { type AuditApi, connect } from "./client.ts";
import { counted, printable } from "./words.ts";

const POLL_MS = 1000;
const PATIENCE_MS = 10 * 60_000;
const MAX_SHOWN_GROUPS = 20;

export interface EraseOptions {
  user?: string;
  value?: string;
  consent?: string;
  withdraw?: string;
  list?: boolean;
  reference?: string;
  preview?: boolean;
  yes?: boolean;
  json: boolean;
}

const list = async (api: AuditApi): Promise<Erasure[]> =>
  (await api<{ erasures: Erasure[] }>("GET", "erasures")).erasures;

function describePreview({
  records,
  held,
  citedPolicies,
  firstAt,
  lastAt,
  groups,
  unsearchedMaskKeyIds,
}: ErasurePreview): string {
  return [
    records === 0
      ? "There is nothing to erase."
      : `This erases ${counted(records, "record")}, from ${firstAt} to ${lastAt}:`,
    ...groups
      .slice(0, MAX_SHOWN_GROUPS)
      .map(
        ({ service, kind, records }) =>
          `  ${counted(records, `${kind} record`)} of ${printable(service) || "no service"}`,
      ),
    ...(groups.length > MAX_SHOWN_GROUPS ? ["  and more, which --preview --json lists"] : []),
    ...(held > 0 ? [`Kept under a legal hold: ${counted(held, "record")}.`] : []),
    ...(citedPolicies > 0
      ? [`Kept as the text of a policy that stored calls cite: ${counted(citedPolicies, "record")}.`]
      : []),
    ...(unsearchedMaskKeyIds.length > 0
      ? [
          `Values that were masked with other keys cannot be found: ${printable(unsearchedMaskKeyIds.join(", "))}.`,
        ]
      : []),
  ].join("\n");
}

function describeErasure({ id, state, records, requestedBy, requestedAt, reference }: Erasure): string {
  const what = counted(records, "record");
  const outcome = {
    awaiting_consent: `${what} await a second administrator, who runs: tooltrail erase --consent ${id}`,
    withdrawn: "withdrawn",
    erasing: `${what} ordered erased, but not all are gone yet. A new hold or the collector's log says why`,
    erased: `${what} erased from the disk`,
  }[state];
  return printable(
    `Erasure ${id}${reference ? ` (${reference})` : ""}, asked by ${requestedBy} at ${requestedAt}: ${outcome}`,
  );
}

async function confirm(question: string, { yes }: EraseOptions): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY)
    throw new CommandError(
      EXIT.wrongInput,
      "Nothing was erased. Add --yes, since there is no terminal to ask on.",
    );
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([
    terminal.question(`${question} It cannot be undone. Type yes: `).catch(() => ""),
    closed,
  ]);
  terminal.close();
  if (answer.trim().toLowerCase() !== "yes") throw new CommandError(EXIT.failed, "Nothing was erased.");
}

async function subjectOf({ user, value }: EraseOptions): Promise<ErasureSubject> {
  const given = user ?? value;
  const text = (given === "-" ? await readAll(process.stdin) : given)?.trim();
  if (!text || /[\r\n]/.test(text))
    throw new CommandError(
      EXIT.wrongInput,
      "Say whose records to erase: give one --user ID or one --value TEXT.",
    );
  return { kind: user === undefined ? "value" : "user", text };
}

async function request(
  api: AuditApi,
  subject: ErasureSubject,
  options: EraseOptions,
): Promise<Erasure | undefined> {
  const preview = await api<ErasurePreview>("POST", "erasure-previews", subject);
  const endsHere = options.preview || preview.records === 0;
  if (!options.json) console.log(describePreview(preview));
  else if (endsHere) console.log(JSON.stringify(preview));
  else if (!options.yes) console.error(describePreview(preview));
  if (endsHere) {
    if (!options.preview && preview.held > 0) process.exitCode = EXIT.failed;
    return undefined;
  }
  await confirm("Erase them?", options);
  return api("POST", "erasures", { subject, previewId: preview.previewId, reference: options.reference });
}

async function consent(api: AuditApi, id: string, options: EraseOptions): Promise<Erasure> {
  const asked = (await list(api)).find((each) => each.id === id);
  if (asked?.state === "awaiting_consent")
    await confirm(
      `Erase the ${counted(asked.records, "record")} that ${printable(asked.requestedBy)} chose?`,
      options,
    );
  return api("POST", `erasures/${encodeURIComponent(id)}/consent`);
}

export async function erase({ values, warnings }: Config, options: EraseOptions): Promise<void> {
  warnings.forEach(printWarning);
  const subject = options.list || options.consent || options.withdraw ? undefined : await subjectOf(options);
  const api = await connect(values);
  let erasure: Erasure | undefined;
  if (subject) erasure = await request(api, subject, options);
  else if (options.consent) erasure = await consent(api, options.consent.trim(), options);
  else if (options.withdraw)
    erasure = await api("DELETE", `erasures/${encodeURIComponent(options.withdraw.trim())}`);
  else {
    const erasures = await list(api);
    console.log(
      options.json
        ? JSON.stringify({ erasures })
        : erasures.map(describeErasure).join("\n") || "There has been no erasure.",
    );
  }
  if (!erasure) return;

  const { id } = erasure;
  for (
    const deadline = performance.now() + PATIENCE_MS;
    erasure.state === "erasing" && performance.now() < deadline;
  ) {
    await sleep(POLL_MS);
    erasure = (await list(api)).find((each) => each.id === id) ?? erasure;
  }
  if (erasure.state === "erasing") process.exitCode = EXIT.failed;
  console.log(options.json ? JSON.stringify(erasure) : describeErasure(erasure));
}
