import { SECRET } from "../markers.ts";
import { codeAt, eachMatch, formHit, type Hit, isDigit, matchEnd } from "./hit.ts";

/** No credential format is shorter. */
export const MIN_CREDENTIAL_CHARS = 16;
const MIN_RANDOM_CHARS = 24;
const MIN_SINGLE_CASE_RANDOM_CHARS = 32;

const FORMATS = [
  // JSON Web Tokens, signed or encrypted. The dots are checked afterwards: failing here would be quadratic.
  /eyJ[\w-]{8,}(?:\.\.?[\w-]+){0,4}/,
  // AWS, Google, Alibaba.
  /(?:AKIA|ASIA|ABIA|ACCA)[A-Z\d]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|LTAI[A-Za-z\d]{12,}/,
  // GitHub, GitLab, Grafana.
  /gh[pousr]_\w{20,}|github_pat_\w{20,}|gl(?:pat|ptt|dt|rt|cbt|oas|soat)-[\w.-]{16,}[\w-]|gl(?:c|sa)_[\w+/]{24,}/,
  // Slack, SendGrid, Mailgun, Twilio, Mailchimp.
  /x(?:ox[a-z]|app)-[\w-]{10,}|SG\.[\w-]{16,}\.[\w-]{16,}|(?:key-|SK)[\da-f]{32}|[\da-f]{32}-us\d\d?/,
  // Stripe and those who copy it; OpenAI, Anthropic and other model hosts.
  /[sr]k_(?:live|test|prod)_\w{8,}|sk-(?:proj|ant|svcacct|admin|live|test|or)-[\w-]{8,}|sk[-_](?=[\w-]{0,64}[A-Z\d])[\w-]{16,}/,
  // A vendor's prefix on an unbroken body.
  /(?:whsec|npm|hf|gsk|r8|shp(?:at|ca|pa|ss)|do[opr]_v1|lin_api|ntn|secret|sbp|nfp|figd|ops|rubygems|sntry[su]|pscale_(?:pw|tkn))_[A-Za-z\d]{20}[\w-]*/,
  /(?:xai|pplx|tvly|PMAK|NRAK|sq0(?:atp|csp))-[A-Za-z\d]{20}[\w-]*|pypi-AgE[\w-]{20,}|dapi[\da-f]{32}|ATATT3[\w-]{20,}/,
  // Docker, Tailscale, Telegram.
  /(?:dckr_[po]at_|tskey-)[\w-]{20,}|AA[E-H][\w-]{32}(?![\w-])/,
  // Vault, Doppler, age, Entra.
  /hv[sbr]\.[\w-]{20,}|dp\.(?:pt|st|sa)\.[\w.-]{20,}\w|AGE-SECRET-KEY-1[A-Z\d]{20,}|[\w~.-]{3}\dQ~[\w~.-]{30,34}/,
  // Webhook URLs, whose path is the credential.
  /services\/T[A-Z\d]+\/B[A-Z\d]+\/\w{16,}|webhooks\/\d{10,}\/[\w-]{30,}|hooks\/catch\/\d{4,}\/\w{5,}/,
];
const KNOWN_FORMAT = new RegExp(
  `(?<![A-Za-z\\d-])(?:${FORMATS.map((format) => format.source).join("|")})|(?<=-)(?:AKIA[A-Z\\d]{16}|gh[pousr]_\\w{20,}|sk[-_][a-z]+[-_]\\w{20,})`,
  "g",
);

/** What stands before the salt or the digest of bcrypt, Argon2, scrypt and crypt(3). */
const PASSWORD_HASH = /\$(?:2[aby]|[156y]|argon2\w{1,2}|scrypt|pbkdf2[\w-]{0,8})\$(?:\S{0,100}\$)?$/;
const HASH_OR_DATE = /^[\da-fT.-]+$/;
const PIECE = /[\w+/-]{24,}/g;
const SEGMENT = /[\w+-]{24,}/g;
const LIKE_A_PATH = /[_-]|(?:^|\/)[a-z]{4,}\/|\/[a-z]{4,}$/;
/** `cus_…`, `toolu_…`: a word that says what kind of thing the id names. */
const PREFIXED_ID =
  /^(?!(?:[a-z]*(?:key|token|secret|pass)|tok|api|pat|auth|sess|live|[a-z]k)[_-])[a-z]{2,10}[_-](?:[a-z]{2,6}_)?[A-Za-z\d]{1,29}$/;
const UNBROKEN =
  /(?<![A-Za-z\d])(?![\da-f]+(?![A-Za-z\d])|0x)[a-z\d]{32,}(?![A-Za-z\d])|(?<![A-Za-z\d])(?![\dA-F]+(?![A-Za-z\d]))[A-Z\d]{32,}(?![A-Za-z\d])/g;
