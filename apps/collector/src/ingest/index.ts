import type { FastifyBaseLogger, FastifyPluginAsync } from "fastify";
import type { IngestGrant, RowSink } from "./contract.ts";

export { type IngestGrant, Pushback, type RowSink } from "./contract.ts";

export interface IngestOptions {
  authenticate(key: string): IngestGrant | undefined;
  sink: RowSink;
  logger: Pick<FastifyBaseLogger, "warn" | "error">;
  onRefused?(reason: string, count: number): void;
}

export interface Ingest {
  /** POST /v1/traces and /v1/logs. Brings its own authentication, body parsing and error answers. */
  routes: FastifyPluginAsync;
  listenGrpc(host: string, port: number): Promise<{ port: number }>;
  close(): Promise<void>;
}

export declare function createIngest(options: IngestOptions): Ingest;
