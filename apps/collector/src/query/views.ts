import { type CallIdParts, formatCallId, type Row } from "@tooltrail/record";
import { callKeyOf, compareCallKeys } from "../store/call-key.ts";
import { type Link, receivingLink, sendingLink } from "../store/calls.ts";

/** All that one observer said about one call. */
export interface View {
  id: string;
  key: CallIdParts;
  /** Oldest word first. */
  rows: Row[];
  /** Gives the call its trace and span ids. */
  first: Row;
  /** Has the last word on everything else. */
  last: Row;
}

/** The views of one call, from the caller to the receiver. */
export type Hop = readonly [View, ...View[]];

export const receiverOf = (hop: Hop): View => hop.at(-1) ?? hop[0];

const byWord = (a: Row, b: Row): number =>
  a.step - b.step || Number(b.recovered) - Number(a.recovered) || a.shard - b.shard || a.index - b.index;

/** Groups rows of kind `call`, earliest call first. */
export function toViews(rows: readonly Row[]): View[] {
  const views = new Map<string, View>();
  for (const row of rows.toSorted(byWord)) {
    const key = callKeyOf(row);
    const id = formatCallId(key);
    const view = views.get(id) ?? { id, key, rows: [], first: row, last: row };
    view.rows.push(row);
    view.last = row;
    views.set(id, view);
  }
  return [...views.values()].sort((a, b) => compareCallKeys(a.key, b.key));
}

export const linkName = (link: Link | undefined): string | undefined => link && JSON.stringify(link);

/**
 * Pairs views, given earliest first, one to one. Of all that offer a link only the earliest sender
 * and the earliest receiver hold it, so a caller that reuses ids gets a call of its own each time.
 * Two proxies never pair: both received a request, and only a caller's word says it was the same.
 */
export function pairViews(views: readonly View[]): Hop[] {
  const senders = holders(views, sendingLink);
  const next = new Map<View, View>();
  for (const [link, receiver] of holders(views, receivingLink)) {
    const sender = senders.get(link);
    if (!sender || sender === receiver) continue;
    const shown =
      link === linkName(sendingLink(sender.first)) && link === linkName(receivingLink(receiver.first));
    if (shown && !(sender.first.side === "proxy" && receiver.first.side === "proxy"))
      next.set(sender, receiver);
  }
  const followers = new Set(next.values());
  return views
    .filter((view) => !followers.has(view))
    .map((caller) => {
      const hop: [View, ...View[]] = [caller];
      for (let view = next.get(caller); view; view = next.get(view)) hop.push(view);
      return hop;
    });
}

function holders(views: readonly View[], linkOf: (row: Row) => Link | undefined): Map<string, View> {
  const earliest = new Map<string, View>();
  for (const view of views) {
    for (const row of view.rows) {
      const link = linkName(linkOf(row));
      if (link && !earliest.has(link)) earliest.set(link, view);
    }
  }
  return earliest;
}
