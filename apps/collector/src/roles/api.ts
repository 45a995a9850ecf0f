import type { FastifyInstance } from "fastify";
import type { Access } from "../access/access.ts";
import { createApi } from "../api/index.ts";
import type { Trail } from "../api/trail-routes.ts";
import { serveDashboard } from "../server/dashboard.ts";
import type { Store } from "./pipeline.ts";
import type { Tenancy } from "./plan.ts";
import type { Runtime } from "./runtime.ts";

/** These answer while the database is down, and some of them without a token. */
const WITHOUT_TRAIL = /^\/api\/v1\/(session|openapi)/;

export function serveApi(
  { options: { dashboardDir, demo = false } }: Runtime,
  app: FastifyInstance,
  access: Access,
  { workspace, masker }: Tenancy,
  store: Store,
): void {
  let heads: number[] = [];
  const trail: Trail = {
    masker,
    scope: (snapshot = { heads, at: Date.now() * 1000 }) => ({
      engine: store.engine,
      workspace,
      heads: snapshot.heads,
      at: snapshot.at,
    }),
  };
  app.register(async (routes) => {
    // After authentication. A request then sees at least all that was stored when it began.
    routes.addHook("preHandler", async ({ routeOptions }) => {
      if (WITHOUT_TRAIL.test(routeOptions.url ?? "")) return;
      const found = await store.heads();
      const length = Math.max(found.length, heads.length);
      heads = Array.from({ length }, (_, shard) => Math.max(found[shard] ?? 0, heads[shard] ?? 0));
    });
    await routes.register(createApi(access, trail, { workspace, demo }));
  });
  if (dashboardDir !== undefined) app.register(serveDashboard(dashboardDir));
}
