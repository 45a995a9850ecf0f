import { createMasker, type Masker, MaskingConfigError } from "@tooltrail/masking";
import { workspaceOfIngestKey } from "@tooltrail/record";
import type { FastifyInstance } from "fastify";
import { type Logger, pino } from "pino";
import { Access } from "./access/access.ts";
import { createApi } from "./api/index.ts";
import type { Trail } from "./api/trail-routes.ts";
import { createIngest } from "./ingest/index.ts";
import type { CollectorOptions } from "./options.ts";
import { createApp } from "./server/app.ts";
import { serveDashboard } from "./server/dashboard.ts";
import { listen } from "./server/listen.ts";
import { StartupError } from "./startup-error.ts";
import { openDataFolder } from "./store/data-folder.ts";
import { ShardStore } from "./store/shard.ts";
import { Appender } from "./writer/appender.ts";
import { WriteQueue } from "./writer/write-queue.ts";

export interface Collector {
  url: string;
  /** Signs a browser in for as long as this process runs. */
  signInUrl: string;
  /** Finishes the requests under way, then releases the port and the data folder. */
  close(): Promise<void>;
}

const MIN_TOKEN_CHARS = 16;
const DRAIN_TIMEOUT_MS = 3000;

export async function start(options: CollectorOptions): Promise<Collector> {
  const { dataDir, port, host = "127.0.0.1", dashboardDir, demo = false } = options;
  const { workspace, masker, ...secrets } = checkSecrets(options);
  const logger = createLogger(options.logLevel ?? "info");

  const engine = await openDataFolder(dataDir);
  const closers = [() => engine.close()];
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= closers.reduceRight((earlier, next) => earlier.finally(next), Promise.resolve());
    return closing;
  };

  try {
    const appender = await Appender.open(new ShardStore(engine, 0));
    const sink = new WriteQueue(appender, logger);
    const access = new Access({ dataDir, ...secrets, logger });
    const grant = { workspace, keyId: access.ingestKeyId, masker };
    const ingest = createIngest({
      authenticate: (key) => (access.isIngestKey(key) ? grant : undefined),
      sink,
      logger,
    });
    const trail: Trail = {
      masker,
      scope: ({ heads, at } = { heads: [appender.head], at: Date.now() * 1000 }) => ({
        engine,
        workspace,
        heads,
        at,
      }),
    };

    const app = createApp(host, logger);
    closers.push(
      () => sink.close(),
      () => ingest.close(),
      () => drain(app),
    );
    app.register(ingest.routes);
    app.register(createApi(access, trail, { workspace, demo }));
    if (dashboardDir !== undefined) app.register(serveDashboard(dashboardDir));
    const url = await listen(app, host, port);
    return { url, signInUrl: `${url}/#code=${access.signInCode}`, close };
  } catch (error) {
    await close();
    throw error;
  }
}

function checkSecrets(options: CollectorOptions): {
  adminToken: string;
  ingestKey: string;
  workspace: string;
  masker: Masker;
} {
  const adminToken = (options.adminToken ?? "").trim();
  const ingestKey = (options.ingestKey ?? "").trim();
  const workspace = workspaceOfIngestKey(ingestKey);
  if (workspace === undefined)
    throw new StartupError("The ingest key is malformed. Give one of the form tti_WORKSPACE_SECRET.");
  if (adminToken.length < MIN_TOKEN_CHARS || adminToken === ingestKey) {
    throw new StartupError(
      `The admin token is not safe. Give one of ${MIN_TOKEN_CHARS} characters or more that is not the ingest key.`,
    );
  }
  try {
    return { adminToken, ingestKey, workspace, masker: createMasker({ key: options.maskKey ?? "" }) };
  } catch (cause) {
    throw cause instanceof MaskingConfigError ? new StartupError(cause.message, { cause }) : cause;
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
