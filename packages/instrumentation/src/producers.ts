import { hostname } from "node:os";
import { basename } from "node:path";
import type { Masker } from "@tooltrail/masking";
import { EVENT, FIELDS } from "@tooltrail/record";
import { destinationOf } from "./journal/destination.ts";
import { Journal } from "./journal/journal.ts";
import { describeProgram, packageOf } from "./program.ts";
import { inFlight } from "./protocol/in-flight.ts";
import { settleFinishedTasks } from "./protocol/tasks.ts";
import { SEVERITY } from "./records.ts";
import { environmentSetting } from "./state-folder.ts";
import type { TrailOptions } from "./types.ts";
import { safely } from "./warn.ts";

const DEFAULT_JOURNAL_BYTES = 1024 ** 3;
const EXIT_TIMEOUT_MS = 1_000;

/** Trails with the same settings share one, so that making a trail for each request leaks nothing. */
const journals = new Map<string, Journal>();

function endRecording(exitCode: unknown): void {
  safely(settleFinishedTasks);
  safely(() => inFlight.interruptAll());
  for (const journal of journals.values())
    safely(() => journal.signOff({ "process.exit.code": Number(exitCode) || 0 }));
}

// No signal is handled, since that would change how the host dies. The journal covers such deaths.
function watchForExit(): void {
  process.on("beforeExit", (exitCode) => {
    // Shipping wakes the event loop, so this runs again afterwards and must then find nothing to do.
    const unfinished = [...journals.values()].filter((journal) => !journal.hasSignedOff);
    endRecording(exitCode);
    for (const journal of unfinished) void journal.shutdown(EXIT_TIMEOUT_MS);
  });
  process.on("exit", endRecording);
}

export function openJournal(stateFolder: string, masker: Masker, options: TrailOptions): Journal {
  const url = options.url?.trim() || environmentSetting("TOOLTRAIL_URL");
  const ingestKey = options.ingestKey?.trim() ?? environmentSetting("TOOLTRAIL_INGEST_KEY") ?? "";
  const maxBytes = options.journal?.maxBytes ?? DEFAULT_JOURNAL_BYTES;
  const service = options.service ?? environmentSetting("OTEL_SERVICE_NAME");
  const environment = options.environment ?? environmentSetting("TOOLTRAIL_ENVIRONMENT") ?? "";
  const key = JSON.stringify([
    stateFolder,
    url,
    ingestKey,
    maxBytes,
    service,
    options.version,
    environment,
    masker.keyId,
  ]);
  const known = journals.get(key);
  if (known) return known;

  const script = process.argv[1];
  const owner = safely(() => packageOf(script));
  const journal = new Journal({
    destination: destinationOf(stateFolder, url, ingestKey),
    maxBytes,
    resource: {
      [FIELDS.service.resourceAttribute]: service ?? owner?.name ?? basename(script ?? process.title),
      [FIELDS.serviceVersion.resourceAttribute]: options.version ?? owner?.version ?? "",
      [FIELDS.environment.resourceAttribute]: environment,
      [FIELDS.host.resourceAttribute]: hostname(),
      [FIELDS.maskKeyId.resourceAttribute]: masker.keyId,
    },
  });
  if (journals.size === 0) watchForExit();
  journals.set(key, journal);

  const launch = { command: process.execPath, args: process.argv.slice(1), searchPath: "" };
  journal.note({
    name: EVENT.processStart,
    severity: SEVERITY.info,
    message: "Recording began.",
    details: {
      "process.pid": process.pid,
      "process.parent_pid": process.ppid,
      "process.runtime.version": process.versions.node,
      ...safely(() => describeProgram(masker, { ...launch, cwd: process.cwd() })),
    },
  });
  return journal;
}
