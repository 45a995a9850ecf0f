import { describe, expect, test } from "vitest";
import { CARD, EMAIL, filler, masked, masker } from "./support.ts";

describe("fields", () => {
  test.each([
    "42",
    "INV-2026-001",
    "ord_8f3k2",
    "us-east-1",
    "550e8400-e29b-41d4-a716-446655440000",
    "9f86d08",
    "01ARZ3NDEKTSV4RRFFQ69G5FAV",
    "2026-01-02T10:00:00Z",
    "v1.2.3-rc.1",
    "30s",
    "Europe/Paris",
    "src/components/UserList.tsx",
    "/var/log/app/2026-01-02.log",
    "C:\\Program Files\\app\\new.txt",
    "README.md",
    "example.com",
    "https://example.com/api/orders/42?page=2&sort=desc",
  ])("keeps the identifier %j", (item) => {
    expect(masked({ item })).toEqual({ item });
  });

  test.each([
    "Dupont",
    "dupont",
    "DUPONT",
    "jean.dupont",
    "Jean-Pierre",
    "请把合同发给王伟",
    "end the contract",
    "end_the_contract_on_day_2",
    "EndTheContract2",
    "END-THE-CONTRACT-2",
    "hunter2",
    "Summer2026",
    "Summer2026!",
    "P4ssw0rd",
    "s3cr3t-p4ss",
    "admin:pass123",
    "correct-horse-battery-9",
    filler(20),
    "12 Main Street",
  ])("withholds %j under an innocent key", (item) => {
    for (const key of ["item", "key", "approved_by", "type"])
      expect(masked({ [key]: item })).toEqual({ [key]: "<text>" });
  });

  test("keeps numbers, booleans and null, but no card as a number", () => {
    const parsed = JSON.parse(
      '{"a":1.5,"b":true,"c":null,"d":4111111111111111,"e":4131034282458809939,"f":1767348000123}',
    );
    expect(masked(parsed)).toEqual({ a: 1.5, b: true, c: null, d: "<card>", e: "<card>", f: 1767348000123 });
  });

  test("keeps a word where the key says that it names a thing", () => {
    const value = {
      branch: "main",
      table_name: "orders",
      sortBy: "createdAt",
      user_id: "user123",
      version: "4.8.1.2",
    };
    expect(masked(value)).toEqual(value);
    expect(masked({ table: "Dupont", user_id: "dupont", mode: "hunter2" })).toEqual({
      table: "<text>",
      user_id: "<text>",
      mode: "<text>",
    });
  });

  test("keeps the schema's enums and property names", () => {
    const schema = {
      properties: { 颜色: { $ref: "#/$defs/c" } },
      $defs: { c: { anyOf: [{ enum: ["Dark Red"] }, { const: EMAIL }] } },
    };
    expect(masked({ 颜色: ["Dark Red", "Dupont", EMAIL] }, "fields", { schema })).toEqual({
      颜色: ["Dark Red", "<text>", "<email>"],
    });
  });

  test("gives the length of withheld text and lists what it holds", () => {
    const text = `write to ${EMAIL} about ${CARD}, then ${EMAIL}`;
    const { json, found, cut } = masker.value({ text }, { level: "fields" });
    expect(json).toMatch(new RegExp(`^\\{"text":"\\[text:[\\da-f]{12}:${text.length}\\]"\\}$`));
    expect(found).toEqual(
      [masker.token("email", EMAIL), masker.token("card", CARD)].map((marker) => marker.slice(1, -1)),
    );
    expect(cut).toBe(false);
  });

  test("masks JSON inside a string as JSON", () => {
    const { body } = masked({ body: JSON.stringify({ id: 7, password: "x", note: "Dupont" }) });
    expect(JSON.parse(body)).toEqual({ id: 7, password: "<secret>", note: "<text>" });
  });
});

