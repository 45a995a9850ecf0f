import { createWithheld, type Masker } from "@tooltrail/masking";
import type { Random } from "../support/random.ts";
import { ORDINARY, SENSITIVE, word } from "./values.ts";

const ROUNDS = 7;
const ROUND_MICROS = 40_000;

/** Median CPU time of one call, over inputs that differ. */
function cpuMicros<T>(inputs: T[], run: (input: T) => unknown): number {
  const rounds: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = process.cpuUsage();
    let calls = 0;
    let micros = 0;
    while (micros < ROUND_MICROS) {
      for (const input of inputs) run(input);
      calls += inputs.length;
      const { user, system } = process.cpuUsage(start);
      micros = user + system;
    }
    rounds.push(micros / calls);
  }
  return rounds.sort((a, b) => a - b)[ROUNDS >> 1] as number;
}

function repeatTo(bytes: number, piece: (index: number) => string): string[] {
  const pieces: string[] = [];
  for (let size = 0; size < bytes; size += (pieces.at(-1) as string).length + 1)
    pieces.push(piece(pieces.length));
  return pieces;
}

function prose(random: Random, bytes: number): string {
  const piece = (): string => (random.int(0, 19) === 0 ? `${random.int(1, 999)},` : word(random));
  return repeatTo(bytes, piece).join(" ");
}

function rows(random: Random, bytes: number): string {
  const row = (): string =>
    JSON.stringify({
      id: ORDINARY.uuid(random),
      status: "paid",
      total: random.int(1, 9999),
      note: prose(random, 30),
      email: SENSITIVE.email(random),
    });
  return `{"rows":[${repeatTo(bytes - 60, row).join(",")}]}`;
}

function fields(random: Random, bytes: number): string {
  const value = (index: number): unknown =>
    [random.int(1, 9999), `${word(random)} ${random.int(1, 99)}`, `order-${random.int(1, 9999)}`, true][
      index % 4
    ];
  return `{${repeatTo(bytes, (index) => `"${["count", "label", "item", "flag"][index % 4]}_${index}":${JSON.stringify(value(index))}`).join(",")}}`;
}

const textResult = (text: string): string => JSON.stringify({ content: [{ type: "text", text }] });

/** Each gives the JSON of arguments and of a result. */
const PAYLOADS: Record<string, (random: Random, bytes: number) => [string, string]> = {
  prose: (random, bytes) => [
    JSON.stringify({ id: ORDINARY.uuid(random), limit: random.int(1, 99), query: prose(random, bytes - 70) }),
    textResult(prose(random, bytes)),
  ],
  "JSON in text": (random, bytes) => [
    JSON.stringify({ body: rows(random, bytes) }),
    textResult(rows(random, bytes)),
  ],
  records: (random, bytes) => [
    rows(random, bytes),
    `{"content":[],"structuredContent":${rows(random, bytes)}}`,
  ],
  "one wide object": (random, bytes) => [
    fields(random, bytes),
    `{"content":[],"structuredContent":${fields(random, bytes)}}`,
  ],
};

export function callCosts(masker: Masker, random: Random): Record<string, string | number>[] {
  return Object.entries(PAYLOADS).flatMap(([payload, make]) =>
    [200, 4096, 262_144].map((bytes) => {
      const calls = Array.from({ length: bytes > 4096 ? 8 : 256 }, () =>
        make(random, bytes).map((json): unknown => JSON.parse(json)),
      );
      const asArguments = cpuMicros(calls, ([value]) =>
        masker.value(value, { level: "fields", withheld: createWithheld() }),
      );
      const asResult = cpuMicros(calls, ([, value]) =>
        masker.message(value, { level: "shape", withheld: createWithheld() }),
      );
      return {
        payload,
        bytes,
        "arguments µs": Number(asArguments.toFixed(1)),
        "result µs": Number(asResult.toFixed(1)),
      };
    }),
  );
}

/** Units that send pattern matchers backtracking when repeated. */
const REPEATED = [
  "a",
  "1",
  "a@",
  "a.",
  "1.",
  "1 ",
  "1234 ",
  "0-",
  "+1 ",
  "a:",
  "1:",
  "a=",
  "password=",
  "password: ok ",
  "%41",
  "\\n",
  "eyJ",
  "sk-",
  "aB3",
  "aB3/",
  "://a:",
  "-----BEGIN ",
  "--token ",
  "<a>",
  "[",
  "FR76 ",
  "login ",
  "é",
];

/** Megabytes a second through every detector, at two sizes: equal rates mean linear time. */
export function throughput(masker: Masker, random: Random): Record<string, string | number>[] {
  const texts: [string, (chars: number) => string][] = [
    ["prose", (chars) => prose(random, chars)],
    ["JSON rows", (chars) => rows(random, chars)],
    ...REPEATED.map((unit): [string, (chars: number) => string] => [
      `${JSON.stringify(unit)} repeated`,
      (chars) => "".padEnd(chars, unit),
    ]),
  ];
  return texts.map(([input, make]) => {
    const rate = (chars: number): number => {
      const text = Buffer.from(make(chars)).toString();
      return Number(
        (text.length / cpuMicros([text], () => masker.text(text, { maxChars: text.length }))).toFixed(1),
      );
    };
    return { input, "MB/s at 8 KB": rate(8000), "MB/s at 64 KB": rate(64_000) };
  });
}
