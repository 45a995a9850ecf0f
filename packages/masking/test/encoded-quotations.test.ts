import { expect, test } from "vitest";
import { createMasker, createWithheld, generateMaskKey } from "../src/index.ts";

const masker = createMasker({ key: generateMaskKey() });

function withholding(value) {
  const withheld = createWithheld();
  masker.value(value, { level: "fields", withheld });
  return withheld;
}

test.each([
  ["base64", { who: "Jean Dupont" }, "Jean Dupont"],
  ["base64", { password: "hunter2" }, "bob:hunter2"],
  ["base64url", { who: "Zoé Lefèvre" }, "Zoé?>"],
])("an error loses the %s of %j", (encoding, value, quoted) => {
  const encoded = Buffer.from(quoted).toString(encoding);
  const { text } = masker.text(`Nothing found for ${encoded} today`, { withheld: withholding(value) });
  expect(text).toMatch(/^Nothing found for \[text:\w+:\d+\] today$/);
});

test("base64 of anything else stays", () => {
  const error = `Nothing found for ${Buffer.from("order 17").toString("base64")}`;
  expect(masker.text(error, { withheld: withholding({ who: "Jean Dupont" }) }).text).toBe(error);
});

test("an unquoter takes out what was withheld, and runs no detector", () => {
  const unquote = masker.unquoter(withholding({ who: "Dupont" }));
  expect(unquote("GET http://192.0.2.7/customers/dupont")).toMatch(
    /^GET http:..192.0.2.7.customers.\[text:\w+:6\]$/,
  );
});
