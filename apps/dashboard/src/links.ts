import type { FilterField } from "@tooltrail/record";

/** The workspace lives in the address, so that each tab has its own and a shared link names it. */
export function inWorkspace(href: string): string {
  const workspace = new URLSearchParams(location.search).get("workspace");
  if (!workspace) return href;
  return `${href}${href.includes("?") ? "&" : "?"}${new URLSearchParams({ workspace })}`;
}

export function chainHref(chainId: string, callId: string): string {
  return inWorkspace(`/chain/?${new URLSearchParams({ id: chainId, call: callId })}`);
}

/** Every call that matches, at any time and of any method. */
export function callsHref(name: FilterField | "q" | "chainId", value: string): string {
  return inWorkspace(`/?${new URLSearchParams({ [name]: value, traffic: "all", range: "all" })}`);
}
