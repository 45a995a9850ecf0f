import { hash } from "node:crypto";
import { extentOfChain } from "../query/chain.ts";
import type { CallFilter, Search } from "../store/call-filter.ts";
import type { Scope } from "../store/scope.ts";
import type { CallFilterParameters } from "./parameters.ts";
import type { Trail } from "./route.ts";

/** The digits in about one span id of 10,000 pass for a card number. */
const RECORD_ID = /^(?:[0-9a-f]{32}|(?!\d+$)[0-9a-f]{16})$/i;

function searchFor({ masker }: Trail, q: string): Search {
  const { found } = masker.text(q);
  const isAddress = found.length > 0 && found.every((pair) => pair.startsWith("email:"));
  return {
    text: found.length === 0 || RECORD_ID.test(q) ? q : undefined,
    identityDigest: isAddress
      ? hash(
          "sha256",
          q.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
        )
      : undefined,
    tokens: masker.searchTokens(q),
  };
}

export async function filterOf(trail: Trail, scope: Scope, given: CallFilterParameters): Promise<CallFilter> {
  const { from, to, q, chainId, ...fields } = given;
  return {
    from,
    to,
    fields,
    chain: chainId === undefined ? undefined : await extentOfChain(scope, chainId),
    search: q ? searchFor(trail, q) : undefined,
  };
}

/** A filter as the ledger keeps it: what may be a value or name a person is there only as its tokens. */
export function recordedFilter({ masker }: Trail, { q, user, ...rest }: CallFilterParameters): object {
  return {
    ...rest,
    ...(q && { qTokens: masker.searchTokens(q) }),
    ...(user && { userTokens: user.flatMap((name) => masker.searchTokens(name)) }),
  };
}
