import type { Masker } from "@tooltrail/masking";
import { isObject, textOf } from "../json.ts";

/** How one end of a connection names itself. Nobody verifies it. */
export interface Peer {
  name: string;
  version: string;
}

export const UNNAMED: Peer = { name: "", version: "" };

export function peerOf(masker: Masker, info: unknown): Peer | undefined {
  if (!isObject(info)) return undefined;
  return { name: masker.label(textOf(info.name)), version: masker.label(textOf(info.version)) };
}
