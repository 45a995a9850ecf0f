import cookie from "@fastify/cookie";
import type { Session } from "@tooltrail/record/api";
import type { FastifyPluginAsync, FastifyRequest } from "fastify";
import type { Access } from "../access/access.ts";
import { LIVENESS, READINESS } from "../server/health.ts";
import { withOpenApi } from "./openapi.ts";
import { Problem } from "./problem.ts";
import { sessionRoutes } from "./session-routes.ts";
import { type Trail, trailRoutes } from "./trail-routes.ts";

const MAX_BODY_BYTES = 4096;

export function createApi(access: Access, trail: Trail, session: Session): FastifyPluginAsync {
  const routes = [...trailRoutes(trail), ...sessionRoutes(access, session)];

  async function authenticate({ headers, cookies }: FastifyRequest): Promise<void> {
    const refusal = access.refuseReader(headers.authorization, cookies[access.cookieName]);
    if (refusal) throw new Problem(401, refusal);
  }

  return async (app) => {
    await app.register(cookie);
    for (const { method, path, open, response, run } of withOpenApi(
      routes,
      [LIVENESS, READINESS],
      access.cookieName,
    )) {
      app.route({
        method,
        url: path.replace(/\{(\w+)\}/g, ":$1"),
        bodyLimit: MAX_BODY_BYTES,
        onRequest: open ? [] : [authenticate],
        async handler(request, reply) {
          const answer = await run(request, reply);
          return reply.code(response ? 200 : 204).send(answer);
        },
      });
    }
  };
}
