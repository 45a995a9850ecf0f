import type { FastifyInstance } from "fastify";
import { type Logger, pino } from "pino";
import { createMetrics } from "./metrics/index.ts";
import type { CollectorOptions } from "./options.ts";
import { openAccess } from "./roles/access.ts";
import { serveApi } from "./roles/api.ts";
import { serveIngest } from "./roles/ingest.ts";
import { openPipeline } from "./roles/pipeline.ts";
import { planRoles } from "./roles/plan.ts";
import type { Runtime } from "./roles/runtime.ts";
import { createApp } from "./server/app.ts";
import { listen } from "./server/listen.ts";
import { StartupError } from "./startup-error.ts";
import { EngineError } from "./store/engine.ts";

export interface Collector {
  url: string;
  /** Where it takes OTLP over gRPC, if it does. */
  grpcPort: number | undefined;
  /** Signs a browser in for as long as this process runs. Only the `api` role has one. */
  signInUrl: string | undefined;
  /** Stops being ready, finishes what it accepted, leaves its Kafka group, and releases port and database. */
  close(): Promise<void>;
}

const DRAIN_TIMEOUT_MS = 3000;

export async function start(options: CollectorOptions): Promise<Collector> {
  const { port, host = "127.0.0.1", publicUrl, tls } = options;
  const plan = planRoles(options);
  const logger = createLogger(options.logLevel ?? "info");
  const metrics = createMetrics();

  const closers: (() => Promise<void>)[] = [];
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= closers.reduceRight((earlier, next) => earlier.finally(next), Promise.resolve());
    return closing;
  };
  const checks: (() => Promise<string | undefined>)[] = [];
  const ready = async (): Promise<string | undefined> =>
    closing
      ? "The collector is shutting down."
      : (await Promise.all(checks.map((check) => check()))).find(Boolean);
  const runtime: Runtime = {
    options,
    logger,
    metrics,
    onClose: (closer) => closers.push(closer),
    addCheck: (check) => checks.push(check),
  };

  try {
    const pipeline = await openPipeline(runtime, plan);
    const { sink, store, audit } = pipeline;
    const access = await openAccess(runtime, plan, pipeline);
    const app = createApp(host, logger, { ready, publicUrl, tls });
    app.register(metrics.routes((authorization, address) => access.refuseScraper(authorization, address)));
    const ingest = plan.ingest && sink ? serveIngest(runtime, app, access, sink) : undefined;
    if (store && sink && audit) serveApi(runtime, app, access, store, sink, audit);
    runtime.onClose(() => drain(app));
    // Before the connections close, so that what was accepted is answered however long it takes.
    if (ingest) runtime.onClose(() => ingest.close());

    const url = await listen(app, host, port, tls ? "https" : "http");
    const grpc =
      options.grpcPort === undefined ? undefined : await ingest?.listenGrpc(host, options.grpcPort);
    const signInUrl = plan.api
      ? `${publicUrl?.replace(/\/$/, "") ?? url}/#code=${access.signInCode}`
      : undefined;
    return { url, grpcPort: grpc?.port, signInUrl, close };
  } catch (error) {
    await close();
    if (!(error instanceof EngineError)) throw error;
    throw new StartupError(`The database cannot be used (${error.message}).`, { cause: error });
  }
}

function createLogger(level: string): Logger {
  const levels = [...Object.keys(pino.levels.values), "silent"];
  if (!levels.includes(level))
    throw new StartupError(
      `The log level ${JSON.stringify(level)} is unknown. Use one of ${levels.join(", ")}.`,
    );
  return pino(
    { level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (name) => ({ level: name }) } },
    process.stderr,
  );
}

/** A sender that is cut off has had no acknowledgement, so it sends again. */
async function drain(app: FastifyInstance): Promise<void> {
  const idle = setInterval(() => app.server.closeIdleConnections(), 50);
  const deadline = setTimeout(() => app.server.closeAllConnections(), DRAIN_TIMEOUT_MS);
  try {
    await app.close();
  } finally {
    clearInterval(idle);
    clearTimeout(deadline);
  }
}
