import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createWithheld } from "../src/index.ts";
import { CARD, EMAIL, IBAN, JWT, masked, masker, PRIVATE_KEY, VENDOR_KEY } from "./support.ts";

const LEVELS = ["shape", "fields", "content"];
const fail = () => {
  throw new Error("no");
};

function expectSoundJson(json) {
  expect(json.length).toBeLessThanOrEqual(65_536);
  JSON.parse(json, (key, value) => {
    if (!key.isWellFormed() || (typeof value === "string" && !value.isWellFormed()))
      throw new Error(`Lone surrogate in ${json}`);
    return value;
  });
}

function useEveryMethod(value) {
  const withheld = createWithheld();
  for (const level of LEVELS) {
    expectSoundJson(masker.value(value, { level, withheld, schema: value }).json);
    expectSoundJson(masker.message({ isError: true, content: value }, { level, withheld }).json);
  }
  const texts = [
    masker.text(value, { withheld }).text,
    masker.label(value),
    masker.uri(value).text,
    masker.sql(value),
    masker.token("x", value),
    masker.fingerprint(value),
    ...masker.commandLine(["app", value]),
    ...masker.searchTokens(value),
  ];
  expectSoundJson(JSON.stringify(texts));
  for (const key of ["x", "url.full", "db.statement", "process.command_line", "service.name"])
    expectSoundJson(JSON.stringify(masker.attribute(key, value)));
}

const HOSTILE = {
  cycle: () => {
    const value = { list: [] };
    value.list.push(value, value);
    return value;
  },
  "10,000 deep": () => Array.from({ length: 10_000 }).reduce((inner) => ({ inner: [inner] }), 1),
  "10,000 deep in text": () => `${"[".repeat(8000)}${"]".repeat(8000)}`,
  "doubling at every level": () => Array.from({ length: 60 }).reduce((inner) => ({ a: inner, b: inner }), 1),
  "a 100 MB string and key": () => ({ ["k".repeat(1 << 20)]: "a b ".repeat(25 << 20) }),
  "a million items": () => ({ items: Array(1_000_000).fill("a b") }),
  "text that grows when escaped": () =>
    Array(50).fill(JSON.stringify([JSON.stringify(['"\u0001'.repeat(900)])])),
  "a throwing getter and toJSON": () =>
    Object.defineProperty({ b: { toJSON: fail } }, "a", { get: fail, enumerable: true }),
  "a proxy that refuses everything": () => new Proxy({}, { get: fail, ownKeys: fail }),
  "an endless toJSON": () => {
    const endless = () => ({ toJSON: () => ({ next: endless() }) });
    return endless();
  },
  "values that JSON lacks": () => [
    1n,
    Number.NaN,
    undefined,
    fail,
    Symbol("s"),
    new Map([[1, 2]]),
    new Float64Array(3),
    Object.create(null),
  ],
  "lone surrogates": () => ({ "\ud83d": "a\ud83d", path: "/a/\udc00", long: `${"a ".repeat(4095)}a😀` }),
};

test.each(Object.keys(HOSTILE))("no method fails on %s", (name) => useEveryMethod(HOSTILE[name]()));

test("no method fails on arbitrary values", () => {
  const stringUnit = fc.oneof(
    fc.constantFrom("\ud83d", "%", "\\", '"', "/", ":", "@", "1", "=", "["),
    fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
  );
  const anything = fc.anything({
    stringUnit,
    withBigInt: true,
    withDate: true,
    withTypedArray: true,
    withBoxedValues: true,
    withSparseArray: true,
  });
  fc.assert(fc.property(anything, useEveryMethod), { seed: 2, numRuns: 200 });
});

test("one bad member costs only itself", () => {
  const value = {
    when: new Date(0),
    bad: { toJSON: fail },
    big: 12n,
    boxed: new String("Dupont"),
    skipped: undefined,
    self: {},
  };
  value.self = value;
  expect(masked(value)).toEqual({
    when: "1970-01-01T00:00:00.000Z",
    bad: "[unreadable]",
    big: "12",
    boxed: "<text>",
    self: "[cycle]",
  });
});

test("a long list does not push out the fields after it", () => {
  const { json, cut } = masker.value(
    { rows: Array(100_000).fill("a b"), dryRun: false },
    { level: "fields" },
  );
  const { rows, dryRun } = JSON.parse(json);
  expect(rows.at(-1)).toBe(`[+${100_001 - rows.length} more]`);
  expect([dryRun, cut]).toEqual([false, true]);
});

test("padding does not push out a declared argument", () => {
  const padding = Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [`pad${index}`, "a b"]));
  expect(
    masked({ ...padding, target: "ord-1" }, "fields", { schema: { properties: { target: {} } } }).target,
  ).toBe("ord-1");
});

test("many findings of one class do not hide another class", () => {
  const text = `${Array.from({ length: 200 }, (_, index) => `u${index}@example.com`).join(" ")} ${VENDOR_KEY}`;
  const { found, cut } = masker.value(text, { level: "shape" });
  expect(found).toHaveLength(49);
  expect([found.at(-1).split(":")[0], cut]).toEqual(["secret", true]);
});

