import { context, SpanKind, SpanStatusCode } from "@opentelemetry/api";
import { createWithheld } from "@tooltrail/masking";
import { elapsedUs, epochUs, monotonicMs } from "./clock.ts";
import { childOf, scopes } from "./context.ts";
import { objectOf, textOf } from "./json.ts";
import { inHostSdk } from "./outlets/host-context.ts";
import { startMirror } from "./outlets/host-spans.ts";
import { ambientParent } from "./protocol/parentage.ts";
import type { Recorder } from "./recorder.ts";
import { errorCode, safely } from "./warn.ts";

/** Runs `work` in a span of its own. */
export async function runChain<Result>(
  { masker, store }: Recorder,
  givenName: string,
  work: () => Result | Promise<Result>,
): Promise<Result> {
  const name = masker.label(String(givenName));
  const parent = ambientParent();
  const scope = childOf(parent);
  // A decision made in here still belongs to the call that is being served.
  scope.operation = scopes.getStore()?.operation;
  scope.withheld = scopes.getStore()?.withheld ?? createWithheld();
  const mirror = inHostSdk(() => startMirror(name, SpanKind.INTERNAL, scope, parent));
  const startedMs = monotonicMs();
  const startedAt = epochUs(startedMs);
  let errorType = "";
  let errorText = "";
  try {
    return await scopes.run(scope, () => (mirror ? context.with(mirror.context, work) : work()));
  } catch (error) {
    errorType = masker.label(errorCode(error));
    errorText = textOf(objectOf(error).message);
    throw error;
  } finally {
    safely(() => {
      const { text: message, found: messageFound } =
        scope.operation?.maskText(errorText) ?? masker.text(errorText, { withheld: scope.withheld });
      store.span({
        traceId: scope.traceId,
        spanId: scope.spanId,
        parentSpanId: parent?.spanId ?? "",
        inferredChainId: scope.inferredChainId,
        name,
        spanKind: "internal",
        startedAt,
        durationUs: elapsedUs(startedMs),
        outcome: errorType === "" ? "ok" : "error",
        errorType,
        message,
        messageFound,
        details: undefined,
      });
      if (errorType !== "") mirror?.span.setStatus({ code: SpanStatusCode.ERROR, message });
      inHostSdk(() => mirror?.span.end());
    });
  }
}
