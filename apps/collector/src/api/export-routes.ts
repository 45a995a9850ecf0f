import { once } from "node:events";
import { addAbortSignal, Readable } from "node:stream";
import { ledgerNameOf } from "@tooltrail/ledger";
import { timeFormatter } from "@tooltrail/ledger/bundle";
import { EXPORT_CURSOR_HEADER, EXPORT_FILES, EXPORT_PATH, type ExportFormat } from "@tooltrail/record/api";
import type { FastifyReply } from "fastify";
import type { BaseLogger } from "pino";
import { writeBundle } from "../evidence/bundle.ts";
import { resumeFrom } from "../evidence/cursor.ts";
import { writeLines } from "../evidence/lines.ts";
import { planRange, planSelection } from "../evidence/plan.ts";
import { selectCalls } from "../evidence/selection.ts";
import type { RowSink } from "../ingest/contract.ts";
import { newActId } from "../ledger/acts.ts";
import { reportCompleteness } from "../ledger/completeness.ts";
import { LedgerError, type Proofs } from "../ledger/proofs.ts";
import { findStartedIn } from "../store/evidence/rows.ts";
import { filterOf, recordedFilter } from "./call-filter.ts";
import { type CallFilterParameters, exportQuery, formatCursor } from "./parameters.ts";
import { Problem } from "./problem.ts";
import { type Caller, type Route, route } from "./route.ts";

const MAX_RUNNING = 4;
/** A download that nobody reads gives up its turn. */
const STALLED_AFTER_MS = 5 * 60_000;

interface ExportContext {
  proofs: Proofs;
  sink: RowSink;
  logger: Pick<BaseLogger, "error">;
}

interface ExportRequest {
  format: ExportFormat;
  after: string | undefined;
  given: CallFilterParameters;
  signal: AbortSignal;
}

export function exportRoutes(context: ExportContext): Route[] {
  let running = 0;

  function takeTurn(reply: FastifyReply): AbortSignal {
    if (running >= MAX_RUNNING) {
      reply.header("retry-after", 10);
      throw new Problem(429, `${MAX_RUNNING} exports are running. Try again when one has ended.`);
    }
    const ended = new AbortController();
    running++;
    ended.signal.addEventListener("abort", () => running--);
    if (reply.raw.destroyed) ended.abort();
    reply.raw.once("close", () => ended.abort());
    return ended.signal;
  }

  return [
    route(
      {
        method: "GET",
        path: EXPORT_PATH,
        role: "auditor",
        summary: "Records as an evidence bundle, CSV, JSON Lines or OCSF",
        query: exportQuery,
        streams: [...new Set(Object.values(EXPORT_FILES).map(({ mediaType }) => mediaType))],
      },
      async ({ reply, query: { format, after, ...given }, ...caller }) => {
        const signal = takeTurn(reply);
        const cancelled = (error: unknown): never => {
          throw signal.aborted ? new Problem(400, "The export was cancelled.") : error;
        };
        const { body, cursor } = await startExport(context, caller, { format, after, given, signal }).catch(
          cancelled,
        );
        // Until the first bytes a failure is an answer. After them it cuts the connection, which is no end.
        addAbortSignal(signal, body).on("error", (error) => {
          if (!signal.aborted) context.logger.error({ cause: String(error) }, "An export failed.");
        });
        await once(body, "readable").catch(cancelled);
        const { mediaType, extension } = EXPORT_FILES[format];
        const stamp = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
        reply.raw.setTimeout(STALLED_AFTER_MS, () => reply.raw.destroy());
        reply.headers({
          "content-type": mediaType,
          "content-disposition": `attachment; filename="tooltrail-${stamp}.${extension}"`,
          [EXPORT_CURSOR_HEADER]: cursor,
        });
        return body;
      },
    ),
  ];
}

async function startExport(
  { proofs, sink }: ExportContext,
  { trail, principal, audit }: Caller,
  { format, after, given, signal }: ExportRequest,
): Promise<{ body: Readable; cursor: string }> {
  const scope = trail.scope();
  const { engine, workspace, heads, at } = scope;
  const keyring = await proofs.keyring();
  if (!keyring) throw new LedgerError("Nothing has been signed yet. Start a writer first.");
  const now = { ledger: ledgerNameOf(keyring.first), workspace, heads, at };
  const cursor = formatCursor(now);
  const earlier = after === undefined ? undefined : resumeFrom(after, now);
  const since = earlier?.heads ?? [];

  const { from, to, ...others } = given;
  const [period, timeOf, id] = [{ from, to }, timeFormatter(), newActId()];
  const query = {
    ...recordedFilter(trail, given),
    ...(from !== undefined && { from: timeOf(from) }),
    ...(to !== undefined && { to: timeOf(to) }),
    ...(earlier && { after: since }),
  };
  await audit("export", { id, format, query });

  const selected =
    Object.values(others).some(Boolean) &&
    (await selectCalls(scope, await filterOf(trail, scope, given), earlier, signal));
  const rows = selected ? selected.rows : await findStartedIn(scope, period, since);
  if (format !== "bundle")
    return { cursor, body: Readable.from(writeLines(proofs, rows, format), { objectMode: false }) };

  const body = await writeBundle(
    { engine, proofs, sink, signal, user: principal.id },
    {
      about: { id, workspace, exportedBy: principal.name, exportedAt: timeOf(at), query },
      plan: await (selected ? planSelection(scope, selected) : planRange(scope, period, rows, since)),
      completeness: await reportCompleteness(scope, period),
    },
  );
  return { cursor, body };
}
