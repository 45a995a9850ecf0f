import { ACCESS_ROLES } from "@tooltrail/record/api";
import type { FastifyInstance } from "fastify";
import type { Access } from "../access/access.ts";
import type { Principal } from "../access/principal.ts";
import { auditRoutes } from "../api/audit-routes.ts";
import { createApi } from "../api/index.ts";
import { Problem } from "../api/problem.ts";
import type { Route, Trail } from "../api/route.ts";
import { sessionRoutes } from "../api/session-routes.ts";
import { trailRoutes } from "../api/trail-routes.ts";
import type { RowSink } from "../ingest/contract.ts";
import { actRows, newActId } from "../ledger/acts.ts";
import type { Audit } from "../ledger/audit.ts";
import { serveDashboard } from "../server/dashboard.ts";
import type { Store } from "./pipeline.ts";
import type { Tenancy } from "./plan.ts";
import type { Runtime } from "./runtime.ts";

export function serveApi(
  { options: { dashboardDir, demo = false } }: Runtime,
  app: FastifyInstance,
  access: Access,
  { workspace, masker }: Tenancy,
  store: Store,
  sink: RowSink | undefined,
  ledger: Audit,
): void {
  const principal: Principal = {
    id: "admin-token",
    name: "Admin token",
    method: "admin_token",
    workspace,
    roles: ACCESS_ROLES,
    administersAll: true,
  };
  const session = {
    workspace,
    demo,
    oidc: null,
    user: { id: principal.id, name: principal.name },
    method: principal.method,
    roles: [...ACCESS_ROLES],
    administersAll: true,
    workspaces: [workspace],
  };
  const routes: Route[] = [...trailRoutes(), ...auditRoutes(ledger), ...sessionRoutes(access, session)];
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
  app.register(
    createApi(routes, {
      cookieName: access.cookieName,
      async admit({ headers, cookies }, { withoutTrail }) {
        const refusal = access.refuseReader(headers.authorization, cookies[access.cookieName]);
        if (refusal) throw new Problem(401, refusal);
        const found = withoutTrail ? [] : await store.heads();
        const length = Math.max(found.length, heads.length);
        heads = Array.from({ length }, (_, shard) => Math.max(found[shard] ?? 0, heads[shard] ?? 0));
        return {
          principal,
          trail,
          hasSecondAdministrator: async () => false,
          async audit(action, details) {
            if (!sink)
              throw new Problem(409, "This process cannot write records. Give it the Kafka brokers too.");
            const name = `tooltrail.access.${action}`;
            await sink.accept(actRows({ workspace, name, id: newActId(), message: action, details }));
          },
        };
      },
    }),
  );
  if (dashboardDir !== undefined) app.register(serveDashboard(dashboardDir));
}
