"use client";

import { useQuery } from "@tanstack/react-query";
import type { Chain } from "@tooltrail/record/api";
import { parseAsString, useQueryStates } from "nuqs";
import { type ReactNode, useMemo } from "react";
import { get, hasStatus } from "../api/client.ts";
import { Failure, Loading, NotFound, Notice } from "../ui/states.tsx";
import styles from "./chain.module.css";
import { ChainHeader } from "./chain-header.tsx";
import { DetailPanel } from "./detail/panel.tsx";
import type { ChainNode } from "./nodes.ts";
import { buildTree, findNode } from "./tree.ts";
import { Waterfall } from "./waterfall.tsx";

const ADDRESS = { id: parseAsString, call: parseAsString, span: parseAsString };
const REFRESH_MS = 3000;
const SETTLED_AFTER_MS = 60_000;

/** Each observer ships on its own schedule, so a young chain may still be missing some of them. */
function mayGrow(chain: Chain | undefined): boolean {
  return (chain?.calls ?? []).some(
    (call) => call.outcome === "running" || Date.now() - Date.parse(call.receivedAt) < SETTLED_AFTER_MS,
  );
}

export function ChainPage(): ReactNode {
  const [{ id, call, span }, setAddress] = useQueryStates(ADDRESS);
  const {
    data: chain,
    error,
    refetch,
  } = useQuery({
    queryKey: ["chain", id],
    queryFn: ({ signal }) => get<Chain>(`chains/${encodeURIComponent(id ?? "")}`, signal),
    enabled: Boolean(id),
    refetchInterval: (query) => mayGrow(query.state.data) && REFRESH_MS,
  });
  const tree = useMemo(() => chain && buildTree(chain), [chain]);

  if (!id) return <NotFound title="This address names no chain">Open a call to see its chain.</NotFound>;
  if (hasStatus(error, 404) || hasStatus(error, 400) || tree?.rows.length === 0) {
    return (
      <NotFound title="No such chain">
        Nothing in this workspace has that chain id. It may be mistyped, or not have arrived yet.
      </NotFound>
    );
  }
  if (!chain || !tree) {
    return error ? (
      <Failure title="The chain could not be loaded" error={error} onRetry={refetch} />
    ) : (
      <Loading what="the chain" />
    );
  }

  const wanted = call ?? span;
  const selected = wanted ? findNode(tree.rows, wanted) : undefined;
  function select(node: ChainNode | undefined): void {
    const key = node?.key ?? null;
    setAddress(node?.kind === "call" ? { call: key, span: null } : { call: null, span: key });
  }

  return (
    <div key={id} className={styles.page}>
      <div className={styles.chain}>
        <ChainHeader chain={chain} tree={tree} onSelect={select}>
          {error && (
            <Notice tone="bad" role="alert">
              This chain may be out of date. {error.message}
            </Notice>
          )}
          {wanted && !selected && (
            <Notice tone="warn">The row that this address selects is not among those shown.</Notice>
          )}
        </ChainHeader>
        <Waterfall tree={tree} selected={selected} onSelect={select} />
      </div>
      {selected && (
        <DetailPanel key={selected.key} node={selected} tree={tree} onClose={() => select(undefined)} />
      )}
    </div>
  );
}
