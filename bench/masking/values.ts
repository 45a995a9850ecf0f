import { BASE62, DIGITS, HEX, LOWER, type Random, UPPER } from "../support/random.ts";

export type Generator = (random: Random) => string;

const WORDS =
  `orders invoice report billing customer search index config server client utils handler models test
  docs build archive export summary account payment session worker queue images`.split(/\s+/);

export function word(random: Random): string {
  return random.pick(WORDS);
}

function inFours(text: string, separator: string): string {
  return text.replace(/.{4}(?=.)/g, `$&${separator}`);
}

function card(random: Random): string {
  const [prefix, length] = random.pick<[string, number]>([
    ["4", 16],
    ["4", 13],
    ["4", 19],
    ["51", 16],
    ["55", 16],
    ["2221", 16],
    ["34", 15],
    ["37", 15],
    ["6011", 16],
    ["65", 16],
    ["35", 16],
    ["36", 14],
    ["62", 16],
  ]);
  const body = prefix + random.chars(DIGITS, length - prefix.length - 1);
  const sum = [...body].reverse().reduce((total, digit, index) => {
    const value = Number(digit) * (index % 2 === 0 ? 2 : 1);
    return total + (value > 9 ? value - 9 : value);
  }, 0);
  const number = body + ((10 - (sum % 10)) % 10);
  const separator = random.pick(["", " ", "-", "\u00a0"]);
  if (length !== 14 && length !== 15) return inFours(number, separator);
  return [number.slice(0, 4), number.slice(4, 10), number.slice(10)].join(separator);
}

function iban(random: Random): string {
  const [country, template] = random.pick<[string, string]>([
    ["FR", "#################?#####"],
    ["DE", "#".repeat(18)],
    ["GB", `????${"#".repeat(14)}`],
    ["ES", "#".repeat(20)],
    ["NL", `????${"#".repeat(10)}`],
    ["BE", "#".repeat(12)],
    ["IT", `?${"#".repeat(22)}`],
    ["CH", "#".repeat(17)],
  ]);
  const account = random.fill(template);
  const numeric = `${account}${country}00`.replace(/[A-Z]/g, (letter) => String(letter.charCodeAt(0) - 55));
  const number = country + String(98n - (BigInt(numeric) % 97n)).padStart(2, "0") + account;
  const written = inFours(number, random.pick(["", " ", "-"]));
  return random.int(0, 4) === 0 ? written.toLowerCase() : written;
}

function nir(random: Random): string {
  const month = String(random.int(1, 12)).padStart(2, "0");
  const department = random.pick([random.fill("N#"), random.fill("0N"), "2A", "2B"]);
  const parts = [
    random.pick("12"),
    random.fill("##"),
    month,
    department,
    random.fill("###"),
    random.fill("###"),
  ];
  const key = 97 - (Number(parts.join("").replace("2A", "19").replace("2B", "18")) % 97);
  return [...parts, String(key).padStart(2, "0")].join(random.pick(["", " ", "."]));
}

function ip(random: Random): string {
  const group = (): string => random.int(1, 0xffff).toString(16);
  return random.pick([
    () => [random.int(1, 223), random.int(0, 255), random.int(0, 255), random.int(1, 254)].join("."),
    () => ["2001", ...Array.from({ length: 7 }, group)].join(":"),
    () => `2a01:${group()}::${group()}`,
  ])();
}

function email(random: Random): string {
  const name = (): string => random.chars(LOWER + (random.int(0, 9) === 0 ? "éèü" : ""), random.int(2, 9));
  const local = random.pick([
    name(),
    `${name()}.${name()}`,
    `${name()}_${random.fill("##")}`,
    `${name()}+${word(random)}`,
  ]);
  const address = `${local}@${random.pick(["", "mail."])}example.${random.pick(["com", "org", "co.uk", "fr"])}`;
  return random.pick([address, address, address.toUpperCase(), encodeURIComponent(address)]);
}

const PHONES = [
  "(N##) N##-####",
  "N##-N##-####",
  "N##.N##.####",
  "+1 N## N## ####",
  "+1N##N######",
  "1-N##-N##-####",
  "06 ## ## ## ##",
  "01.##.##.##.##",
  "07########",
  "+33 6 ## ## ## ##",
  "+33 (0)1 ## ## ## ##",
  "0033 6 ## ## ## ##",
  "+44 7### ######",
  "020 #### ####",
  "+49 30 ########",
  "030/########",
  "+91 N#### #####",
  "N## N## ####",
];

