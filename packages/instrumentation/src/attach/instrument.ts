import { objectOf } from "../json.ts";
import { takeOverSdkTracing } from "../outlets/sdk-tracing.ts";
import type { Recorder } from "../recorder.ts";
import { isProtocol, isTransport, type SdkProtocol, type SdkTransport } from "./sdk-shapes.ts";
import { TransportTap } from "./transport.ts";

/** Attaches one trail to servers, clients and transports. Doing so twice is the same as once. */
export class Instrumenter {
  readonly #recorder: Recorder;
  readonly #taps = new WeakMap<object, TransportTap>();
  readonly #protocols = new WeakSet<object>();

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  instrument(target: unknown, governed: boolean): void {
    // An McpServer holds its Server, through which every way of connecting it goes.
    const { server } = objectOf(target);
    if (isProtocol(server)) this.#instrumentProtocol(server, governed);
    else if (isProtocol(target)) this.#instrumentProtocol(target, governed);
    else if (isTransport(target)) this.#tap(target, governed);
    else {
      throw new TypeError(
        "tooltrail: instrument() takes an McpServer, a Server, a Client or a transport of the MCP SDK.",
      );
    }
  }

  #instrumentProtocol(protocol: SdkProtocol, governed: boolean): void {
    if (this.#protocols.has(protocol)) return;
    this.#protocols.add(protocol);
    takeOverSdkTracing(protocol);
    const side = protocol.getServerVersion ? "client" : "server";
    let tap: TransportTap | undefined;
    const attach = (transport: unknown): void => {
      if (!isTransport(transport)) return;
      tap = this.#tap(transport, governed);
      tap.protocol = protocol;
      tap.connection.link.side = side;
    };

    const { connect, _setupTimeout: setUpTimeout } = protocol;
    protocol.connect = (transport, ...rest) => {
      attach(transport);
      return connect.call(protocol, transport, ...rest);
    };
    // A modern HTTP client aborts a request in the same way whether it timed out or was cancelled.
    if (setUpTimeout && side === "client") {
      protocol._setupTimeout = (id, ms, totalMs, onTimeout, ...rest) =>
        setUpTimeout.call(
          protocol,
          id,
          ms,
          totalMs,
          () => (tap ? tap.whileTimingOut(onTimeout) : onTimeout()),
          ...rest,
        );
    }
    attach(protocol.transport);
  }

  #tap(transport: SdkTransport, governed: boolean): TransportTap {
    const wireTap = isTransport(transport._wire) && this.#taps.get(transport._wire);
    if (wireTap) wireTap.passive = true;
    const tap = this.#taps.get(transport) ?? new TransportTap(this.#recorder, transport, governed);
    this.#taps.set(transport, tap);
    return tap;
  }
}
