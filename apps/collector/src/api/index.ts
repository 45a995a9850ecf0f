import cookie from "@fastify/cookie";
import type { FastifyPluginAsync } from "fastify";
import { LIVENESS, READINESS } from "../server/health.ts";
import type { Gate } from "./gate.ts";
import { withOpenApi } from "./openapi.ts";
import type { Caller, Route } from "./route.ts";

const MAX_BODY_BYTES = 4096;

export function createApi(routes: readonly Route[], gate: Gate): FastifyPluginAsync {
  return async (app) => {
    await app.register(cookie);
    app.decorateRequest("caller");
    for (const route of withOpenApi(routes, [LIVENESS, READINESS], gate.session.name)) {
      app.route({
        method: route.method,
        url: route.path.replace(/\{(\w+)\}/g, ":$1"),
        bodyLimit: route.maxBodyBytes ?? MAX_BODY_BYTES,
        exposeHeadRoute: false,
        // Before the body is read.
        async onRequest(request) {
          if (route.role) request.setDecorator("caller", await gate.admit(request, route));
        },
        async handler(request, reply) {
          const answer = await (route.role
            ? route.run({ request, reply }, request.getDecorator<Caller>("caller"))
            : route.run({ request, reply }));
          if (answer === undefined && reply.statusCode === 200) reply.code(204);
          return reply.send(answer);
        },
      });
    }
  };
}
