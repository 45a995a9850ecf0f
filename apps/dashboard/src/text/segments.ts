/** Splits recorded text into what is drawn differently: masked values and invisible characters. */

export interface Mask {
  class: string;
  token: string;
  /** Of withheld text or binary data. */
  length?: number;
}

export type Segment =
  { kind: "text"; text: string } | { kind: "invisible"; text: string } | { kind: "mask"; mask: Mask };

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Default_Ignorable_Code_Point}\u2800]|(?! )\p{Z}/gu;
const MASK = /\[([A-Za-z][\w-]{0,31}):([0-9a-f]{12})(?::(\d{1,10}))?\]/gu;
const SPECIAL = new RegExp(`${MASK.source}|${INVISIBLE.source}`, "gu");

function codePoint(character: string): string {
  return `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
}

/** For places that take only a string, such as a tooltip. */
export function revealInvisible(text: string): string {
  return text.replace(INVISIBLE, (character) => `<${codePoint(character)}>`);
}

export function segmentsOf(text: string, { multiline = false } = {}): Segment[] {
  const segments: Segment[] = [];
  let end = 0;
  for (const match of text.matchAll(SPECIAL)) {
    const [whole, valueClass, token, length] = match;
    if (multiline && (whole === "\n" || whole === "\t")) continue;
    if (match.index > end) segments.push({ kind: "text", text: text.slice(end, match.index) });
    segments.push(
      valueClass && token
        ? { kind: "mask", mask: { class: valueClass, token, ...(length && { length: Number(length) }) } }
        : { kind: "invisible", text: codePoint(whole) },
    );
    end = match.index + whole.length;
  }
  if (end < text.length) segments.push({ kind: "text", text: text.slice(end) });
  return segments;
}
