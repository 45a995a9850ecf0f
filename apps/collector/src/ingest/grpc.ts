import { promisify } from "node:util";
import {
  type handleClientStreamingCall,
  Metadata,
  Server,
  ServerCredentials,
  type ServerReadableStream,
} from "@grpc/grpc-js";
import { WORKSPACE_HEADER } from "@tooltrail/record";
import { encodeFailure, encodeSuccess, type Signal } from "@tooltrail/record/otlp";
import { StartupError } from "../startup-error.ts";
import type { IngestOptions } from "./contract.ts";
import type { IngestLimits } from "./limits.ts";
import { MemoryBudget } from "./memory-budget.ts";
import type { Receiver } from "./receiver.ts";
import { metricsRefusal, Refusal } from "./refusal.ts";

type Call = ServerReadableStream<Buffer, Buffer>;

const SERVICES = {
  traces: "trace.v1.TraceService",
  logs: "logs.v1.LogsService",
  metrics: "metrics.v1.MetricsService",
} as const;

const MAX_WAIT_FOR_MEMORY_MS = 2000;
const MAX_STREAMS_PER_CONNECTION = 128;
const SHUTDOWN_GRACE_MS = 2000;

export interface GrpcListener {
  port: number;
  close(): Promise<void>;
}

export async function listenGrpc(
  receiver: Receiver,
  host: string,
  port: number,
  tls: IngestOptions["tls"],
): Promise<GrpcListener> {
  const server = new Server({
    "grpc.max_receive_message_length": receiver.limits.maxBodyBytes,
    "grpc.max_concurrent_streams": MAX_STREAMS_PER_CONNECTION,
    "grpc.enable_channelz": 0,
  });
  const arriving = new MemoryBudget(receiver.limits.maxInFlightBytes / 2);
  const raw = (bytes: Buffer): Buffer => bytes;
  for (const signal of ["traces", "logs", "metrics"] as const) {
    const path = `/opentelemetry.proto.collector.${SERVICES[signal]}/Export`;
    const handler: handleClientStreamingCall<Buffer, Buffer> = (call, respond) => {
      answer(receiver, arriving, signal, call).then(
        (response) => respond(null, response),
        (error: unknown) => {
          const refusal = receiver.refuse(error);
          const metadata = new Metadata();
          metadata.set("grpc-status-details-bin", encodeFailure("protobuf", refusal));
          respond({ code: refusal.code, details: refusal.message, metadata });
        },
      );
    };
    // The same on the wire as a unary method, but its handler starts before the message is read.
    server.register(path, handler, raw, raw, "clientStream");
  }

  const address = host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
  try {
    const boundPort = await promisify(server.bindAsync.bind(server))(
      address,
      tls
        ? ServerCredentials.createSsl(null, [
            { cert_chain: Buffer.from(tls.cert), private_key: Buffer.from(tls.key) },
          ])
        : ServerCredentials.createInsecure(),
    );
    return { port: boundPort, close: () => shutDown(server) };
  } catch (cause) {
    server.forceShutdown();
    const inUse = String(cause).includes("EADDRINUSE");
    const why = inUse ? "the port is in use. Stop what holds it, or choose another" : String(cause);
    throw new StartupError(`Cannot listen for OTLP/gRPC on ${address}: ${why}.`, { cause });
  }
}

async function answer(
  receiver: Receiver,
  arriving: MemoryBudget,
  signal: Signal | "metrics",
  call: Call,
): Promise<Buffer> {
  const grant = await receiver.authenticate(call.metadata.get("authorization")[0]?.toString());
  if (signal === "metrics") throw metricsRefusal();
  const partial = await receiver.receive({
    signal,
    encoding: "protobuf",
    grant,
    async read(lease) {
      const message = await readMessage(call, arriving, receiver.limits);
      lease.take(message.length);
      return message;
    },
  });
  const headers = new Metadata();
  headers.set(WORKSPACE_HEADER, grant.workspace);
  call.sendMetadata(headers);
  return encodeSuccess(signal, "protobuf", partial);
}

/**
 * The library shows a message only once it is whole, so room for the largest is held until then. That
 * room has a budget of its own, or a few slow senders would keep out all of OTLP/HTTP.
 */
async function readMessage(call: Call, arriving: MemoryBudget, limits: IngestLimits): Promise<Buffer> {
  const room = arriving.lease();
  await room.takeWithin(limits.maxBodyBytes, MAX_WAIT_FOR_MEMORY_MS);
  let deadline: NodeJS.Timeout | undefined;
  const message = await new Promise<Buffer | undefined>((resolve) => {
    const giveUp = (): void => resolve(undefined);
    if (call.cancelled) return giveUp();
    deadline = setTimeout(giveUp, limits.bodyTimeoutMs);
    call.once("cancelled", giveUp).once("end", giveUp).on("data", resolve);
  });
  clearTimeout(deadline);
  room.release();
  if (!message) throw new Refusal("incomplete", "The message did not arrive whole. Try again.");
  return message;
}

async function shutDown(server: Server): Promise<void> {
  const impatience = setTimeout(() => server.forceShutdown(), SHUTDOWN_GRACE_MS);
  await new Promise((resolve) => server.tryShutdown(resolve));
  clearTimeout(impatience);
}
