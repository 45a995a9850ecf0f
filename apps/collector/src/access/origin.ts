import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "::1"];

export const isWildcard = (host: string): boolean => host === "0.0.0.0" || host === "::";

/**
 * Gives the reason to refuse a request that another site's page made: directly (its `Origin`), or
 * by pointing its own name at this address (its `Host`). The port may differ, as through a tunnel.
 */
export function foreignRequestCheck(
  listenHost: string,
): (headers: IncomingHttpHeaders) => string | undefined {
  const everywhere = isWildcard(listenHost);
  const names = new Set([...LOOPBACK_NAMES, (everywhere ? hostname() : listenHost).toLowerCase()]);
  return ({ host = "", origin }) => {
    const [, bracketed, plain] = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/.exec(host.toLowerCase()) ?? [];
    const name = bracketed ?? plain ?? "";
    if (!names.has(name) && !(everywhere && isIP(name)))
      return "The Host header does not name this collector. Use the address that it printed.";
    if (origin !== undefined && origin.toLowerCase().replace(/^https?:\/\//, "") !== host.toLowerCase())
      return "Requests from pages of another origin are refused.";
    return undefined;
  };
}
