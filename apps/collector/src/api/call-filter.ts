import { extentOfChain } from "../query/chain.ts";
import type { CallFilter } from "../store/call-filter.ts";
import type { Scope } from "../store/scope.ts";
import type { CallFilterParameters } from "./parameters.ts";
import type { Trail } from "./route.ts";

export async function filterOf(trail: Trail, scope: Scope, given: CallFilterParameters): Promise<CallFilter> {
  const { from, to, q, chainId, ...fields } = given;
  return {
    from,
    to,
    fields,
    chain: chainId === undefined ? undefined : await extentOfChain(scope, chainId),
    search: q ? { text: q, tokens: trail.masker.searchTokens(q) } : undefined,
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
