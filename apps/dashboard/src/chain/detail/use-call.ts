import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Call } from "@tooltrail/record/api";
import { get } from "../../api/client.ts";

/** One call with its payloads, for when the chain's answer does not hold them. */
export function useCall(id: string, enabled: boolean): UseQueryResult<Call> {
  return useQuery({
    queryKey: ["call", id],
    queryFn: ({ signal }) => get<Call>(`calls/${encodeURIComponent(id)}`, signal),
    enabled,
  });
}
