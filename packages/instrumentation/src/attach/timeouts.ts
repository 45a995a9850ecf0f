import type { Connection } from "../protocol/connection.ts";
import { failure } from "../protocol/endings.ts";
import { safely } from "../warn.ts";
import type { SdkProtocol } from "./sdk-shapes.ts";

/**
 * Learns of timeouts from the SDK's own timers. On the wire, a modern HTTP client's timeout looks like
 * any cancellation, and `maxTotalTimeout` looks like nothing at all.
 */
export function watchTimeouts(protocol: SdkProtocol, connectionOf: () => Connection | undefined): void {
  const { _setupTimeout: setUp, _resetTimeout: reset } = protocol;
  const timedOut = (id: unknown, text: string): void =>
    safely(() => {
      const operation = connectionOf()?.open.sent.findLatest(id);
      operation?.connection.end(operation, failure("timeout", "timeout", text));
    });
  if (setUp) {
    protocol._setupTimeout = (id, ms, totalMs, onTimeout, resetsOnProgress) => {
      const giveUp = (): void => {
        timedOut(id, "Request timed out");
        onTimeout();
      };
      setUp.call(protocol, id, ms, totalMs, giveUp, resetsOnProgress);
    };
  }
  if (reset) {
    protocol._resetTimeout = (id) => {
      try {
        return reset.call(protocol, id);
      } catch (error) {
        timedOut(id, "Maximum total timeout exceeded");
        throw error;
      }
    };
  }
}
