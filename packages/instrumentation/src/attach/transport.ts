import { scopes } from "../context.ts";
import { isObject, type JsonObject, objectOf } from "../json.ts";
import { refusalResponse } from "../protocol/admission.ts";
import { Connection } from "../protocol/connection.ts";
import { endingOfSendFailure, failure } from "../protocol/endings.ts";
import { refusal } from "../protocol/gate.ts";
import { type Direction, type Envelope, isModern, META, NO_ENVELOPE, TOOL_CALL } from "../protocol/link.ts";
import type { Operation } from "../protocol/operation.ts";
import { withTraceContext } from "../protocol/propagate.ts";
import type { Recorder } from "../recorder.ts";
import { safely, warnOfFault } from "../warn.ts";
import { markExchangeRecorded } from "./http-exchange.ts";
import { interceptCallback } from "./intercept.ts";
import { watchLifecycle } from "./lifecycle.ts";
import {
  envelopeOf,
  kindOfTransport,
  type MessageHandler,
  type SdkProtocol,
  type SdkTransport,
  type SendOptions,
} from "./sdk-shapes.ts";
import { watchStdioSubscriptions } from "./stdio-subscriptions.ts";

/** Stands in for an operation when recording one failed, and the call may not go ahead unjudged. */
interface Unjudged {
  refusal: JsonObject;
  cleared?: undefined;
  scope?: undefined;
  ended?: undefined;
}

/**
 * Records a transport by patching it in place. A wrapper around it would hide members that the SDKs
 * look for, one of which switches on their scope checks.
 */
export class TransportTap {
  readonly connection: Connection;
  /** The server or client on this transport, if that was instrumented. */
  protocol: SdkProtocol | undefined;
  /** Set on `serveStdio`'s own transport, whose messages are recorded on its channels. */
  passive = false;
  #timingOut = false;
  readonly #transport: SdkTransport;
  readonly #send: SdkTransport["send"];
  /** A v1 HTTP client sends a message again, through us, after a 401. */
  #alreadySent: WeakSet<object> | undefined;

  constructor(recorder: Recorder, transport: SdkTransport, governed: boolean) {
    const kind = kindOfTransport(transport);
    const connection = new Connection(recorder, {
      side: transport._serverParams || transport._url ? "client" : undefined,
      transport: kind,
      governed,
      serverUrl: transport._url instanceof URL ? transport._url : undefined,
      sessionId: () => transport.sessionId,
      serverInfo: () => this.protocol?._serverInfo ?? this.protocol?.getServerVersion?.(),
      clientInfo: () => this.protocol?._clientInfo ?? this.protocol?.getClientVersion?.(),
    });
    this.connection = connection;
    this.#transport = transport;
    this.#send = transport.send.bind(transport);
    if (connection.link.serverUrl) this.#alreadySent = new WeakSet();

    transport.send = (message, options) => this.#onSend(message, options);
    interceptCallback<MessageHandler>(transport, "onmessage", (handler, message, extra) =>
      this.#onMessage(handler, message, extra),
    );
    watchLifecycle(transport, connection);
    watchStdioSubscriptions(transport, connection);
  }

  whileTimingOut(giveUp: () => void): void {
    this.#timingOut = true;
    try {
      giveUp();
    } finally {
      this.#timingOut = false;
    }
  }

