/// <reference lib="es2024.string" />
import { codeAt, eachMatch, formHit, type Hit } from "./detect/hit.ts";
import { type Scrutiny, scan } from "./detect/scan.ts";
import { SCAN_MARGIN_CHARS } from "./limits.ts";
import { BINARY, markerEnd } from "./markers.ts";
import type { Pass } from "./pass.ts";
import { findQuotations, type Haystack } from "./quotations.ts";

const MAX_MARKER_CHARS = 58;
const INLINE_DATA = /(?<=;base64,)[\w+/-]{8,}={0,2}/g;

/** Cuts masked text short, never inside a marker or a surrogate pair. */
function truncate(pass: Pass, text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  pass.cut = true;
  const bracket = text.lastIndexOf("[", maxChars);
  if (bracket > maxChars - MAX_MARKER_CHARS && markerEnd(text, bracket) > maxChars)
    return text.slice(0, bracket);
  return text.slice(0, (codeAt(text, maxChars) & 0xfc00) === 0xdc00 ? maxChars - 1 : maxChars);
}

function findInlineData(text: string, hits: Hit[]): void {
  eachMatch(INLINE_DATA, text, ({ 0: data, index }) => {
    hits.unshift(formHit(text, index, index + data.length, BINARY));
  });
}

/** Text that is kept: masked, less what `quoted` holds, and only then cut to `maxChars`. */
export function keepText(
  pass: Pass,
  text: string,
  maxChars: number,
  scrutiny: Scrutiny,
  quoted?: Haystack,
): string {
  const window = text.slice(0, maxChars + SCAN_MARGIN_CHARS);
  let hits = scan(window, pass.rules, scrutiny);
  if (window.includes(";base64,")) findInlineData(window, hits);
  if (quoted !== undefined) hits = hits.concat(findQuotations(window, hits, quoted));
  if (window.length < text.length) pass.cut = true;
  // One marker more than is kept, so that `truncate` sees the whole of any that lies across the cut.
  const masked = hits.length === 0 ? window : pass.replace(window, hits, maxChars + MAX_MARKER_CHARS);
  return truncate(pass, masked, maxChars).toWellFormed();
}
