import { hash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createMasker, generateMaskKey, MaskingConfigError } from "../src/index.ts";
import { CARD, classes, EMAIL, IBAN, JWT, KEY, masker, tokensIn } from "./support.ts";

describe("tokens", () => {
  test.each([
    ["email", [EMAIL, "User@Example.COM", "user%40example.com", ` ${EMAIL}\n`]],
    ["card_number", [CARD, Number(CARD), "4111 1111 1111 1111", "4111-1111-1111-1111"]],
    ["phone", ["06 39 98 12 34", "+33639981234", "+33 (0)6 39 98 12 34", "0033 6 39 98 12 34"]],
    ["phone", ["(415) 555-0123", "+1 415 555 0123", "415.555.0123"]],
    ["iban", [IBAN, "fr14 2004 1010 0505 0001 3m02 606"]],
    ["ip", ["2001:db8::1", "2001:0DB8:0:0:0:0:0:1"]],
    ["token", [JWT, `Bearer ${JWT}`]],
  ])("agree for every spelling and route of %s", (key, spellings) => {
    const tokens = spellings.flatMap((value) => [
      ...tokensIn(masker.value({ [key]: value, other: value }, { level: "fields" }).json),
      ...tokensIn(masker.text(`saw ${value} and ${key}="${value}"`).text),
      ...tokensIn(masker.token("any", String(value))),
      masker
        .message({ content: [{ type: "text", text: `saw ${value} here` }] }, { level: "shape" })
        .found[0]?.split(":")[1],
      masker.searchTokens(String(value))[0],
    ]);
    expect(tokens).toEqual(Array(spellings.length * 7).fill(tokens[0]));
  });

  test("agree between a key rule, withheld text, a URI and a search", () => {
    const [token] = masker.searchTokens("helene dupont");
    const { json } = masker.value(
      {
        full_name: "Hélène Dupont",
        q: "HÉLÈNE  DUPONT".normalize("NFD"),
        url: "/a?q=H%C3%A9l%C3%A8ne+Dupont",
      },
      { level: "fields" },
    );
    expect(tokensIn(json)).toEqual([token, token, token]);
    expect(tokensIn(masker.value({ ssn: 12345678 }, { level: "fields" }).json)).toEqual(
      masker.searchTokens("012-34-5678"),
    );
  });

  test("differ for different values", () => {
    const values = [
      "1.11.1.1",
      "11.1.1.1",
      "1234.5678",
      "12345.678",
      "a".repeat(5000),
      `${"a".repeat(4999)}b`,
      "a".repeat(3 << 20),
      "a".repeat(4 << 20),
    ];
    expect(new Set(values.map((value) => masker.token("x", value))).size).toBe(values.length);
  });

  test("depend on the key, and on nothing else", () => {
    const again = createMasker({ key: `\ufeff ${KEY}\r\n` });
    const other = createMasker({ key: generateMaskKey() });
    expect([again.keyId, again.token("x", EMAIL)]).toEqual([masker.keyId, masker.token("x", EMAIL)]);
    expect(other.keyId).not.toBe(masker.keyId);
    expect(other.token("x", EMAIL)).not.toBe(masker.token("x", EMAIL));
    expect(other.fingerprint(EMAIL)).not.toBe(masker.fingerprint(EMAIL));
    expect(hash("sha256", EMAIL)).not.toContain(masker.searchTokens(EMAIL)[0]);
  });

  test("are searched for as an auditor types or pastes", () => {
    const marker = masker.token("email", EMAIL);
    for (const typed of [`"${EMAIL}"`, `Some One <${EMAIL}>`, marker, marker.slice(1, -1)]) {
      expect(masker.searchTokens(typed)).toContain(tokensIn(marker)[0]);
    }
    expect(masker.searchTokens("  ")).toEqual([]);
  });
});

describe("fingerprints", () => {
  const sorted = (value) =>
    JSON.stringify(value, (_, item) =>
      item !== null && typeof item === "object" && !Array.isArray(item)
        ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
        : item,
    );

  test("are equal exactly when the JSON is, whatever the order of keys", () => {
    const small = fc.jsonValue({ maxDepth: 2, stringUnit: fc.constantFrom("a", "A", "s", "1", ":", ";") });
    fc.assert(
      fc.property(small, small, (a, b) => {
        expect(masker.fingerprint(JSON.parse(sorted(a)))).toBe(masker.fingerprint(a));
        expect(masker.fingerprint(a) === masker.fingerprint(b)).toBe(sorted(a) === sorted(b));
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test("see a change anywhere, and match nothing when they cannot see it all", () => {
    const half = "a".repeat(2 << 20);
    expect(masker.fingerprint(`${half}b${half}`)).not.toBe(masker.fingerprint(`${half}c${half}`));
    expect(masker.fingerprint("\ud800")).not.toBe(masker.fingerprint("\ud801"));
    const huge = Array(300_000).fill(0);
    expect(masker.fingerprint(huge)).not.toBe(masker.fingerprint(huge));
  });
});

describe("configuration", () => {
  const own = createMasker({
    key: KEY,
    patterns: [
      { class: "employee", pattern: /emp-\d{4}/iy },
      { class: "desk", pattern: /\b77\d\d\b|(?:)/u },
      { class: "hex", pattern: /[\da-f]{12}/ },
    ],
    keys: { "Badge Number": "badge", 姓名: "name" },
  });

  test("patterns and keys apply on every path", () => {
    const value = {
      id: "EMP-1234",
      n: 7712,
      s: "7712",
      staff_badge_number: 5,
      姓名: "x",
      url: "/a/EMP%2D1234",
    };
    expect(Object.values(JSON.parse(classes(own.value(value, { level: "content" }).json)))).toEqual([
      "<employee>",
      "<desk>",
      "<desk>",
      "<badge>",
      "<name>",
      "/a/<employee>",
    ]);
    expect(classes(own.value({ id: "EMP-1234", s: "7712" }, { level: "fields" }).json)).toBe(
      '{"id":"<employee>","s":"<desk>"}',
    );
    expect([own.label("7712"), own.attribute("x", 7712), own.uri("/EMP-1234").text].map(classes)).toEqual([
      "<desk>",
      "<desk>",
      "/<employee>",
    ]);
    const { text } = own.text("😀 EMP-1234 badgeNumber=5");
    expect(classes(text)).toBe("😀 <employee> badgeNumber=<badge>");
    expect(own.text(text).text).toBe(text);
  });

  test.each([
    [{ key: "  too short       " }, /at least 16 characters, and has 9.*TOOLTRAIL_MASK_KEY/],
    [{}, /at least 16/],
    [{ key: KEY, patterns: [{ class: "a b", pattern: /x/ }] }, /patterns\[0\] needs a class/],
    [
      { key: KEY, patterns: [{ class: "a", pattern: "x" }] },
      /patterns\[0\].pattern must be a regular expression/,
    ],
    [{ key: KEY, patterns: /x/ }, /must be a list/],
    [{ key: KEY, keys: ["badge"] }, /must map key names to classes/],
    [{ key: KEY, keys: { "--": "a" } }, /needs a letter/],
    [{ key: KEY, keys: { badge: "text" } }, /keys\["badge"\] needs a class/],
  ])("%j is refused with its cure", (options, message) => {
    expect(() => createMasker(options)).toThrow(MaskingConfigError);
    expect(() => createMasker(options)).toThrow(message);
  });
});
