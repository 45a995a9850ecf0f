import type { FastifyReply, FastifyRequest } from "fastify";
import type { BaseLogger } from "pino";
import { z } from "zod";
import type { Access } from "../access/access.ts";
import { flowSchema, OidcClient } from "../access/oidc.ts";
import type { CollectorOptions } from "../options.ts";
import type { Gate } from "./gate.ts";
import { Problem } from "./problem.ts";
import { openRoute, type Route } from "./route.ts";

export const OIDC_START_PATH = "/api/v1/oidc/start";
const CALLBACK_PATH = "/api/v1/oidc/callback";
const FLOW_SECONDS = 10 * 60;

/** Anything but a path on this site leads to the first page. */
const localPath = z
  .string()
  .max(2000)
  .regex(/^\/(?![/\\])[!-~]*$/)
  .catch("/");

export function oidcRoutes(
  gate: Gate,
  { directory, changes }: Access,
  { oidc, publicUrl }: CollectorOptions,
  logger: Pick<BaseLogger, "warn">,
): Route[] {
  if (!oidc) return [];
  const client = new OidcClient(oidc);
  const flows = gate.cookie("oidc", FLOW_SECONDS, flowSchema.extend({ next: z.string() }));
  const originOf = ({ protocol, host }: FastifyRequest): string => publicUrl ?? `${protocol}://${host}`;
  // The way back from the provider is a cross-site navigation, which brings no Strict cookie.
  const flowOptions = (request: FastifyRequest) => ({
    ...gate.cookieOptions(request),
    sameSite: "lax" as const,
  });

  /** A browser is there, so a failure too is a page. */
  async function redirect(reply: FastifyReply, findTarget: () => Promise<string>): Promise<void> {
    const target = await findTarget().catch((error: Error & { error?: unknown }) => {
      if (error instanceof Problem) return `/#error=${encodeURIComponent(error.message)}`;
      const code = typeof error.error === "string" ? error.error.slice(0, 64) : undefined;
      const detail = error.cause instanceof Error ? error.cause.message : undefined;
      logger.warn({ cause: error.message, detail, code }, "A single sign-on failed.");
      return `/#error=${encodeURIComponent("Single sign-on failed. Try again; the collector's log has the cause.")}`;
    });
    reply.code(303).header("location", target);
  }

  return [
    openRoute(
      {
        method: "GET",
        path: OIDC_START_PATH,
        summary: "Sends the browser to the OIDC provider",
        query: z.object({ next: localPath.describe("The page to return to") }),
        redirects: true,
      },
      ({ query: { next }, request, reply }) =>
        redirect(reply, async () => {
          const { url, flow } = await client.start(new URL(CALLBACK_PATH, originOf(request)).href);
          reply.setCookie(flows.name, flows.sign({ ...flow, next }), {
            ...flowOptions(request),
            maxAge: FLOW_SECONDS,
          });
          return url.href;
        }),
    ),
    openRoute(
      {
        method: "GET",
        path: CALLBACK_PATH,
        summary: "Takes the provider's answer, and sets the session cookie",
        query: z.looseObject({}),
        redirects: true,
      },
      ({ request, reply }) =>
        redirect(reply, async () => {
          const flow = flows.read(request.cookies);
          if (!flow)
            throw new Problem(401, "This sign-in took too long, or began in another browser. Try again.");
          reply.clearCookie(flows.name, flowOptions(request));
          const person = await client.finish(new URL(request.url, originOf(request)), flow);
          await changes.current();
          // The others would not fit in a cookie, and are none of the ledger's business.
          const groups = [...new Set(directory.grantsOf(person.groups).map(({ group }) => group))].sort();
          await gate.signIn({ method: "oidc", ...person, groups }, request, reply);
          return flow.next;
        }),
    ),
  ];
}
