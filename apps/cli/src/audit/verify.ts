import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { FolderInUse, verify } from "@tooltrail/collector";
import { type Config, collectorOptions, type Values } from "@tooltrail/collector/config";
import { readConnection, stateFolder } from "@tooltrail/instrumentation/local";
import type { Finding, NewVerification, Verdict, Verification } from "@tooltrail/record/api";
import { CommandError, EXIT } from "../exit.ts";
import { printWarning } from "../settings.ts";
import { storeIn } from "../store.ts";
import { connect, remoteUrl } from "./client.ts";
import { readNotes, readPublicKey } from "./held.ts";
import { clearProgress, showProgress } from "./progress.ts";
import { counted, number, printable } from "./words.ts";

const POLL_MS = 100;
const MAX_SHOWN_FINDINGS = 10;

export interface VerifyOptions {
  key?: string;
  checkpoint?: string[];
  json: boolean;
}

async function askCollector(values: Values, request: NewVerification): Promise<Verdict> {
  const api = await connect(values);
  let run = await api<Verification>("POST", "verification", request);
  while (run.state === "running") {
    showProgress(run.checked, run.total);
    await sleep(POLL_MS);
    run = await api<Verification>("GET", `verification?id=${run.id}`);
  }
  if (!run.verdict)
    throw new CommandError(EXIT.wrongInput, `The verification could not finish. ${run.error}`);
  return run.verdict;
}

/** Reads the database itself where it can. A running collector keeps its embedded one to itself, and is asked. */
async function verdictOf(
  values: Values,
  options: VerifyOptions,
): Promise<Verdict & { by: "command" | "collector" }> {
  const key = options.key === undefined ? undefined : readPublicKey(options.key);
  const held = (options.checkpoint ?? []).flatMap(readNotes);
  const settings = collectorOptions(values);
  if (settings.clickhouse || !remoteUrl()) {
    const home = stateFolder();
    const onlyDemo = !settings.clickhouse && readConnection(home)?.demo && !existsSync(join(home, "ledger"));
    const store = storeIn(onlyDemo ? join(home, "demo") : home, settings);
    try {
      return { ...(await verify({ ...store, key, held, onProgress: showProgress })), by: "command" };
    } catch (error) {
      if (!(error instanceof FolderInUse)) throw error;
    }
  }
  const request = { key: key?.text ?? settings.ledger?.publicKey, notes: held };
  return { ...(await askCollector(values, request)), by: "collector" };
}

function describeFinding({ shard, first, last, message }: Finding): string {
  const range = first === last ? `record ${first}` : `records ${first} to ${last}`;
  return `shard ${shard}, ${range}: ${printable(message)}`;
}

function describe({ intact, key, findings, shards, by }: Awaited<ReturnType<typeof verdictOf>>): string[] {
  type Count = Exclude<keyof Verdict["shards"][number], "signedAt">;
  const total = (name: Count): number => shards.reduce((sum, shard) => sum + shard[name], 0);
  const note = (name: Count, label: string): string[] =>
    total(name) > 0 ? [`${label}: ${number(total(name))}`] : [];
  const [first, ...others] = findings.slice(0, MAX_SHOWN_FINDINGS).map(describeFinding);
  const more = findings.length - MAX_SHOWN_FINDINGS;
  const signedAt = shards.flatMap((shard) => shard.signedAt ?? []).sort()[0];
  return [
    intact
      ? `Intact: ${counted(total("records"), "record")} checked against ${counted(total("checkpoints"), "checkpoint")}.`
      : `NOT INTACT. The first bad range is ${first}`,
    ...others.map((line) => `Also ${line}`),
    ...(more > 0 ? [`And ${number(more)} more, which --json lists.`] : []),
    ...note("erased", "Erased"),
    ...note("expired", "Dropped by retention"),
    ...note("awaitingRemoval", "Still stored, although their removal is on record"),
    ...note("unsigned", "Not checked, because they are not signed yet"),
    ...note("readBack", "Signed as they were found stored, and not as they were written"),
    ...note("checkpointsExpired", "Checkpoints that end among dropped records, and were not compared"),
    ...(signedAt ? [`Signed up to: ${signedAt}`] : []),
    `Trusted key: ${key}`,
    ...(by === "collector" ? ["The running collector did the checking."] : []),
  ];
}

export async function verifyTrail({ values, warnings }: Config, options: VerifyOptions): Promise<void> {
  warnings.forEach(printWarning);
  const verdict = await verdictOf(values, options).finally(clearProgress);
  if (!verdict.intact) process.exitCode = EXIT.failed;
  console.log(options.json ? JSON.stringify(verdict) : describe(verdict).join("\n"));
}
