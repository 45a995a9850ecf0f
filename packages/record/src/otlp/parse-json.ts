import { OtlpError } from "./model.ts";

const utf8 = new TextDecoder();

/** A 64-bit field written as a number, which `JSON.parse` would round. Quotes inside strings are escaped, so none matches. */
const LONG_INTEGER = /((?:"intValue|UnixNano)"\s{0,64}:\s{0,64})(-?\d{16,20})(?=[\s,}])/g;

const [QUOTE, BACKSLASH, COMMA, BRACE, BRACKET] = Buffer.from('"\\,{[');

export function parseJson(body: Buffer, maxItems: number): unknown {
  if (body.length > maxItems && countItems(body) > maxItems) {
    throw new OtlpError(
      "too_large",
      `The body holds more than ${maxItems} JSON items. Send smaller batches, or send protobuf.`,
    );
  }
  const text = utf8.decode(body);
  if (text.trim() === "") return {};
  const exact = text.replace(LONG_INTEGER, '$1"$2"');
  try {
    return JSON.parse(exact);
  } catch (error) {
    // The engine's own message quotes the body.
    const position = / at position (\d+)(?: \(line .*\))?$/.exec(String(error))?.[1];
    const where = position ? ` (see line ${lineAt(exact, Number(position))})` : "";
    throw new OtlpError("malformed", `The body is not one valid JSON document in UTF-8${where}.`);
  }
}

/** Parsed, three bytes of `{},` take sixty, so the body's size alone does not bound the memory. */
function countItems(body: Buffer): number {
  let items = 0;
  let inString = false;
  for (let at = 0; at < body.length; at++) {
    const byte = body[at];
    if (byte === QUOTE) inString = !inString;
    else if (inString) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === COMMA || byte === BRACE || byte === BRACKET) items++;
  }
  return items;
}

function lineAt(text: string, position: number): number {
  let line = 1;
  for (let at = 0; at < position; at++) if (text[at] === "\n") line++;
  return line;
}
