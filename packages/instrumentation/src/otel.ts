import { createRequire, syncBuiltinESMExports } from "node:module";
import { SamplingDecision } from "@opentelemetry/api";
import { HttpInstrumentation } from "@opentelemetry/instrumentation-http";
import { UndiciInstrumentation } from "@opentelemetry/instrumentation-undici";
import { NodeSDK, type NodeSDKConfiguration } from "@opentelemetry/sdk-node";
import { MIRROR_ATTRIBUTE } from "@tooltrail/record";
import { JournalLogProcessor, JournalSpanProcessor } from "./outlets/journal-processors.ts";
import { recorders } from "./trail.ts";
import type { Trail } from "./types.ts";

export interface OpenTelemetryOptions {
  /** Instrumentations to start besides those for HTTP and fetch, such as one for a database driver. */
  instrumentations?: NodeSDKConfiguration["instrumentations"];
}

/** An MCP transport's own requests would only repeat the calls that they carry. */
function isMcpTraffic(headers: unknown): boolean {
  return /mcp-protocol-version|application\/json, text\/event-stream/i.test(JSON.stringify(headers));
}

/**
 * Starts OpenTelemetry for a host that has none. Its spans and logs are masked here, and reach the
 * collector through the trail's journal. Call it once, before loading what should be traced.
 */
export function startOpenTelemetry(
  trail: Trail,
  { instrumentations = [] }: OpenTelemetryOptions = {},
): { shutdown(): Promise<void> } {
  const recorder = recorders.get(trail);
  if (!recorder) throw new TypeError("tooltrail: startOpenTelemetry takes the result of createTrail.");
  const sdk = new NodeSDK({
    autoDetectResources: false,
    // Spelt out, because the SDK's releases export their own from different places.
    sampler: { shouldSample: () => ({ decision: SamplingDecision.RECORD_AND_SAMPLED }) },
    spanProcessors: [new JournalSpanProcessor(recorder)],
    logRecordProcessors: [new JournalLogProcessor(recorder)],
    // Left unset, the SDK would export metrics to a default address.
    metricReaders: [],
    instrumentations: [
      new HttpInstrumentation({
        requireParentforOutgoingSpans: true,
        // Ignoring the request would also suppress every span that its handlers make.
        startIncomingSpanHook: ({ headers }) => (isMcpTraffic(headers) ? { [MIRROR_ATTRIBUTE]: true } : {}),
      }),
      new UndiciInstrumentation({
        requireParentforSpans: true,
        ignoreRequestHook: ({ headers }) => isMcpTraffic(headers),
      }),
      ...instrumentations,
    ],
  });
  sdk.start();
  // The HTTP instrumentation hooks `require`, which an ES module never calls.
  const require = createRequire(process.execPath);
  require("node:http");
  require("node:https");
  syncBuiltinESMExports();
  return { shutdown: () => sdk.shutdown() };
}
