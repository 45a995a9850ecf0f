/** Text with one layer of escapes undone, and the way back to positions in the original. */
export interface Decoded {
  text: string;
  edits: Edit[];
}

interface Edit {
  start: number;
  end: number;
  sourceStart: number;
  sourceEnd: number;
}

/** Layers undone: a URL inside JSON inside a log line has three. */
export const MAX_ENCODING_LAYERS = 3;

const ESCAPE = new RegExp(
  [
    /%[C-Fc-f][\dA-Fa-f](?:%[89ABab][\dA-Fa-f]){1,3}|%[\dA-Fa-f]{2}/,
    /\\(?:u[\dA-Fa-f]{4}|x[\dA-Fa-f]{2}|[nrt"'\\/])/,
    /&(?:#\d{1,5}|#x[\dA-Fa-f]{1,4}|amp|quot|apos|nbsp|lt|gt);/,
    /=\?base64\?[A-Za-z\d+/]*={0,2}\?=/,
    / ?[[(](?:at|dot)[\])] ?/,
    // Typographic spaces and dashes, invisible characters and full-width forms.
    /[\u00a0\u00ad\u2000-\u2015\u202f\u2060\u2212\u3000\ufeff\uff01-\uff5e]/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);

const NAMED: Record<string, string> = {
  n: "\n",
  r: "\r",
  t: "\t",
  amp: "&",
  quot: '"',
  apos: "'",
  nbsp: " ",
  lt: "<",
  gt: ">",
};

function plainCharacter(code: number): string {
  if (code > 0xff00) return String.fromCharCode(code - 0xfee0);
  if ((code >= 0x2010 && code <= 0x2015) || code === 0x2212) return "-";
  const invisible = (code >= 0x200b && code <= 0x200f) || code === 0xad || code === 0x2060 || code === 0xfeff;
  return invisible ? "" : " ";
}

function fromHex(digits: string): string {
  return String.fromCharCode(Number.parseInt(digits, 16));
}

function decodeOne(sequence: string): string {
  if (sequence.length === 1) return plainCharacter(sequence.charCodeAt(0));
  const body = sequence.slice(1);
  switch (sequence[0]) {
    case "%":
      return body.length === 2 ? fromHex(body) : Buffer.from(body.replaceAll("%", ""), "hex").toString();
    case "\\":
      return body.length > 1 ? fromHex(body.slice(1)) : (NAMED[body] ?? body);
    case "&":
      return NAMED[body.slice(0, -1)] ?? String.fromCharCode(Number(`0${body.slice(1, -1)}`));
    case "=":
      return Buffer.from(sequence.slice("=?base64?".length, -2), "base64").toString();
    default:
      return body.includes("at") ? "@" : ".";
  }
}

/** Undoes one layer of escapes. Returns nothing when there is none. */
export function decode(source: string): Decoded | undefined {
  ESCAPE.lastIndex = 0;
  let match = ESCAPE.exec(source);
  if (match === null) return undefined;
  const edits: Edit[] = [];
  let text = "";
  let sourceEnd = 0;
  for (; match !== null; match = ESCAPE.exec(source)) {
    text += source.slice(sourceEnd, match.index);
    const start = text.length;
    text += decodeOne(match[0]);
    sourceEnd = match.index + match[0].length;
    edits.push({ start, end: text.length, sourceStart: match.index, sourceEnd });
  }
  return { text: text + source.slice(sourceEnd), edits };
}

export function decodeFully(source: string): string {
  let text = source;
  for (let layer = 0; layer < MAX_ENCODING_LAYERS; layer++) {
    const decoded = decode(text);
    if (decoded === undefined) break;
    text = decoded.text;
  }
  return text;
}

/** Where the decoded character at `index` starts or ends in the original. */
export function sourcePosition({ edits }: Decoded, index: number, side: "start" | "end"): number {
  let low = 0;
  let high = edits.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((edits[middle] as Edit).start <= index) low = middle + 1;
    else high = middle;
  }
  const edit = low > 0 ? edits[low - 1] : undefined;
  if (edit !== undefined && index < edit.end) return side === "start" ? edit.sourceStart : edit.sourceEnd;
  return index + (edit === undefined ? 0 : edit.sourceEnd - edit.end) + (side === "start" ? 0 : 1);
}
