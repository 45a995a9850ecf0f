import { objectOf } from "../json.ts";
import type { Connection } from "../protocol/connection.ts";
import { LISTEN, META, NO_ENVELOPE } from "../protocol/link.ts";
import { safely } from "../warn.ts";
import { isTransport, type SdkTransport } from "./sdk-shapes.ts";

/**
 * `serveStdio` answers `subscriptions/listen` itself, past the server's channel. The request may have
 * come before the server existed, so it is recorded from its acknowledgement.
 */
export function watchStdioSubscriptions({ _wire: wire }: SdkTransport, connection: Connection): void {
  if (!isTransport(wire)) return;
  const isListening = (id: unknown): boolean => connection.open.received.find(id)?.record.method === LISTEN;

  const send = wire.send.bind(wire);
  wire.send = (message, options) => {
    safely(() => {
      const { method, id, params } = objectOf(message);
      if (method === undefined && isListening(id)) connection.follow("sent", message, NO_ENVELOPE);
      if (method !== "notifications/subscriptions/acknowledged" || connection.isClosed) return;
      const { _meta, ...granted } = objectOf(params);
      connection.follow(
        "received",
        { id: objectOf(_meta)[META.subscriptionId], method: LISTEN, params: granted },
        NO_ENVELOPE,
      );
    });
    return send(message, options);
  };
  const receive = wire.onmessage;
  wire.onmessage = (message, extra) => {
    const { method, params } = objectOf(message);
    if (method === "notifications/cancelled" && isListening(objectOf(params).requestId)) {
      safely(() => connection.follow("received", message, NO_ENVELOPE));
    }
    return receive?.(message, extra);
  };
}
