import type { Side } from "@tooltrail/record";
import { scopes } from "../context.ts";
import { isObject, type JsonObject, objectOf, textOf } from "../json.ts";
import { refusalResponse } from "../protocol/admission.ts";
import { Connection } from "../protocol/connection.ts";
import { refusal } from "../protocol/gate.ts";
import { type Direction, type Envelope, META, NO_ENVELOPE, TOOL_CALL } from "../protocol/link.ts";
import type { Operation } from "../protocol/operation.ts";
import { withTraceContext } from "../protocol/propagate.ts";
import type { Recorder } from "../recorder.ts";
import { safely, warnOfFault } from "../warn.ts";
import { watchBearerToken, watchSending, watchStream } from "./delivery.ts";
import { exchangeFindings, markExchangeRecorded } from "./http-exchange.ts";
import { interceptCallback } from "./intercept.ts";
import { watchLifecycle } from "./lifecycle.ts";
import {
  commandOf,
  envelopeOf,
  isStdioQueue,
  kindOfTransport,
  type MessageHandler,
  type SdkProtocol,
  type SdkTransport,
  type SendOptions,
  sessionIdOf,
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
  /** Requests that wait in `serveStdio`'s queue, on their way from this transport to a server. */
  #queued: WeakMap<object, Operation> | undefined;
  readonly #transport: SdkTransport;
  readonly #send: SdkTransport["send"];
  /** A v1 HTTP client sends a message again, through us, after a 401. */
  #alreadySent: WeakSet<object> | undefined;

  constructor(recorder: Recorder, transport: SdkTransport, side: Side | undefined) {
    const connection = new Connection(recorder, {
      side: side ?? (transport._serverParams || transport._url ? "client" : undefined),
      transport: kindOfTransport(transport),
      governed: false,
      serverUrl: transport._url instanceof URL ? transport._url : undefined,
      command: commandOf(transport),
      sessionId: () => sessionIdOf(transport),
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
    watchBearerToken(transport, connection.link);
    watchLifecycle(transport, connection);
    watchStdioSubscriptions(transport, connection);
  }

  /** Gives the handlers behind one of `serveStdio`'s channels the calls that were recorded here. */
  dispatchThrough(channel: SdkTransport): void {
    interceptCallback<MessageHandler>(channel, "onmessage", (handler, message, extra) => {
      const operation = this.#queued?.get(objectOf(message));
      return operation ? this.#runHandler(operation, handler, message, extra) : handler(message, extra);
    });
  }

  #follow(direction: Direction, message: unknown, envelope: Envelope): Operation | Unjudged | undefined {
    const { connection } = this;
    try {
      return connection.follow(direction, message, envelope);
    } catch (error) {
      warnOfFault(error);
      const { gate, strict } = connection.recorder;
      const { method, id, params } = objectOf(message);
      if (method !== TOOL_CALL || !(strict || (gate && connection.link.governed))) return undefined;
      const version = textOf(objectOf(objectOf(params)._meta)[META.protocolVersion]);
      const decision = refusal("not_evaluated", "The call could not be judged or recorded.");
      return { refusal: refusalResponse(id, objectOf(params), decision, version) };
    }
  }

  #onMessage(handler: MessageHandler, message: unknown, extra: unknown): unknown {
    const envelope = envelopeOf(extra);
    if (envelope.header) markExchangeRecorded();
    const operation = this.#follow("received", message, envelope);
    if (!operation) return handler(message, extra);
    if (envelope.header && mayProceed(operation) && !operation.ended) {
      for (const decision of exchangeFindings()?.decisions ?? [])
        safely(() => operation.recordDecision(decision));
    }

    // Synchronous unless strict mode waits: v2 picks some HTTP statuses during this very call.
    if (!operation.cleared) return this.#dispatch(operation, handler, message, extra);
    return void operation.cleared
      .then(() => operation.ended || this.#dispatch(operation, handler, message, extra))
      .catch(warnOfFault);
  }

  #dispatch(
    operation: Operation | Unjudged,
    handler: MessageHandler,
    message: unknown,
    extra: unknown,
  ): unknown {
    if (!mayProceed(operation)) return this.#refuse(operation, (response) => this.#transport.send(response));
    if (!isStdioQueue(this.#transport, handler)) return this.#runHandler(operation, handler, message, extra);
    // The queue would run other requests' handlers in this one's context.
    this.#queued ??= new WeakMap();
    this.#queued.set(objectOf(message), operation);
    return handler(message, extra);
  }

  #runHandler(
    { scope, hostSpan }: Operation,
    handler: MessageHandler,
    message: unknown,
    extra: unknown,
  ): unknown {
    if (!hostSpan) return scopes.run(scope, handler, message, extra);
    return hostSpan.run(() => scopes.run(scope, handler, message, extra), this.protocol === undefined);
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
      const run = (): Promise<void> => this.#send(outgoing, options && watchStream(operation, options));
      return watchSending([operation], hostSpan ? () => hostSpan.run(run, false) : run);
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
      else if (!operation.cleared || !operation.ended) {
        outgoing.push(safely(() => withTraceContext(objectOf(message), operation)) ?? message);
        operations.push(operation);
      }
    }
    if (outgoing.length === 0 && batch.length > 0) return;
    this.#alreadySent?.add(outgoing);
    return watchSending(operations, () => this.#send(outgoing, options));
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
}

function mayProceed(operation: Operation | Unjudged): operation is Operation & { refusal: undefined } {
  return operation.refusal === undefined;
}

/** A log line is no call, but its reader should know which call it belongs to. */
function inCurrentTrace(message: JsonObject): JsonObject {
  const scope = scopes.getStore();
  return (scope && safely(() => withTraceContext(message, { scope, hostSpan: undefined }))) ?? message;
}
