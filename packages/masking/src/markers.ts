/** The class of withheld free text, which says nothing about what the text holds. */
export const TEXT = "text";
export const BINARY = "binary";
export const SECRET = "secret";
/** A position in a list. It may encode anything, so it is masked, but it is no finding. */
export const CURSOR = "cursor";

export const UNREADABLE = "[unreadable]";

export const CLASS_NAME = /^[A-Za-z][\w-]{0,31}$/;

const MARKER =
  /\[(?:[A-Za-z][\w-]{0,31}:[0-9a-f]{12}(?::\d{1,10})?|number|boolean|cut|cycle|unreadable|\+\d{1,10} more)\]/y;
const MARKERS = new RegExp(MARKER, "g");
const OPENING_BRACKET = 91;

/** Where the marker that starts at `index` ends, or -1. */
export function markerEnd(text: string, index: number): number {
  if (index >= text.length || text.charCodeAt(index) !== OPENING_BRACKET) return -1;
  MARKER.lastIndex = index;
  return MARKER.test(text) ? MARKER.lastIndex : -1;
}

export function isMarker(text: string): boolean {
  return markerEnd(text, 0) === text.length;
}

/** Puts a zero for each marker, so that text masked before is judged by what is left of it. */
export function withoutMarkers(text: string): string {
  return text.includes("[") ? text.replace(MARKERS, "0") : text;
}

/** Overwrites markers with filler of the same length. */
export function blankMarkers(text: string, filler: string): string {
  return text.replace(MARKERS, (marker) => filler.repeat(marker.length));
}

export function moreMarker(count: number): string {
  return `[+${count} more]`;
}
