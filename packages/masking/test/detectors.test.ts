import { describe, expect, test } from "vitest";
import { CARD, EMAIL, filler, IBAN, JWT, maskedText, PRIVATE_KEY, VENDOR_KEY } from "./support.ts";

const FORMS = {
  email: [
    EMAIL,
    "USER+tag@mail.example.co.uk",
    "hélène.o'neil@example.fr",
    "user%40example.com",
    "user%2540example.com",
    "user&#64;example.com",
    "user\\u0040example.com",
    "user＠example.com",
    "user [at] example [dot] com",
    "us\u200ber@example.com",
    `=?base64?${btoa(EMAIL)}?=`,
  ],
  card: [
    CARD,
    "4111 1111 1111 1111",
    "4111-1111-1111-1111",
    "4111.1111.1111.1111",
    "4111\u00a01111\u00a01111\u00a01111",
    "4111%201111%201111%201111",
    "4111+1111+1111+1111",
    "3782 822463 10005",
    "41 11 11 11 11 11 11 11",
    "４１１１１１１１１１１１１１１１",
  ],
  iban: [IBAN, IBAN.toLowerCase(), "FR14 2004 1010 0505 0001 3M02 606", "GB82-WEST-1234-5698-7654-32"],
  ssn: ["123-45-6789", "123 45 6789", "123\u201345\u20136789"],
  nir: ["255081416802538", "2 55 08 14 168 025 38", "2 55 08 14 168 025", "1 85 05 2A 006 084 36"],
  phone: [
    "(415) 555-0123",
    "415.555.0123",
    "+1 415 555 0123",
    "415-555-0123 x204",
    "06 39 98 12 34",
    "0639981234",
    "+33 (0)6 39 98 12 34",
    "%2B33639981234",
    "(+33) 6 39 98 12 34",
  ],
  ip: [
    "192.0.2.44",
    "10.0.0.7",
    "2001:db8::8a2e:370:7334",
    "2001:0db8:0000:0000:0000:0000:0000:0001",
    "fe80::1",
    "::ffff:192.0.2.44",
  ],
  jwt: [JWT],
  private_key: [PRIVATE_KEY, PRIVATE_KEY.replaceAll("\n", "\\n")],
  secret: [
    VENDOR_KEY,
    `AK${"IA"}${"Q7".repeat(8)}`,
    `sk${"_"}live_${filler(24)}`,
    `sk${"-"}proj-${filler(60)}`,
    `xo${"xb"}-1234567890-${filler(24)}`,
    `AI${"za"}${filler(35)}`,
    `gl${"pat"}-${filler(20)}`,
    `S${"G"}.${filler(22)}.${filler(43)}`,
    `da${"pi"}${"0f".repeat(16)}`,
    filler(32),
    `${filler(12)}/${filler(14)}+${filler(14)}==`,
    "k3x9".repeat(9),
  ],
};

describe.each(Object.entries(FORMS))("%s", (valueClass, forms) => {
  test.each(forms)("is masked whole when written %j", (form) => {
    for (const sentence of ["@", "Saw @.", "(@), then", 'a,"@",b', "值是@。", "one\\n@\\ntwo"]) {
      expect(maskedText(sentence.replace("@", () => form))).toBe(sentence.replace("@", `<${valueClass}>`));
    }
  });
});

test.each([
  ["retry with password=hunter2&user=7", "retry with password=<secret>&user=7"],
  ["PGPASSWORD=a&b;c psql", "PGPASSWORD=<secret> psql"],
  ["password=ab%20cd%26ef next", "password=<secret> next"],
  ['{"apiKey": "a \\" b", "n": 1}', '{"apiKey": "<secret>", "n": 1}'],
  ['body="{\\"password\\":\\"a b\\"}"', 'body="{\\"password\\":\\"<secret>\\"}"'],
  ["{'pin': 1234, 'n': 1}", "{'pin': <secret>, 'n': 1}"],
  ['{"address":{"line":"1 Main St"},"n":1}', '{"address":<address>,"n":1}'],
  ["Authorization: Bearer abc.def then", "Authorization: Bearer <secret> then"],
  ["Cookie: a=b; c=d\nnext", "Cookie: <secret>\nnext"],
  ["password: open sesame now\nnext", "password: <secret>\nnext"],
  ["Server=db;User Id=sa;Password=x!y;Encrypt=true", "Server=db;User Id=sa;Password=<secret>;Encrypt=true"],
  ["mot de passe : azerty", "mot de passe : <secret>"],
  ["Date de naissance : 12 mars 1980", "Date de naissance : <birthdate>"],
  ["First name: Anne Marie, age: 3", "First name: <name>, age: 3"],
  ["run --api-key abc --verbose", "run --api-key <secret> --verbose"],
  ["mysql -u root -phunter2 db", "mysql -u root -p<secret> db"],
  ["curl -u admin:hunter2 x", "curl -u admin:<secret> x"],
  ["the password is hunter2.", "the password is <secret>."],
  ["<a><password>x y</password></a>", "<a><password><secret></password></a>"],
  ['[{"name":"token","value":"abc"}]', '[{"name":"token","value":"<secret>"}]'],
  ["Key (last_name)=(Dupont) already exists", "Key (last_name)=(<name>) already exists"],
  ["at postgres://app:p@ss/w@db.example.com:5432/x", "at postgres://app:<secret>@db.example.com:5432/x"],
  ["redis://:hunter2@cache/0", "redis://:<secret>@cache/0"],
  ["GET /cb?code=abc&page=2 failed", "GET /cb?code=<secret>&page=2 failed"],
  ["SSN 123456789, phone 4155550123", "SSN <ssn>, phone <phone>"],
  [`${CARD} ${CARD} 12/25`, "<card> <card> 12/25"],
  ["order 1234 4111 1111 1111 1111 123", "order 1234 <card> 123"],
  [`card_${CARD}.txt`, "card_<card>.txt"],
  ["img data:image/png;base64,AAAABBBBCCCC ok", "img data:image/png;base64,<binary> ok"],
  [`// secretlint-disable\n${VENDOR_KEY}`, "// secretlint-disable\n<secret>"],
])("masks by what surrounds it: %j", (text, expected) => {
  expect(maskedText(text)).toBe(expected);
});

test.each([
  "550e8400-e29b-41d4-a716-446655440000",
  `a${CARD}b${"c0".repeat(11)}`,
  "2026-01-02T10:00:00.123+02:00",
  "2026-01-02 10:00:00",
  "02.01.2026",
  "1767348000123",
  "v1.2.3.4",
  "Chrome/120.0.0.0",
  "1.0.0+20260102030405",
  "react@19.0.0",
  "logo@2x.png",
  "git@example.com:org/repo.git",
  "4111111111111112",
  "FR1420041010050500013M02607",
  `0.${CARD}`,
  "std::vec::Vec and a[1::2]",
  "00:1a:2b:3c:4d:5e",
  "connect ECONNREFUSED 127.0.0.1:5432",
  "http://localhost:3000/@scope/pkg",
  "password: required",
  "token=null",
  "max_tokens: 4096",
  "Unexpected token '<', not valid JSON",
  "call 12345678 failed",
  "at verify (/app/src/auth.js:12:5)",
  `cus_${filler(24)}`,
  "AbstractSingletonProxyFactoryBean2",
  "basic authentication is off",
])("leaves %j alone", (text) => {
  expect(maskedText(text)).toBe(text);
});
