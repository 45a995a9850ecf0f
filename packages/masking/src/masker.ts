import { randomBytes } from "node:crypto";
import { maskAttribute } from "./attributes.ts";
import { cached } from "./cache.ts";
import { maskCommandLine } from "./command-line.ts";
import { buildRules } from "./config.ts";
import { scan } from "./detect/scan.ts";
import { fingerprint } from "./fingerprint.ts";
import { isInert } from "./identifiers.ts";
import { DEFAULT_TEXT_CHARS, MAX_LABEL_CHARS, MAX_SCANNED_CHARS, MAX_TEXT_CHARS } from "./limits.ts";
import { maskLocation } from "./locations.ts";
import { CLASS_NAME, isMarker, SECRET, UNREADABLE } from "./markers.ts";
import { Pass } from "./pass.ts";
import type { Place } from "./protocol.ts";
import { findQuotations, Haystack } from "./quotations.ts";
import { maskSql } from "./sql.ts";
import { keepText } from "./text.ts";
import type { MaskedText, MaskedValue, Masker, MaskerOptions, ValueOptions } from "./types.ts";
import { maskJson } from "./walker.ts";

const UNREADABLE_TEXT: MaskedText = Object.freeze({ text: UNREADABLE, found: [], cut: true });
const UNREADABLE_VALUE: MaskedValue = Object.freeze({
  json: `"${UNREADABLE}"`,
  bytes: 0,
  found: [],
  cut: true,
});
const MAX_SEARCH_TOKENS = 16;

/** Masking runs inside other people's calls, so a failure gives up the value and never the call. */
function orElse<A, B, R>(fallback: R, mask: (input: A, options: B) => R): (input: A, options?: B) => R {
  return (input, options) => {
    try {
      return mask(input, options as B);
    } catch {
      return fallback;
    }
  };
}

function checkedMaxChars(maxChars: number | undefined): number {
  return maxChars !== undefined && maxChars >= 0
    ? Math.min(Math.floor(maxChars), MAX_TEXT_CHARS)
    : DEFAULT_TEXT_CHARS;
}

export function generateMaskKey(): string {
  return randomBytes(32).toString("base64url");
}

/** @throws MaskingConfigError when the key, a pattern or a key rule cannot be used. */
export function createMasker(options: MaskerOptions): Masker {
  const rules = buildRules(options);
  const { hasher } = rules;

  const json = (place: Place) =>
    orElse(UNREADABLE_VALUE, (value: unknown, how: ValueOptions) =>
      maskJson(new Pass(rules, how.withheld), value, how, place),
    );
  const withFindings = (pass: Pass, text: string): MaskedText => ({ text, found: pass.found, cut: pass.cut });
  const label = cached((name) =>
    keepText(new Pass(rules), name, MAX_LABEL_CHARS, "name").replace(/[^ -~\u00a0-\uffff]/g, " "),
  );

  return {
    keyId: hasher.keyId,
    value: json("data"),
    message: json("message"),
    text: orElse(UNREADABLE_TEXT, (text, how) => {
      const pass = new Pass(rules);
      return withFindings(
        pass,
        keepText(
          pass,
          String(text),
          checkedMaxChars(how?.maxChars),
          "kept",
          how?.withheld && new Haystack(how.withheld),
        ),
      );
    }),
    unquoter(withheld) {
      const haystack = new Haystack(withheld);
      return orElse(UNREADABLE, (text: string) => {
        const hits = findQuotations(text, [], haystack);
        return hits.length === 0 ? text : new Pass(rules).replace(text, hits, MAX_TEXT_CHARS);
      });
    },
    // Request ids differ on every call, and would only churn the cache.
    label: orElse(UNREADABLE, (name) =>
      rules.patterns.length === 0 && isInert(name) ? String(name) : label(String(name)),
    ),
    uri: orElse(UNREADABLE_TEXT, (uri) => {
      const pass = new Pass(rules);
      return withFindings(pass, maskLocation(pass, String(uri)));
    }),
    commandLine: orElse([UNREADABLE], (argv) => maskCommandLine(new Pass(rules), argv)),
    sql: orElse(UNREADABLE, (statement) => maskSql(new Pass(rules), String(statement))),
    attribute: orElse<string, unknown, unknown>(UNREADABLE, (key, value) =>
      maskAttribute(new Pass(rules), key, value),
    ),
    token: orElse(UNREADABLE, (valueClass: string, value: string) => {
      const text = String(value);
      return isMarker(text)
        ? text
        : `[${CLASS_NAME.test(valueClass) ? valueClass : SECRET}:${hasher.token(text)}]`;
    }),
    fingerprint: (value) => fingerprint(hasher, value),
    searchTokens: orElse<string, never, string[]>([], (typed) => {
      const text = typed.trim();
      if (text === "") return [];
      const pasted = /^\[?[\w-]{1,32}:([\da-f]{12})(?::\d+)?\]?$/.exec(text)?.[1];
      const inside = scan(text.slice(0, MAX_SCANNED_CHARS), rules, "kept").slice(0, MAX_SEARCH_TOKENS);
      const values = [text, text.replace(/^["'“«]\s?|\s?["'”»]$/g, ""), ...inside.map((hit) => hit.value)];
      return [
        ...new Set([
          ...(pasted === undefined ? [] : [pasted]),
          ...values.map((value) => hasher.token(value)),
        ]),
      ];
    }),
  };
}