  #follow(direction: Direction, message: unknown, envelope: Envelope): Operation | Unjudged | undefined {
    if (this.passive) return undefined;
    const { connection } = this;
    try {
      return connection.follow(direction, message, envelope);
    } catch (error) {
      warnOfFault(error);
      const { gate, strict } = connection.recorder;
      const { method, id, params } = objectOf(message);
      if (method !== TOOL_CALL || !(strict || (gate && connection.link.governed))) return undefined;
      const modern = isModern(String(objectOf(objectOf(params)._meta)[META.protocolVersion] ?? ""));
      return {
        refusal: refusalResponse(
          id,
          refusal("not_evaluated", "The call could not be judged or recorded."),
          modern,
        ),
      };
    }
  }

  #onMessage(handler: MessageHandler, message: unknown, extra: unknown): unknown {
    const envelope = envelopeOf(extra);
    if (envelope.header) markExchangeRecorded();
    const operation = this.#follow("received", message, envelope);
    if (!operation) return handler(message, extra);

    // Synchronous unless strict mode waits: v2 picks some HTTP statuses during this very call.
    const dispatch = (): unknown => {
      if (!mayProceed(operation))
        return this.#refuse(operation, (response) => this.#transport.send(response));
      const { scope, hostSpan } = operation;
      const run = (): unknown => scopes.run(scope, handler, message, extra);
      return hostSpan ? hostSpan.run(run, this.protocol === undefined) : run();
    };
    if (!operation.cleared) return dispatch();
    return void operation.cleared.then(() => operation.ended || dispatch()).catch(warnOfFault);
  }

  #onSend(message: unknown, options: SendOptions | undefined): Promise<void> {
    if (Array.isArray(message)) return this.#sendBatch(message, options);
    if (!isObject(message) || this.#alreadySent?.has(message)) return this.#send(message, options);
    const relatedRequestId = options?.relatedRequestId;
    const operation = this.#follow(
      "sent",
      message,
      relatedRequestId === undefined ? NO_ENVELOPE : { relatedRequestId },
    );
    if (!operation)
      return this.#send(
        message.method === "notifications/message" ? inCurrentTrace(message) : message,
        options,
      );

    const send = (): Promise<void> => {
      if (!mayProceed(operation)) return Promise.resolve(this.#refuseSending(operation));
      const outgoing = safely(() => withTraceContext(message, operation)) ?? message;
      this.#alreadySent?.add(outgoing);
      const { hostSpan } = operation;
      const run = (): Promise<void> => this.#send(outgoing, options && this.#watchStream(operation, options));
      return this.#watchSending([operation], hostSpan ? () => hostSpan.run(run, false) : run);
    };
    return operation.cleared ? operation.cleared.then(() => (operation.ended ? undefined : send())) : send();
  }

  async #sendBatch(batch: unknown[], options: SendOptions | undefined): Promise<void> {
    if (this.#alreadySent?.has(batch)) return this.#send(batch, options);
    const members = batch.map((message) => ({
      message,
      operation: this.#follow("sent", message, NO_ENVELOPE),
    }));
    await Promise.all(members.map(({ operation }) => operation?.cleared));
    const outgoing: unknown[] = [];
    const operations: Operation[] = [];
    for (const { message, operation } of members) {
      if (!operation) outgoing.push(message);
      else if (!mayProceed(operation)) this.#refuseSending(operation);
      else {
        outgoing.push(withTraceContext(objectOf(message), operation));
        operations.push(operation);
      }
    }
    if (outgoing.length === 0 && batch.length > 0) return;
    this.#alreadySent?.add(outgoing);
    return this.#watchSending(operations, () => this.#send(outgoing, options));
  }

  #refuseSending(operation: Operation | Unjudged): void {
    this.#refuse(operation, (response) => this.#transport.onmessage?.(response));
  }

  /** The refusal travels as any response would, and is recorded on its way. */
  #refuse(
    { refusal: response, scope }: Operation | Unjudged,
    deliver: (response: JsonObject) => unknown,
  ): void {
    if (response?.id === undefined) return;
    // The peer may be gone, which the connection's closing puts on record.
    scopes.run(scope, () => Promise.resolve(response).then(deliver)).catch(() => {});
  }

  #watchSending(operations: Operation[], send: () => Promise<void>): Promise<void> {
    const failed = (error: unknown): void => {
      safely(() => {
        const { ending, decision } = endingOfSendFailure(error);
        for (const operation of operations.filter(({ ended }) => !ended)) {
          if (decision) operation.decide({ ...decision, reason: operation.maskText(decision.reason).text });
          this.connection.end(operation, ending);
        }
      });
    };
    try {
      const sending = send();
      sending?.then(undefined, failed);
      return sending;
    } catch (error) {
      failed(error);
      throw error;
    }
  }

  /** Over modern HTTP a request is cancelled, or cut off, with no message to say so. */
  #watchStream(operation: Operation, options: SendOptions): SendOptions {
    const { requestSignal, onRequestStreamEnd } = options;
    const end = (outcome: "timeout" | "cancelled" | "interrupted", text: string): void =>
      safely(() =>
        this.connection.end(
          operation,
          failure(outcome, outcome === "interrupted" ? "connection_closed" : outcome, text),
        ),
      );
    requestSignal?.addEventListener(
      "abort",
      () =>
        this.#timingOut
          ? end("timeout", "Request timed out")
          : end("cancelled", "The caller cancelled the request."),
      { once: true },
    );
    if (!onRequestStreamEnd) return options;
    return {
      ...options,
      onRequestStreamEnd(...parameters) {
        end("interrupted", "The response stream ended with no answer.");
        return onRequestStreamEnd(...parameters);
      },
    };
  }
}

function mayProceed(operation: Operation | Unjudged): operation is Operation & { refusal: undefined } {
  return operation.refusal === undefined;
}

/** A log line is no call, but its reader should know which call it belongs to. */
function inCurrentTrace(message: JsonObject): JsonObject {
  const scope = scopes.getStore();
  return scope ? withTraceContext(message, { scope, hostSpan: undefined }) : message;
}
