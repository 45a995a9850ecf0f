import type { FastifyInstance } from "fastify";
import type { Access } from "../access/access.ts";
import { createIngest, type Ingest, type RowSink } from "../ingest/index.ts";
import type { Runtime } from "./runtime.ts";

export function serveIngest(
  { options: { limits, forward, tls }, logger, metrics }: Runtime,
  app: FastifyInstance,
  access: Access,
  sink: RowSink,
): Ingest {
  const ingest = createIngest({
    authenticate: (key) => access.grantOf(key),
    tls,
    sink,
    logger,
    limits,
    forward: forward && { onDropped: metrics.forwardDropped, ...forward },
    onRefused: metrics.refused,
  });
  app.register(ingest.routes);
  return ingest;
}
