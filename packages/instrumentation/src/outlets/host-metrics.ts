import { type Attributes, type Histogram, metrics } from "@opentelemetry/api";
import type { Connection } from "../protocol/connection.ts";
import type { CallRecord } from "../records.ts";
import { addServerAddress, networkAttributes, SCOPE_NAME } from "./conventions.ts";
import { hostProvider } from "./host-context.ts";

const BOUNDS_SECONDS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300];
const MAX_NAMES = 1_000;

type Histograms = Record<"client" | "server", Record<"operation" | "session", Histogram>>;

let made: { provider: unknown; histograms: Histograms } | undefined;

function histograms(): Histograms | undefined {
  const provider = hostProvider("metrics");
  if (!provider) return undefined;
  if (made?.provider === provider) return made.histograms;
  const meter = metrics.getMeter(SCOPE_NAME);
  const histogram = (name: string, description: string): Histogram =>
    meter.createHistogram(name, {
      unit: "s",
      description,
      advice: { explicitBucketBoundaries: BOUNDS_SECONDS },
    });
  const ofSide = (side: string): Histograms["client"] => ({
    operation: histogram(
      `mcp.${side}.operation.duration`,
      `How long MCP operations took, as the ${side} saw them`,
    ),
    session: histogram(
      `mcp.${side}.session.duration`,
      `How long MCP sessions lasted, as the ${side} saw them`,
    ),
  });
  made = { provider, histograms: { client: ofSide("client"), server: ofSide("server") } };
  return made.histograms;
}

/** A caller chooses the names in a request, so a receiver counts only those that have proved real. */
const provenNames = new Set<string>();
const provenVersions = new Set<string>();

function boundLabels(record: CallRecord, attributes: Attributes): Attributes {
  const { name, outcome, toolDigest, protocolVersion, errorType, requestId } = record;
  if (toolDigest !== "" || (outcome === "ok" && requestId !== "")) {
    if (provenNames.size < MAX_NAMES) provenNames.add(name);
    if (provenVersions.size < 16) provenVersions.add(protocolVersion);
  }
  if (provenNames.has(name) && provenVersions.has(protocolVersion)) return attributes;
  const {
    "gen_ai.tool.name": _tool,
    "gen_ai.prompt.name": _prompt,
    "mcp.protocol.version": _version,
    ...rest
  } = attributes;
  const unknownMethod =
    errorType === "-32601" ||
    !/^(initialize|ping|server\/discover|(tools|prompts|resources|tasks)\/(list|call|get|read)|notifications\/initialized)$/.test(
      record.method,
    );
  return unknownMethod ? { ...rest, "mcp.method.name": "_OTHER" } : rest;
}

export function recordOperationDuration(
  record: CallRecord,
  attributes: Attributes,
  durationUs: number,
): void {
  const side = record.spanKind === "client" ? "client" : "server";
  histograms()?.[side].operation.record(
    durationUs / 1e6,
    side === "client" ? attributes : boundLabels(record, attributes),
  );
}

export function recordSessionDuration(
  { side, link, protocolVersion }: Connection,
  durationUs: number,
  errorType: string,
): void {
  const attributes = addServerAddress(networkAttributes(link.transport, protocolVersion), link.serverUrl);
  if (errorType !== "") attributes["error.type"] = errorType;
  histograms()?.[side === "client" ? "client" : "server"].session.record(durationUs / 1e6, attributes);
}
