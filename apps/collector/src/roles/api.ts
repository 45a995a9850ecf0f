import type { FastifyInstance } from "fastify";
import type { Access } from "../access/access.ts";
import { Recorder } from "../access/recorder.ts";
import { auditRoutes } from "../api/audit-routes.ts";
import { credentialRoutes } from "../api/credential-routes.ts";
import { exportRoutes } from "../api/export-routes.ts";
import { Gate } from "../api/gate.ts";
import { createApi } from "../api/index.ts";
import { oidcRoutes } from "../api/oidc-routes.ts";
import type { Route, Trail } from "../api/route.ts";
import { sessionRoutes } from "../api/session-routes.ts";
import { trailRoutes } from "../api/trail-routes.ts";
import { workspaceRoutes } from "../api/workspace-routes.ts";
import type { RowSink } from "../ingest/contract.ts";
import type { Audit } from "../ledger/audit.ts";
import { serveDashboard } from "../server/dashboard.ts";
import type { Store } from "./pipeline.ts";
import type { Runtime } from "./runtime.ts";

export function serveApi(
  { options, logger }: Runtime,
  app: FastifyInstance,
  access: Access,
  store: Store,
  sink: RowSink,
  ledger: Audit,
): void {
  let heads: number[] = [];
  async function scopesOf(workspace: string, fresh: boolean): Promise<Trail["scope"]> {
    const found = fresh ? await store.heads() : [];
    const length = Math.max(found.length, heads.length);
    heads = Array.from({ length }, (_, shard) => Math.max(found[shard] ?? 0, heads[shard] ?? 0));
    return (snapshot = { heads, at: Date.now() * 1000 }) => ({
      engine: store.engine,
      workspace,
      heads: snapshot.heads,
      at: snapshot.at,
    });
  }
  const gate = new Gate({ options, access, recorder: new Recorder(sink), scopesOf });
  const routes: Route[] = [
    ...trailRoutes(),
    ...auditRoutes(ledger),
    ...exportRoutes({ proofs: ledger.proofs, sink, logger }),
    ...credentialRoutes(access),
    ...workspaceRoutes(access),
    ...sessionRoutes(gate, access, options),
    ...oidcRoutes(gate, access, options, logger),
  ];
  app.register(createApi(routes, gate));
  if (options.dashboardDir !== undefined) app.register(serveDashboard(options.dashboardDir));
}
