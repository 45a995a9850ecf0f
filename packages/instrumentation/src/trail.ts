import { DECISION_SOURCES, EFFECTS } from "@tooltrail/record";
import { hookFetch } from "./attach/fetch-hook.ts";
import { decideForExchange } from "./attach/http-exchange.ts";
import { Instrumenter } from "./attach/instrument.ts";
import { nodeHook } from "./attach/node-hook.ts";
import { runChain } from "./chain.ts";
import { scopes } from "./context.ts";
import { inFlight } from "./protocol/in-flight.ts";
import type { Operation } from "./protocol/operation.ts";
import { settleFinishedTasks } from "./protocol/tasks.ts";
import type { Recorder } from "./recorder.ts";
import type { Decision, Trail } from "./types.ts";
import { safely, warnOnce } from "./warn.ts";

const FLUSH_TIMEOUT_MS = 10_000;
const STATED_EFFECTS: readonly string[] = EFFECTS.filter((effect) => effect !== "none");

/** For the library's other entry points. */
export const recorders = new WeakMap<Trail, Recorder>();

// This runs inside handlers, so a mistake in it is reported and never thrown.
function recordDecision(decision: Decision, operation: Operation | undefined): void {
  if (
    !STATED_EFFECTS.includes(decision?.effect) ||
    !DECISION_SOURCES.includes(decision.source ?? "application")
  ) {
    warnOnce(
      "decision-invalid",
      `a decision was not recorded. Give recordDecision an effect of ${STATED_EFFECTS.join(", ")}, and if any a source of ${DECISION_SOURCES.join(", ")}.`,
    );
  } else if (operation) operation.recordDecision(decision);
  else if (!decideForExchange(decision))
    warnOnce(
      "decision-outside",
      "a decision was not recorded. Call recordDecision inside the handler of an instrumented server, or behind an HTTP hook.",
    );
}

export function assembleTrail(recorder: Recorder): Trail {
  const instrumenter = new Instrumenter(recorder);
  const settle = async (): Promise<void> => {
    if (recorder.pending.size > 0) await Promise.all(recorder.pending);
    settleFinishedTasks();
  };
  const trail: Trail = {
    instrument(target, { policy = true } = {}) {
      if (typeof policy !== "boolean") {
        throw new TypeError(
          "tooltrail: the policy option of instrument() is true or false. Give the file to createTrail().",
        );
      }
      instrumenter.instrument(target, policy);
      return target;
    },
    instrumentFetch: (handler) => hookFetch(recorder, handler),
    middleware: () => nodeHook(recorder),
    recordDecision: (decision) => safely(() => recordDecision(decision, scopes.getStore()?.operation)),
    currentCall() {
      const operation = scopes.getStore()?.operation;
      return (
        operation && {
          id: operation.callId,
          recordDecision: (decision) => safely(() => recordDecision(decision, operation)),
        }
      );
    },
    chain: (name, work) => runChain(recorder, name, work),
    async flush({ timeoutMs = FLUSH_TIMEOUT_MS } = {}) {
      await settle();
      return recorder.store.flush(timeoutMs);
    },
    async shutdown() {
      await settle();
      inFlight.reportRunning();
      await recorder.store.shutdown();
    },
  };
  recorders.set(trail, recorder);
  return trail;
}
