import type { Side } from "@tooltrail/record";
import { objectOf } from "../json.ts";
import { takeOverSdkTracing } from "../outlets/sdk-tracing.ts";
import type { Recorder } from "../recorder.ts";
import { watchVerifier } from "./http-exchange.ts";
import { isProtocol, isTransport, isVerifier, type SdkProtocol, type SdkTransport } from "./sdk-shapes.ts";
import { watchTimeouts } from "./timeouts.ts";
import { TransportTap } from "./transport.ts";

/**
 * Attaches one trail to servers, clients and transports. Doing so twice is the same as once, and the policy
 * applies if it did either time.
 */
export class Instrumenter {
  readonly #recorder: Recorder;
  readonly #taps = new WeakMap<object, TransportTap>();
  readonly #protocols = new WeakMap<object, { governed: boolean; tap?: TransportTap }>();

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  instrument(target: unknown, governed: boolean): void {
    // An McpServer holds its Server, through which every way of connecting it goes.
    const { server } = objectOf(target);
    if (isProtocol(server)) this.#instrumentProtocol(server, governed);
    else if (isProtocol(target)) this.#instrumentProtocol(target, governed);
    else if (isTransport(target)) this.#tap(target, governed);
    else if (isVerifier(target)) watchVerifier(target);
    else {
      throw new TypeError(
        "tooltrail: instrument() takes an McpServer, a Server, a Client, a transport or a token verifier of the MCP SDK.",
      );
    }
  }

  #instrumentProtocol(protocol: SdkProtocol, governed: boolean): void {
    const known = this.#protocols.get(protocol);
    const state = known ?? { governed };
    state.governed ||= governed;
    const attach = (transport: unknown): void => {
      if (!isTransport(transport)) return;
      state.tap = this.#tap(transport, state.governed, protocol.getServerVersion ? "client" : "server");
      state.tap.protocol = protocol;
    };
    attach(protocol.transport);
    if (known) return;

    this.#protocols.set(protocol, state);
    takeOverSdkTracing(protocol);
    watchTimeouts(protocol, () => state.tap?.connection);
    const { connect } = protocol;
    protocol.connect = (transport, ...rest) => {
      attach(transport);
      return connect.call(protocol, transport, ...rest);
    };
  }

  #tap(transport: SdkTransport, governed: boolean, side?: Side): TransportTap {
    let tap = this.#taps.get(transport);
    if (!tap) {
      tap = isTransport(transport._wire) ? this.#taps.get(transport._wire) : undefined;
      if (tap) tap.dispatchThrough(transport);
      else tap = new TransportTap(this.#recorder, transport, side);
      this.#taps.set(transport, tap);
    }
    const { link } = tap.connection;
    link.governed ||= governed;
    link.side = side ?? link.side;
    return tap;
  }
}