test("a short field is still scanned after a long one", () => {
  expect(masked({ body: "a b ".repeat(10_000), to: ` ${EMAIL}` }, "shape").to).toBe("<email>");
});

test("says when withheld text was not scanned to its end, and lists no half value", () => {
  const { found, cut } = masker.value(`${" ".repeat(16_384 - EMAIL.length + 1)}${EMAIL}`, { level: "shape" });
  expect([found, cut]).toEqual([[], true]);
});

test("the size is that of the JSON, exactly for plain values and nearly past the caps", () => {
  const plain = fc.jsonValue({ stringUnit: fc.constantFrom("a", " ", "1"), maxDepth: 3 });
  fc.assert(
    fc.property(
      plain,
      (value) => masker.value(value, { level: "fields" }).bytes === JSON.stringify(value).length,
    ),
    { seed: 3 },
  );
  const rows = Array(50_000).fill({ id: 123, note: "some text" });
  expect(masker.value(rows, { level: "shape" }).bytes / JSON.stringify(rows).length).toBeCloseTo(1, 1);
});

describe.each(
  [EMAIL, CARD, IBAN, JWT, VENDOR_KEY, PRIVATE_KEY, `password=${"q".repeat(3000)}`].map((secret, index) => [
    index,
    secret,
  ]),
)("secret %i", (_, secret) => {
  test("leaves no part of itself, wherever the cut falls", () => {
    for (let maxChars = 0; maxChars < 120; maxChars++) {
      const { text } = masker.text(`see ${secret} ${"z ".repeat(2000)}`, { maxChars });
      expect(text.length).toBeLessThanOrEqual(maxChars);
      expect(
        "see password= z".replace(secret.includes("password") ? "" : "password=", "").padEnd(400, " z"),
      ).toContain(text.replace(/\[\w+:[\da-f]{12}\]/, ""));
    }
  });
});

const PIECES = [
  EMAIL,
  CARD,
  JWT,
  "password=x1",
  "Dupont",
  "ord-12",
  "/a/b",
  "https://example.com/a?q=b",
  "10.0.0.7",
  "06 39 98 12 34",
  "name",
  "status",
  "NotFound",
  "王伟",
];
const sentence = fc.array(fc.constantFrom(...PIECES), { maxLength: 4 }).map((pieces) => pieces.join(" "));
const document = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    sentence,
    fc.integer(),
    fc.boolean(),
    fc.array(tie("value"), { maxLength: 7 }),
    tie("object"),
    tie("object").map((value) => JSON.stringify(value)),
  ),
  object: fc.dictionary(
    fc.constantFrom("a", "token", "url", "id", "status", "name", EMAIL, "Dupont"),
    tie("value"),
    { maxKeys: 3 },
  ),
})).value;

test("masking again changes nothing", () => {
  fc.assert(
    fc.property(document, sentence, fc.constantFrom(...LEVELS), (value, line, level) => {
      const { json } = masker.value(value, { level });
      expect(masker.value(JSON.parse(json), { level }).json).toBe(json);
      const { text } = masker.text(line);
      expect(masker.text(text).text).toBe(text);
    }),
    { seed: 4, numRuns: 1000 },
  );
});

test("no sensitive value or free text survives the defaults, wherever it stands", () => {
  fc.assert(
    fc.property(document, (value) => {
      const output =
        masker.value(value, { level: "fields" }).json +
        masker.message({ structuredContent: value }, { level: "shape" }).json;
      for (const leak of [EMAIL, CARD, JWT.slice(0, 20), "=x1", "Dupont", "10.0.0.7", "39 98", "王伟"])
        expect(output).not.toContain(leak);
    }),
    { seed: 5, numRuns: 1000 },
  );
});

const REPEATED = [
  "a",
  "1",
  "a@",
  "a.",
  "1.",
  "1 ",
  "1234 ",
  "+1 ",
  "a:",
  "1:",
  "password=",
  "cookie: not ",
  "pin:[",
  "%41",
  "\\n",
  "eyJ",
  "eyJabcd_",
  "sk-",
  "aB3/",
  "://a:",
  "://a:@",
  "-----BEGIN ",
  "--token ",
  "<pin>",
  "FR76 ",
  "login ",
  "bearer ",
  " ",
  "'",
  "(at)",
  "=?base64?",
];

test.each(REPEATED)("work grows in step with %j repeated", (unit) => {
  const cpuMillis = (chars, times) => {
    const text = "".padEnd(chars, unit);
    const rounds = [0, 1, 2].map(() => {
      const start = process.cpuUsage();
      for (let count = 0; count < times; count++) masker.text(text, { maxChars: chars });
      return process.cpuUsage(start).user / 1000;
    });
    return Math.min(...rounds);
  };
  // The same characters in all. Quadratic work would take sixteen times as long in one piece.
  expect(cpuMillis(64_000, 1)).toBeLessThan(cpuMillis(4000, 16) * 5 + 30);
});