const VOWELS = 0x1104111;

function isUpper(code: number): boolean {
  return code >= 65 && code <= 90;
}

/** Whether letter case changes too often, and too little of the text reads as words, for it to be a name. */
function looksRandom(text: string): boolean {
  const { length } = text;
  let upper = 0;
  let digits = 0;
  let flips = 0;
  let inWords = 0;
  /** Small letters outside words, other than those of a hash. */
  let strays = 0;
  let run = 0;
  let runPastHex = 0;
  let runHasVowel = false;
  for (let index = 0; index <= length; index++) {
    const code = codeAt(text, index);
    if (code >= 97 && code <= 122) {
      if (run++ === 0 && isUpper(codeAt(text, index - 1))) flips++;
      if (code > 102) runPastHex++;
      runHasVowel ||= ((VOWELS >> (code - 97)) & 1) === 1;
      continue;
    }
    if (isUpper(code)) upper++;
    if (isUpper(code) && run > 0) flips++;
    if (isDigit(code)) digits++;
    if (run >= 3 && runHasVowel) inWords += run;
    else strays += runPastHex;
    run = 0;
    runPastHex = 0;
    runHasVowel = false;
  }
  const isMixed = flips >= length * 0.15 || (digits >= 3 && strays >= length * 0.12);
  return isMixed && upper >= length * 0.15 && inWords < length * (digits > 0 ? 0.44 : 0.36);
}

function addRandom(text: string, start: number, candidate: string, hits: Hit[]): boolean {
  if (!looksRandom(candidate) || PREFIXED_ID.test(candidate)) return false;
  let end = start + candidate.length;
  while (codeAt(text, end) === 61 && end < start + candidate.length + 2) end++;
  hits.push(formHit(text, start, end, SECRET));
  return true;
}

function findRandom(text: string, start: number, run: string, hits: Hit[]): void {
  if (/[A-Z]/.test(run)) {
    eachMatch(PIECE, run, ({ 0: piece, index }) => {
      const from = start + index;
      // A slash is a digit of base64 or a step in a path.
      const isPath = piece.includes("/") && (index > 0 || LIKE_A_PATH.test(piece));
      if (!isPath && addRandom(text, from, piece, hits)) return;
      if (!piece.includes("/")) return;
      eachMatch(SEGMENT, piece, (segment) => addRandom(text, from + segment.index, segment[0], hits));
    });
  }
  if (run.length < MIN_SINGLE_CASE_RANDOM_CHARS) return;
  eachMatch(UNBROKEN, run, ({ 0: word, index }) => {
    const from = start + index;
    if (/\d\D+\d\D+\d/.test(word.slice(0, 64))) hits.push(formHit(text, from, from + word.length, SECRET));
  });
}

/** Credentials in one run of the characters that they are written with. */
export function findCredentials(text: string, start: number, end: number, hits: Hit[]): void {
  const afterDollar = codeAt(text, start - 1) === 36;
  if (afterDollar && PASSWORD_HASH.test(text.slice(Math.max(0, start - 128), start))) {
    hits.push(formHit(text, start, end, SECRET));
    return;
  }
  const run = text.slice(start, end);
  if (HASH_OR_DATE.test(run)) return;
  let rest = 0;
  eachMatch(KNOWN_FORMAT, run, ({ 0: credential, index }) => {
    const isJson = credential.startsWith("eyJ");
    if (isJson && !credential.includes(".")) return;
    if (index - rest >= MIN_RANDOM_CHARS) findRandom(text, start + rest, run.slice(rest, index), hits);
    rest = index + credential.length;
    hits.push(formHit(text, start + index, start + rest, isJson ? "jwt" : SECRET));
  });
  if (run.length - rest >= MIN_RANDOM_CHARS) findRandom(text, start + rest, run.slice(rest), hits);
}

const KEY_HEADER = /-{4,5} ?BEGIN [A-Z\d ]{0,32}PRIVATE KEY(?: BLOCK)? ?-{4,5}/y;
const KEY_FOOTER = /END [A-Z\d ]{0,32}PRIVATE KEY(?: BLOCK)? ?-{4,5}/g;

/** The private key whose header starts at `start`. Without a footer it runs to the end. Returns its end. */
export function findPrivateKey(text: string, start: number, hits: Hit[]): number {
  const body = matchEnd(KEY_HEADER, text, start);
  if (body < 0) return -1;
  const footerEnd = matchEnd(KEY_FOOTER, text, body);
  const end = footerEnd < 0 ? text.length : footerEnd;
  hits.push(formHit(text, start, end, "private_key"));
  return end;
}