function base64url(value: unknown): string {
  return Buffer.from(JSON.stringify(value)).toString("base64url");
}

/** Prefixes are joined here, so that no file holds anything that looks like a real key. */
function vendorKey(random: Random): string {
  const [prefix, alphabet, length] = random.pick<[string[], string, number]>([
    [["AK", "IA"], `${UPPER}234567`, 16],
    [["gh", "p_"], BASE62, 36],
    [["github", "_pat_"], `${BASE62}_`, 82],
    [["gl", "pat-"], BASE62, 20],
    [["xo", "xb-", random.fill("###########-###########-")], BASE62, 24],
    [["sk", "_live_"], BASE62, 24],
    [["sk", "-proj-"], `${BASE62}_-`, 96],
    [["sk", "-ant-api03-"], `${BASE62}_-`, 93],
    [["AI", "za"], `${BASE62}_-`, 35],
    [["np", "m_"], BASE62, 36],
    [["h", "f_"], LOWER + UPPER, 34],
    [["wh", "sec_"], BASE62, 32],
    [["da", "pi"], HEX, 32],
    [["sh", "pat_"], HEX, 32],
  ]);
  return prefix.join("") + random.chars(alphabet, length);
}

/** Values that must be found without the help of a key name. */
export const SENSITIVE = {
  email,
  card,
  iban,
  ssn: (random) =>
    random.fill(random.pick(["N##-##-####", "0N#-##-####", "N## ## ####", "N##\u2013##\u2013####"])),
  nir,
  ip,
  phone: (random) => random.fill(random.pick(PHONES)),
  vendorKey,
  jwt: (random) =>
    `${base64url({ alg: "HS256" })}.${base64url({ sub: random.fill("######") })}.${random.chars(BASE62, 43)}`,
  randomKey: (random) =>
    random.chars(random.pick([BASE62, `${BASE62}+/`, `${BASE62}-_`]), random.pick([32, 40, 43, 64])),
} satisfies Record<string, Generator>;

function date(random: Random): string {
  const moment = new Date(random.int(0, 2_000_000_000) * 1000 + random.int(0, 999));
  const iso = moment.toISOString();
  const [year, month, day] = iso.slice(0, 10).split("-");
  return random.pick([
    iso,
    iso.slice(0, 10),
    iso.slice(0, 19).replace("T", " "),
    `${iso.slice(0, 19)}+02:00`,
    `${day}/${month}/${year}`,
    `${day}.${month}.${year}`,
    `${year}${month}${day}`,
    moment.toUTCString(),
    String(Date.UTC(2020, 0) + random.int(0, 300_000_000) * 1000 + random.int(0, 999)),
  ]);
}

function path(random: Random): string {
  const name = random.pick([
    word(random),
    `${word(random)}-${word(random)}`,
    `${word(random)}_${random.fill("20##-0N-1#")}`,
    random.chars(HEX, 12),
    `${word(random)}.test`,
  ]);
  const steps = [
    ...Array.from({ length: random.int(1, 4) }, () => word(random)),
    `${name}.${random.pick(["ts", "json", "csv", "log", "pdf"])}`,
  ];
  const root = random.pick(["/var/", "./", "", "~/", "C:\\", "s3://", "https://example.com/"]);
  return root + steps.join(root === "C:\\" ? "\\" : "/");
}

/** Values that must come through unchanged. */
export const ORDINARY = {
  id: (random) =>
    random.pick([
      () => String(random.int(1, 10 ** random.int(2, 10))),
      () => random.fill(random.pick(["INV-20##-#####", "???-####", "ORD########", "1##################"])),
      () => `${random.pick(["order", "user", "job"])}${random.pick("-_:")}${random.int(1, 999_999)}`,
      () => `${random.pick(["cus", "pi", "req"])}_${random.chars(BASE62, random.pick([14, 24]))}`,
      () => `01${random.chars("0123456789ABCDEFGHJKMNPQRSTVWXYZ", 24)}`,
      () => random.chars(HEX, 24),
    ])(),
  uuid: (random) => [8, 4, 4, 4, 12].map((length) => random.chars(HEX, length)).join("-"),
  commit: (random) => random.chars(HEX, random.pick([7, 8, 12, 40, 64])),
  date,
  version: (random) =>
    `${random.pick(["", "v", "^"])}${random.int(0, 30)}.${random.int(0, 120)}.${random.int(0, 4000)}${random.pick(["", "", "-rc.1", "-beta.12", "+20260102"])}`,
  path,
} satisfies Record<string, Generator>;
