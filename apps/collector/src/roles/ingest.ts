import type { FastifyInstance } from "fastify";
import type { Access } from "../access/access.ts";
import { createIngest, type Ingest, type RowSink } from "../ingest/index.ts";
import type { Tenancy } from "./plan.ts";
import type { Runtime } from "./runtime.ts";

export function serveIngest(
  { options: { limits, forward }, logger, metrics }: Runtime,
  app: FastifyInstance,
  access: Access,
  tenancy: Tenancy,
  sink: RowSink,
): Ingest {
  const grant = { ...tenancy, keyId: access.ingestKeyId };
  const ingest = createIngest({
    authenticate: (key) => (access.isIngestKey(key) ? grant : undefined),
    sink,
    logger,
    limits,
    forward: forward && { onDropped: metrics.forwardDropped, ...forward },
    onRefused: metrics.refused,
  });
  app.register(ingest.routes);
  return ingest;
}
