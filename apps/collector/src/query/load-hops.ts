import { type CallIdParts, formatCallId, type Row } from "@tooltrail/record";
import type { CallFilter } from "../store/call-filter.ts";
import {
  findLinkHolders,
  type Link,
  type LinkFields,
  readCallRows,
  receivingLink,
  sendingLink,
} from "../store/calls.ts";
import type { Selection } from "../store/columns.ts";
import type { Scope } from "../store/scope.ts";
import { type Hop, linkName, pairViews, toViews } from "./views.ts";

export interface Wanted {
  keys: readonly CallIdParts[];
  /** Rows of those calls that are at hand; they save a round of queries. */
  hints?: readonly LinkFields[];
  selection: Selection;
  filter?: CallFilter;
}

/** Reads the wanted calls with all their views, and says which rows satisfy the filter. */
export async function loadHops(
  scope: Scope,
  { keys, hints = [], selection, filter }: Wanted,
): Promise<{ hops: Hop[]; matching: Set<Row> }> {
  const wantedIds = new Set(keys.map(formatCallId));
  const newKeys = onlyOnce(formatCallId);
  const newLinks = onlyOnce<Link>(linkName);
  const rows: Row[] = [];
  const matching = new Set<Row>();
  let hops: Hop[];
  let links = newLinks(hints.flatMap(linksOf));
  do {
    const unread = newKeys([...keys, ...(await findLinkHolders(scope, links))]);
    for (const { row, matches } of await readCallRows(scope, unread, selection, filter)) {
      rows.push(row);
      if (matches) matching.add(row);
    }
    hops = pairViews(toViews(rows)).filter((hop) => hop.some(({ id }) => wantedIds.has(id)));
    // A proxy, or a first round with other ids, leads on to links that nobody has looked up yet.
    links = newLinks(hops.flat().flatMap(({ first }) => linksOf(first)));
  } while (links.length > 0);
  return { hops, matching };
}

const linksOf = (row: LinkFields): Link[] =>
  [sendingLink(row), receivingLink(row)].filter((link) => link !== undefined);

/** A filter that lets each item through the first time that it is seen. */
export function onlyOnce<Item>(nameOf: (item: Item) => unknown): (items: readonly Item[]) => Item[] {
  const seen = new Set<unknown>();
  return (items) =>
    items.filter((item) => {
      const name = nameOf(item);
      return !seen.has(name) && seen.add(name);
    });
}