describe("shape", () => {
  test("keeps keys, types and outcomes only", () => {
    const value = {
      id: "ord-1",
      total: 12,
      paid2: true,
      none: null,
      status: "NotFound",
      errorCode: "QUOTA_EXCEEDED",
      httpStatus: 404,
      ok: false,
    };
    expect(masked(value, "shape")).toEqual({ ...value, id: "<text>", total: "[number]", paid2: "[boolean]" });
  });

  test.each([
    ["status", "Dupont"],
    ["status", "Dupont has left"],
    ["state", "Texas"],
    ["marital_status", "divorced"],
    ["result", "positive"],
  ])("does not take %s: %j for an outcome", (key, text) =>
    expect(masked({ [key]: text }, "shape")).toEqual({ [key]: "<text>" }),
  );

  test("shows the start of a list and still finds what the rest holds", () => {
    const { json, found, cut } = masker.value([1, 2, 3, 4, 5, 6, EMAIL], { level: "shape" });
    expect(JSON.parse(json)).toEqual([...Array(5).fill("[number]"), "[+2 more]"]);
    expect(found).toEqual([masker.token("email", EMAIL).slice(1, -1)]);
    expect(cut).toBe(false);
  });

  test("is what an unknown level means", () => {
    expect(masked({ n: 1 }, "everything")).toEqual({ n: "[number]" });
  });
});

describe("content", () => {
  test("keeps free text after the detectors and key rules", () => {
    const value = { note: `ask ${EMAIL} today`, password: "a b", name: "Jean Dupont", blob: filler(400) };
    expect(masked(value, "content")).toEqual({
      note: "ask <email> today",
      password: "<secret>",
      name: "<name>",
      blob: "<binary>",
    });
  });

  test("can be set for one field, in either direction", () => {
    const fields = { "query.text": "content", "rows.size": "shape", password: "content" };
    const value = {
      query: { text: "red shoes", other: "red shoes" },
      rows: [{ size: 3, n: 3 }],
      password: "x",
    };
    expect(masked(value, "fields", { fields })).toEqual({
      query: { text: "red shoes", other: "<text>" },
      rows: [{ size: "[number]", n: 3 }],
      password: "<secret>",
    });
  });
});

describe.each(["shape", "fields", "content"])("key rules at %s", (level) => {
  test.each(
    Object.entries({
      secret: [
        "password",
        "PASSWORD",
        "pAsSwOrD",
        "db-password",
        "PGPASSWORD",
        "password2",
        "password_confirmation",
        "apiKey",
        "X-API-Key",
        "client_secret",
        "refreshToken",
        "Set-Cookie",
        "motDePasse",
        "mot de passe",
        "clé_api",
        "password_admin",
        "cvv",
      ],
      name: ["firstName", "last_name", "Prénom", "nom_de_famille", "nom_client"],
      birthdate: ["dob", "dateOfBirth", "Date de naissance"],
      address: ["billing_address", "address_line1", "zipCode", "adresse_livraison", "code_postal"],
      email: ["email_address", "E-Mail", "courriel"],
      phone: ["phoneNumber", "téléphone", "numero_de_telephone"],
      ssn: ["SSN", "social_security_number"],
      nir: ["numéro_de_sécurité_sociale"],
      ip: ["ip_address"],
    }),
  )("mask %s", (valueClass, keys) => {
    for (const key of keys) {
      expect(masked({ [key]: ["a-1", 12, { n: 3 }] }, level)).toEqual({
        [key]: [`<${valueClass}>`, `<${valueClass}>`, { n: `<${valueClass}>` }],
      });
    }
  });

  test("pass over keys that only sound sensitive", () => {
    const keys = [
      "max_tokens",
      "token_count",
      "password_length",
      "secret_name",
      "file_name",
      "nom_fichier",
      "author",
      "bypass",
      "page_token",
    ];
    expect(masker.value(Object.fromEntries(keys.map((key) => [key, 7])), { level }).found).toEqual([]);
  });

  test("follow name-value pairs, tuples and flags", () => {
    const value = {
      a: { Value: "a-1", Name: "DB_PASSWORD" },
      b: ["Authorization", "a-1"],
      c: ["run", "--token", "a-1"],
    };
    const { a, b, c } = masked(value, level);
    expect([a.Value, b[1], c[2]]).toEqual(["<secret>", "<secret>", "<secret>"]);
  });

  test("treat keys as content", () => {
    expect(Object.keys(masked({ [EMAIL]: 1, [CARD]: 2 }, level))).toEqual(["<email>", "<card>"]);
  });
});

test.each(["Dupont", "DUPONT", "Jean Dupont", "JeanDupont", "王伟", "end_the_contract_with_dupont"])(
  "withholds the key %j by default",
  (key) => {
    for (const level of ["shape", "fields"])
      expect(masked({ [key]: null }, level)).toEqual({ "<text>": null });
  },
);

test("keeps PascalCase keys among others of their kind", () => {
  expect(Object.keys(masked({ Humidity: 1, StationId: 2 }, "shape"))).toEqual(["Humidity", "StationId"]);
});
