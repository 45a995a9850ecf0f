"use client";

import { useQueryStates } from "nuqs";
import { type ReactNode, useEffect, useState } from "react";
import { formatCount } from "../text/format.ts";
import { Recorded } from "../ui/recorded.tsx";
import { Failure, Loading, Notice } from "../ui/states.tsx";
import { ActiveFilters } from "./active-filters.tsx";
import { CallList, leftAtTop } from "./call-list.tsx";
import styles from "./calls.module.css";
import { FacetPanel } from "./facet-panel.tsx";
import { FILTER_PARSERS, type FilterProps } from "./filters.ts";
import { heldSearch, isPublicSearch } from "./held-search.ts";
import { NoCalls } from "./no-calls.tsx";
import { filtersKey, useCalls } from "./queries.ts";
import { Toolbar } from "./toolbar.tsx";

export function CallsPage(): ReactNode {
  const [address, change] = useQueryStates(FILTER_PARSERS, { history: "push" });
  const filters = { ...address, q: address.held ? (heldSearch(address.held) ?? "") : address.q };
  const listKey = filtersKey(filters);
  const [scrolledKey, setScrolledKey] = useState(leftAtTop(listKey) ? null : listKey);
  const [facetsOpen, setFacetsOpen] = useState(false);
  const live = scrolledKey !== listKey;
  const query = useCalls(filters, live);
  const { calls, unsearchedMaskKeyIds = [] } = query.data ?? {};

  // The collector may end a costly page early, even with no call in it.
  const { hasNextPage, isFetching, isError, fetchNextPage } = query;
  const stillLooking = calls?.length === 0 && hasNextPage && !isError;
  useEffect(() => {
    if (stillLooking && !isFetching) fetchNextPage();
  }, [stillLooking, isFetching, fetchNextPage]);

  const { held, q } = filters;
  useEffect(() => {
    if (held && q && calls && isPublicSearch(q, calls)) change({ q, held: null }, { history: "replace" });
  }, [held, q, calls, change]);

  const filterProps: FilterProps = { filters, change };
  return (
    <>
      <h1 className="visually-hidden">Calls</h1>
      <Toolbar {...filterProps} facetsOpen={facetsOpen} onToggleFacets={() => setFacetsOpen(!facetsOpen)} />
      <div className={styles.body} data-facets-open={facetsOpen}>
        <FacetPanel {...filterProps} live={live} hasCalls={Boolean(calls?.length)} />
        <div className={styles.results}>
          <ActiveFilters {...filterProps} />
          {calls && query.error && (
            <Notice tone="bad" role="alert">
              This list may be out of date or incomplete. {query.error.message}
            </Notice>
          )}
          {unsearchedMaskKeyIds.length > 0 && (
            <Notice tone="warn">
              Some calls in this range were masked under another key (
              <Recorded text={unsearchedMaskKeyIds.join(", ")} />
              ), so a search by value cannot find them.
            </Notice>
          )}
          {(query.isPending || stillLooking) && <Loading what="calls" />}
          {!calls && query.error && (
            <Failure title="The calls could not be loaded" error={query.error} onRetry={query.refetch} />
          )}
          {calls?.length === 0 && !hasNextPage && <NoCalls {...filterProps} />}
          {calls && calls.length > 0 && (
            <CallList
              key={listKey}
              listKey={listKey}
              calls={calls}
              live={live}
              summary={`${formatCount(calls.length, "call")}${query.hasNextPage ? " loaded, more below" : ""}`}
              onAtTop={(atTop) => setScrolledKey(atTop ? null : listKey)}
              onNearEnd={() => {
                if (hasNextPage && !query.isFetchingNextPage) fetchNextPage();
              }}
            />
          )}
        </div>
      </div>
    </>
  );
}
