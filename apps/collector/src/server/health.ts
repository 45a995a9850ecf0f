import { setTimeout } from "node:timers/promises";
import type { FastifyBaseLogger } from "fastify";
import { z } from "zod";
import type { Description } from "../api/route.ts";

export const HEALTHY = { status: "ok" };

const probe = (path: string, summary: string): Description => ({
  method: "GET",
  path,
  summary,
  response: z.object({ status: z.literal("ok") }),
});

export const LIVENESS = probe("/healthz", "The process answers");
export const READINESS = probe("/readyz", "Its roles can do their work, and it is not shutting down");

const READY_TIMEOUT_MS = 2000;

/** Anyone may probe, so probes share one check, and only a change is logged. */
export function readiness(
  whyNot: () => Promise<string | undefined>,
  logger: Pick<FastifyBaseLogger, "info" | "warn">,
): () => Promise<boolean> {
  let checking: Promise<string | undefined> | undefined;
  let lastCause: string | undefined;
  return async () => {
    checking ??= Promise.resolve()
      .then(whyNot)
      .catch(String)
      .finally(() => {
        checking = undefined;
      });
    const late = setTimeout(READY_TIMEOUT_MS, "The check gave no answer in time.", { ref: false });
    const cause = await Promise.race([checking, late]);
    if (cause !== lastCause) {
      if (cause === undefined) logger.info("Ready.");
      else logger.warn({ cause }, "Not ready.");
    }
    lastCause = cause;
    return cause === undefined;
  };
}
