import { createMasker } from "../src/index.ts";

export const KEY = "a key that is only for tests";
export const masker = createMasker({ key: KEY });

/** Markers without their tokens and lengths, so that an expectation can be read. */
export function classes(text) {
  return text.replace(/\[([\w-]+):[\da-f]{12}(?::\d+)?\]/g, "<$1>");
}

export function masked(value, level = "fields", options = {}) {
  return JSON.parse(classes(masker.value(value, { level, ...options }).json));
}

export function maskedMessage(value, level = "shape", options = {}) {
  return JSON.parse(classes(masker.message(value, { level, ...options }).json));
}

export function maskedText(text, options = {}) {
  return classes(masker.text(text, options).text);
}

export function tokensIn(text) {
  return [...text.matchAll(/\[[\w-]+:([\da-f]{12})/g)].map((match) => match[1]);
}

const base64url = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** Mixed-case filler for credentials, which are put together here so that none stands in the tree. */
export function filler(length) {
  return Array.from({ length }, (_, index) => "aQ7zK2mXp9LwR4vTb8NcY"[(index * 5) % 21]).join("");
}

const pem = (edge) => `-----${edge} RSA PRIVATE ${"KEY"}-----`;

export const CARD = `4${"1".repeat(15)}`;
export const EMAIL = "user@example.com";
export const IBAN = "FR1420041010050500013M02606";
export const JWT = `${base64url({ alg: "HS256" })}.${base64url({ sub: "1" })}.${filler(43)}`;
export const PRIVATE_KEY = `${pem("BEGIN")}\n${filler(64)}\nshort\n${pem("END")}`;
export const VENDOR_KEY = `gh${"p"}_${filler(36)}`;
