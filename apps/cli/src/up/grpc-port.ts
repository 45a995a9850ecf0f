import { createServer } from "node:net";
import { OTLP_GRPC_PORT, OTLP_HTTP_PORT, type Values } from "@tooltrail/collector/config";

function isFree(host: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = createServer();
    probe.once("error", () => resolve(false)).listen(port, host, () => probe.close(() => resolve(true)));
  });
}

/**
 * Python and .NET send to gRPC's usual port unless told otherwise, so it goes with HTTP's usual port.
 * Nobody asked for it, so another program may have it.
 */
export async function chooseGrpcPort(
  { grpcPort, port = OTLP_HTTP_PORT, roles }: Values,
  host: string,
  warnings: string[],
  canListen = isFree,
): Promise<number | undefined> {
  if (grpcPort !== undefined) return grpcPort === "off" ? undefined : grpcPort;
  if (port !== OTLP_HTTP_PORT || roles?.includes("ingest") === false) return undefined;
  if (await canListen(host, OTLP_GRPC_PORT)) return OTLP_GRPC_PORT;
  warnings.push(`Port ${OTLP_GRPC_PORT} is in use, so OTLP/gRPC is off. Choose another with --grpc-port.`);
  return undefined;
}
