import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "::1"];

export const isWildcard = (host: string): boolean => host === "0.0.0.0" || host === "::";

export const isLoopback = (host: string): boolean =>
  LOOPBACK_NAMES.includes(host.toLowerCase()) || (isIP(host) === 4 && host.startsWith("127."));

function nameIn(host: string): string {
  const [, bracketed, plain] = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/.exec(host) ?? [];
  return bracketed ?? plain ?? "";
}

/**
 * Gives the reason to refuse a request that another site's page made: directly (its `Origin`), or
 * by pointing its own name at this address (its `Host`). The port may differ, as through a tunnel.
 *
 * On a network, programs arrive under names that only DNS knows. There a probe, which learns
 * nothing, and a request that stands or falls by its token may use any name.
 */
export function foreignRequestCheck(
  listenHost: string,
  publicUrl?: string,
): (headers: IncomingHttpHeaders, isProbe?: boolean) => string | undefined {
  const everywhere = isWildcard(listenHost);
  const onNetwork = !isLoopback(listenHost);
  const published = publicUrl === undefined ? undefined : new URL(publicUrl);
  const names = new Set([...LOOPBACK_NAMES, (everywhere ? hostname() : listenHost).toLowerCase()]);
  if (published) names.add(nameIn(published.host));
  return (headers, isProbe = false) => {
    const host = headers.host?.toLowerCase() ?? "";
    const origin = headers.origin?.toLowerCase();
    if (onNetwork && origin === undefined && (isProbe || headers.authorization !== undefined))
      return undefined;
    const name = nameIn(host);
    if (!names.has(name) && !(everywhere && isIP(name)))
      return "The Host header does not name this collector. Use the address that it printed, or set its publicUrl to this one.";
    // The published name is known with its scheme, so a page that came from it without TLS is foreign.
    const isOwn =
      origin === published?.origin ||
      (host !== published?.host && origin?.replace(/^https?:\/\//, "") === host);
    if (origin !== undefined && !isOwn) return "Requests from pages of another origin are refused.";
    return undefined;
  };
}
