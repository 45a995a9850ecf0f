import Fastify, {
  type FastifyBaseLogger,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
} from "fastify";
import { foreignRequestCheck } from "../access/origin.ts";
import { Pushback } from "../ingest/contract.ts";
import { EngineError } from "../store/engine.ts";
import { HEALTHY, LIVENESS, READINESS, readiness } from "./health.ts";

const DEFAULT_HEADERS = Object.entries({
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
});

const REQUEST_TIMEOUT_MS = 60_000;
const PROBE_PATHS = [LIVENESS.path, READINESS.path];

interface AppOptions {
  /**
   * Why this process cannot do its work now, or undefined if it can. `/readyz` asks, never twice at
   * once; a rejection, or two seconds without an answer, is a no. The reason is logged, not revealed.
   */
  ready?: (() => Promise<string | undefined>) | undefined;
  /** Where browsers reach the collector. Its host and origin are then accepted. */
  publicUrl?: string | undefined;
  /** As PEM. */
  tls?: { cert: string; key: string } | undefined;
}

/** What every role serves: `/healthz` and `/readyz`, and for all routes the origin check, headers and errors. */
export function createApp(
  listenHost: string,
  logger: FastifyBaseLogger,
  { ready = async () => undefined, publicUrl, tls }: AppOptions = {},
): FastifyInstance {
  const app = Fastify({
    // Fastify's own log lines quote URLs, and with them what people searched for.
    logger: false,
    https: tls ?? null,
    requestTimeout: REQUEST_TIMEOUT_MS,
    routerOptions: { maxParamLength: 16_384 },
    frameworkErrors: (_error, _request, reply: FastifyReply) => fail(reply, 400, "The URL is malformed."),
  });
  const refuseForeign = foreignRequestCheck(listenHost, publicUrl);

  app.addHook("onRequest", (request, reply, done) => {
    // On the raw response, which is where the static files replace two of them.
    for (const [name, value] of DEFAULT_HEADERS) reply.raw.setHeader(name, value);
    if (publicUrl?.startsWith("https:")) reply.raw.setHeader("strict-transport-security", "max-age=31536000");
    const refusal = refuseForeign(request.headers, PROBE_PATHS.includes(request.url));
    if (refusal) fail(reply, 403, refusal);
    else done();
  });
  if (logger.level === "debug" || logger.level === "trace") {
    app.addHook("onResponse", async (request, { statusCode, elapsedTime }) => {
      logger.debug({ ...routeOf(request), statusCode, elapsedMs: Math.round(elapsedTime) }, "Answered");
    });
  }

  const isReady = readiness(ready, logger);
  app.get(LIVENESS.path, async () => HEALTHY);
  app.get(READINESS.path, async (_request, reply) =>
    (await isReady()) ? HEALTHY : reply.code(503).send({ error: "Not ready. The log has the cause." }),
  );

  app.setNotFoundHandler((_request, reply) => fail(reply, 404, "No such page or route."));
  app.setErrorHandler((error: Error & { statusCode?: number }, request, reply) => {
    if (error instanceof Pushback) {
      const message = `${error.message} This request depends on that. Try again.`;
      return fail(reply.header("retry-after", error.retryAfterSeconds), 503, message);
    }
    if (error.statusCode && error.statusCode < 500) return fail(reply, error.statusCode, error.message);
    const fault = error instanceof EngineError && error.fault;
    if (fault === "busy")
      return fail(reply.header("retry-after", 1), 503, "Too many queries are waiting. Try again.");
    if (fault === "too_costly")
      return fail(reply, 422, "The query needs too much time or memory. Narrow it with from, to or limit.");
    if (error instanceof EngineError && isUnanswered(error)) {
      logger.warn({ ...routeOf(request), cause: error.message }, "The database cannot be reached.");
      return fail(reply.header("retry-after", 5), 503, "The database cannot be reached. Try again.");
    }
    logger.error({ ...routeOf(request), cause: error.stack }, "A request failed.");
    return fail(reply, 500, "The collector failed to answer. Its log has the cause.");
  });
  return app;
}

/** Whatever ClickHouse itself answers has a number. */
const isUnanswered = ({ fault, cause }: EngineError): boolean =>
  fault === "other" && !/^\d+$/.test(String((cause as { code?: unknown } | undefined)?.code));

const routeOf = ({ method, routeOptions }: FastifyRequest): object => ({ method, route: routeOptions.url });

function fail(reply: FastifyReply, status: number, error: string): void {
  if (status === 429) reply.header("retry-after", 60);
  if (status === 401) reply.header("www-authenticate", "Bearer");
  reply.code(status).send({ error });
}
