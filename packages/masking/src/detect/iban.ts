import { lazy } from "../cache.ts";
import { codeAt, isAlphanumeric, isDigit } from "./hit.ts";

const COUNTRIES_BY_LENGTH: Record<number, string> = {
  15: "NO",
  16: "BE",
  18: "DK FI FK FO GL NL SD",
  19: "MK SI",
  20: "AT BA EE KZ LT LU MN XK",
  21: "CH HR LI LV",
  22: "BG BH CR DE GB GE IE ME RS VA",
  23: "AE GI IL IQ OM SO TL",
  24: "AD CZ ES MD PK RO SA SE SK TN VG",
  25: "AO CV LY MZ PT ST",
  26: "DZ IR IS TR",
  27: "BI CF CG CM DJ FR GA GR IT KM MC MG MR SM TD",
  28: "AL AZ BF BJ BY CI CY DO GT HN HU LB MA ML NE NI PL SN SV TG",
  29: "BR EG PS QA UA",
  30: "JO KW MU YE",
  31: "MT SC",
  32: "LC",
  33: "RU",
};

function countryAt(text: string, index: number): number {
  return ((text.charCodeAt(index) | 32) << 8) | text.charCodeAt(index + 1) | 32;
}

const lengths = lazy(() => {
  const byCountry = new Map<number, number>();
  for (const [length, countries] of Object.entries(COUNTRIES_BY_LENGTH)) {
    for (const country of countries.split(" ")) byCountry.set(countryAt(country, 0), Number(length));
  }
  return byCountry;
});

function carry(remainder: number, code: number): number {
  return (isDigit(code) ? remainder * 10 + code - 48 : remainder * 100 + (code | 32) - 87) % 97;
}

/** Where the IBAN whose two letters start at `start` ends, or -1. */
export function ibanEndAt(text: string, start: number): number {
  const length = lengths().get(countryAt(text, start));
  if (length === undefined) return -1;
  let remainder = 0;
  let end = start + 4;
  for (let count = 4; count < length; count++) {
    if (" -.+".includes(text.charAt(end))) end++;
    const code = codeAt(text, end++);
    if (!isAlphanumeric(code)) return -1;
    remainder = carry(remainder, code);
  }
  for (let index = start; index < start + 4; index++) remainder = carry(remainder, text.charCodeAt(index));
  return remainder === 1 && !isAlphanumeric(codeAt(text, end)) ? end : -1;
}
