import {
  type InfiniteData,
  keepPreviousData,
  type UseInfiniteQueryResult,
  type UseQueryResult,
  useInfiniteQuery,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import type { FilterField } from "@tooltrail/record";
import type { Call, CallPage, Facets } from "@tooltrail/record/api";
import { useEffect, useEffectEvent } from "react";
import { get } from "../api/client.ts";
import { apiParams, type Filters } from "./filters.ts";

const PAGE_SIZE = 100;
const REFRESH_MS = 2000;
const FACET_REFRESH_MS = 6000;

/** Later pages keep the first one's clock, so that a relative range does not move under the cursor. */
type PageParam = { cursor: string; nowMs: number } | null;
type TimedPage = CallPage & { nowMs: number };

interface Listed {
  calls: Call[];
  unsearchedMaskKeyIds: string[];
}

const flatten = ({ pages }: InfiniteData<TimedPage>): Listed => ({
  calls: pages.flatMap((page) => page.calls),
  unsearchedMaskKeyIds: [...new Set(pages.flatMap((page) => page.unsearchedMaskKeyIds ?? []))],
});

/** The same for the same question, however the address spells it. */
export const filtersKey = (filters: Filters): string => JSON.stringify({ ...filters, held: null });

export function useCalls(filters: Filters, live: boolean): UseInfiniteQueryResult<Listed> {
  const client = useQueryClient();
  const queryKey = ["calls", filtersKey(filters)];

  // A refresh fetches every loaded page again, and at the top only the first is in sight.
  const dropLaterPages = useEffectEvent(() => {
    client.setQueryData<InfiniteData<TimedPage>>(
      queryKey,
      (data) => data && { pages: data.pages.slice(0, 1), pageParams: data.pageParams.slice(0, 1) },
    );
  });
  useEffect(() => {
    if (live) dropLaterPages();
  }, [live]);

  return useInfiniteQuery({
    queryKey,
    initialPageParam: null as PageParam,
    async queryFn({ pageParam, signal }): Promise<TimedPage> {
      const nowMs = pageParam?.nowMs ?? Date.now();
      const params = apiParams(filters, nowMs);
      params.set("limit", String(PAGE_SIZE));
      if (pageParam) params.set("cursor", pageParam.cursor);
      return { ...(await get<CallPage>(`calls?${params}`, signal)), nowMs };
    },
    getNextPageParam: ({ nextCursor, nowMs }) => (nextCursor ? { cursor: nextCursor, nowMs } : null),
    select: flatten,
    refetchInterval: live && REFRESH_MS,
    refetchOnMount: live,
  });
}

/** Tells a workspace without calls from filters that match none. */
export function useAnyCall(): UseQueryResult<boolean> {
  return useQuery({
    queryKey: ["any-call"],
    queryFn: async ({ signal }) => (await get<CallPage>("calls?limit=1", signal)).calls.length > 0,
    refetchInterval: (query) => !query.state.data && REFRESH_MS,
  });
}

interface FacetRequest {
  fields: FilterField[];
  /** A field's own filter is left out of its counts, so that a second value can be added. */
  except?: FilterField;
  enabled?: boolean;
  live: boolean;
}

export function useFacets(
  filters: Filters,
  { fields, except, enabled = true, live }: FacetRequest,
): UseQueryResult<Facets> {
  return useQuery({
    queryKey: ["facets", fields, except, apiParams(filters, 0, except).toString()],
    queryFn: ({ signal }) =>
      get<Facets>(`facets?fields=${fields.join(",")}&${apiParams(filters, Date.now(), except)}`, signal),
    enabled,
    placeholderData: keepPreviousData,
    refetchInterval: live && FACET_REFRESH_MS,
  });
}
