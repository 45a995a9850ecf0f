import type { FastifyPluginAsync } from "fastify";
import type { IngestOptions } from "./contract.ts";
import { Forwarder } from "./forward/forwarder.ts";
import type { GrpcListener } from "./grpc.ts";
import { createRoutes } from "./http.ts";
import { Receiver } from "./receiver.ts";

export { type IngestGrant, type IngestOptions, Pushback, type RowSink } from "./contract.ts";

export interface Ingest {
  /** POST /v1/traces and /v1/logs. Brings its own authentication, body parsing and error answers. */
  routes: FastifyPluginAsync;
  listenGrpc(host: string, port: number): Promise<{ port: number }>;
  /** Call it before closing the sink: it waits for the requests that are being stored. */
  close(): Promise<void>;
}

export function createIngest(options: IngestOptions): Ingest {
  const forwarder = options.forward && new Forwarder(options.forward, options.logger);
  const receiver = new Receiver(options, forwarder);
  const listeners: GrpcListener[] = [];
  return {
    routes: createRoutes(receiver),
    async listenGrpc(host, port) {
      // Loaded here so that a collector without gRPC starts sooner.
      const { listenGrpc } = await import("./grpc.ts");
      const listener = await listenGrpc(receiver, host, port, options.tls);
      listeners.push(listener);
      return { port: listener.port };
    },
    async close() {
      await receiver.close();
      await Promise.all([forwarder?.close(), ...listeners.splice(0).map((listener) => listener.close())]);
    },
  };
}
