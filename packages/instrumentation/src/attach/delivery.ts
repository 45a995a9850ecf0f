import { endingOfSendFailure, failure, STREAM_CANCELLED } from "../protocol/endings.ts";
import { bearerTokenOf, type Link } from "../protocol/link.ts";
import type { Operation } from "../protocol/operation.ts";
import { safely } from "../warn.ts";
import { headerReader, type SdkTransport, type SendOptions } from "./sdk-shapes.ts";

// What can be learned of a sent request besides from the messages.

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

/** A server's error may quote the client's token, in a form that no detector knows. */
export function watchBearerToken(transport: SdkTransport, link: Link): void {
  const makeHeaders = transport._commonHeaders?.bind(transport);
  if (!makeHeaders) return;
  transport._commonHeaders = (...parameters) => {
    const making = makeHeaders(...parameters);
    Promise.resolve(making)
      .then((headers) => {
        link.bearerToken = bearerTokenOf({ header: headerReader(headers) });
      })
      .catch(() => {});
    return making;
  };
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
