import { endingOfSendFailure, failure, STREAM_CANCELLED } from "../protocol/endings.ts";
import type { Operation } from "../protocol/operation.ts";
import { safely } from "../warn.ts";
import type { SendOptions } from "./sdk-shapes.ts";

// The ways in which a sent request ends with no message to say so.

const STREAM_ENDED = failure("interrupted", "connection_closed", "The response stream ended with no answer.");

function endUnsent(operations: readonly Operation[], error: unknown): void {
  safely(() => {
    const { ending, decision } = endingOfSendFailure(error);
    for (const operation of operations) {
      if (operation.ended) continue;
      if (decision) operation.decide({ ...decision, reason: operation.maskText(decision.reason).text });
      operation.connection.end(operation, ending);
    }
  });
}

export function watchSending(operations: readonly Operation[], send: () => Promise<void>): Promise<void> {
  try {
    const sending = send();
    sending?.then(undefined, (error) => endUnsent(operations, error));
    return sending;
  } catch (error) {
    endUnsent(operations, error);
    throw error;
  }
}

/** Over modern HTTP each request has a stream of its own, which either end may close. */
export function watchStream(operation: Operation, options: SendOptions): SendOptions {
  const { requestSignal, onRequestStreamEnd } = options;
  const { connection } = operation;
  requestSignal?.addEventListener("abort", () => safely(() => connection.end(operation, STREAM_CANCELLED)), {
    once: true,
  });
  if (!onRequestStreamEnd) return options;
  return {
    ...options,
    onRequestStreamEnd(...parameters) {
      safely(() => connection.end(operation, STREAM_ENDED));
      return onRequestStreamEnd(...parameters);
    },
  };
}
