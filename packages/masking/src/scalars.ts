import { hasCardIssuer } from "./detect/numbers.ts";
import { scan } from "./detect/scan.ts";
import { isStatus } from "./identifiers.ts";
import { quote } from "./json.ts";
import type { Role } from "./keys.ts";
import { MAX_CONTENT_CHARS, MAX_HASHED_CHARS, MAX_IDENTIFIER_CHARS } from "./limits.ts";
import { BINARY } from "./markers.ts";
import type { Pass } from "./pass.ts";
import type { Haystack } from "./quotations.ts";
import type { SchemaWords } from "./schema.ts";
import { keepField, keepScanned } from "./strings.ts";
import { keepText } from "./text.ts";
import type { CaptureLevel } from "./types.ts";

/** No detector matches a bare number below this. */
const SMALLEST_DETECTED = 1e11;
const BASE64_LINE = /^(?=[^a-z]{0,255}[a-z])(?=[^A-Z]{0,255}[A-Z])[A-Za-z\d+/]{256}/;

const ERROR_NAME = /^[A-Za-z]{0,48}(?:Error|Exception)$/;

function isOutcome(role: Role): boolean {
  return role === "status" || role === "maybeStatus";
}

/** A string that no key rule claims, as JSON. `quoted` is what kept text must not repeat. */
export function stringJson(
  pass: Pass,
  text: string,
  role: Role,
  level: CaptureLevel,
  schema: SchemaWords | undefined,
  quoted: Haystack | undefined,
): string {
  if (text.length > 256 && BASE64_LINE.test(text)) return `"${pass.binary(text)}"`;
  if (level === "content" && (role !== "name" || ERROR_NAME.test(text)))
    return quote(keepText(pass, text, MAX_CONTENT_CHARS, "kept", quoted));
  if (level !== "shape" || isOutcome(role)) {
    const isPublic = text.length <= MAX_IDENTIFIER_CHARS && schema?.enums.has(text) === true;
    if (isPublic || isStatus(text, role)) return quote(keepScanned(pass, text));
    const kept = level === "shape" ? undefined : keepField(pass, text, role);
    if (kept !== undefined) return quote(kept);
  }
  return `"${level === "content" ? pass.mask("name", text) : pass.withhold(text)}"`;
}

/** The class that the detectors give a number, or "". */
export function classOfNumber(pass: Pass, value: number | bigint): string {
  if (value < SMALLEST_DETECTED && pass.rules.patterns.length === 0) return "";
  const digits = String(value).slice(0, MAX_IDENTIFIER_CHARS);
  // Parsing has rounded its last digits away, and the check digit with them.
  if (typeof value === "number" && value > Number.MAX_SAFE_INTEGER && hasCardIssuer(digits)) return "card";
  return scan(digits, pass.rules, "withheld")[0]?.valueClass ?? "";
}

/** An HTTP status, an exit status or a JSON-RPC error code. */
function isStatusCode(value: number | bigint): boolean {
  return Number.isInteger(value) && ((value >= 0 && value < 600) || (value >= -32768 && value <= -32000));
}

export function numberJson(pass: Pass, value: number | bigint, role: Role, level: CaptureLevel): string {
  if (typeof value === "number" && !Number.isFinite(value)) return "null";
  if (level !== "shape")
    return typeof value === "number" ? `${value}` : quote(`${value}`.slice(0, MAX_IDENTIFIER_CHARS));
  if (isStatusCode(value) && (role === "status" || (role === "maybeStatus" && value < 0))) return `${value}`;
  pass.withheld?.add(value);
  return '"[number]"';
}

export function booleanJson(value: boolean, role: Role, level: CaptureLevel): string {
  return level !== "shape" || isOutcome(role) ? `${value}` : '"[boolean]"';
}

export function bytesJson(pass: Pass, bytes: Uint8Array, size: number): string {
  // As base64, so that the token is the one that these bytes have on the wire.
  const hashed = Buffer.from(
    bytes.buffer,
    bytes.byteOffset,
    Math.min(bytes.length, (MAX_HASHED_CHARS / 4) * 3),
  );
  return `"${pass.sized(BINARY, hashed.toString("base64"), size)}"`;
}
