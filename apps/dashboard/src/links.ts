import type { FilterField } from "@tooltrail/record";

export function chainHref(chainId: string, callId: string): string {
  return `/chain/?${new URLSearchParams({ id: chainId, call: callId })}`;
}

/** Every call that matches, at any time and of any method. */
export function callsHref(name: FilterField | "q" | "chainId", value: string): string {
  return `/?${new URLSearchParams({ [name]: value, traffic: "all", range: "all" })}`;
}
