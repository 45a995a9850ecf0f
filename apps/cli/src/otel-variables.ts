import { OTLP_GRPC_PORT } from "@tooltrail/collector/config";
import { readConnection, stateFolder } from "@tooltrail/instrumentation/local";
import { workspaceOfIngestKey } from "@tooltrail/record";
import { CommandError, EXIT } from "./exit.ts";
import { readGrpcPort } from "./up/announce.ts";

interface Destination {
  url: URL;
  ingestKey: string;
  grpcPort: number | undefined;
}

function remote(address: string): Destination {
  const url = URL.parse(address);
  const ingestKey = process.env.TOOLTRAIL_INGEST_KEY?.trim() ?? "";
  if (!url || !/^https?:$/.test(url.protocol))
    throw new CommandError(EXIT.wrongInput, "TOOLTRAIL_URL must be an http or https address.");
  if (!workspaceOfIngestKey(ingestKey))
    throw new CommandError(EXIT.wrongInput, "Set TOOLTRAIL_INGEST_KEY to the ingest key for TOOLTRAIL_URL.");
  return { url, ingestKey, grpcPort: OTLP_GRPC_PORT };
}

function local(home: string): Destination {
  const connection = readConnection(home);
  if (connection && !connection.demo)
    return { url: new URL(connection.url), ingestKey: connection.ingestKey, grpcPort: readGrpcPort(home) };
  throw new CommandError(
    EXIT.wrongInput,
    `No collector of your own has run from ${home}. Start one with "tooltrail up", or set TOOLTRAIL_URL.`,
  );
}

export function otelVariables(grpc: boolean): Record<string, string> {
  const address = process.env.TOOLTRAIL_URL?.trim();
  const { url, ingestKey, grpcPort } = address ? remote(address) : local(stateFolder());
  if (grpc && grpcPort === undefined)
    throw new CommandError(
      EXIT.wrongInput,
      "The collector has no gRPC port. Start it with --grpc-port, or leave out --grpc.",
    );
  return {
    OTEL_EXPORTER_OTLP_ENDPOINT: grpc
      ? `${url.protocol}//${url.hostname}:${grpcPort}`
      : url.origin + url.pathname.replace(/(\/v1\/(traces|logs))?\/*$/, ""),
    OTEL_EXPORTER_OTLP_PROTOCOL: grpc ? "grpc" : "http/protobuf",
    OTEL_EXPORTER_OTLP_HEADERS: `authorization=Bearer%20${ingestKey}`,
    OTEL_METRICS_EXPORTER: "none",
  };
}
