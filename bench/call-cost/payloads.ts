import { HEX, LOWER, Random } from "../support/random.ts";

export interface Exchange {
  arguments: Record<string, unknown>;
  resultText: string;
}

function prose(random: Random, chars: number): string {
  const words: string[] = [];
  for (let length = 0; length < chars; length += (words.at(-1)?.length ?? 0) + 1) {
    const roll = random.int(0, 199);
    if (roll === 0) words.push(`${random.chars(LOWER, 7)}@example.com`);
    else if (roll < 8) words.push(String(random.int(1, 9999)));
    else words.push(random.chars(LOWER, random.int(2, 9)) + (roll < 24 ? "." : ""));
  }
  return words.join(" ").slice(0, chars);
}

function rows(random: Random, chars: number): string {
  const row = (): object => ({
    id: `ord_${random.chars(HEX, 10)}`,
    status: random.pick(["open", "paid", "shipped"]),
    total: random.int(100, 99_999) / 100,
    note: prose(random, 30),
  });
  return JSON.stringify(Array.from({ length: Math.max(1, Math.round(chars / 95)) }, row));
}

/** Arguments and results of about `bytes` each. Half the results are prose, and half JSON in text. */
export function makeExchanges(seed: number, bytes: number, count: number): Exchange[] {
  const random = new Random(seed);
  const exchanges = Array.from({ length: count }, (_, at) => ({
    arguments: {
      ticketId: `TCK-${random.int(1000, 999_999)}`,
      limit: random.int(1, 100),
      includeClosed: random.int(0, 1) === 1,
      text: prose(random, bytes - 70),
    },
    resultText: at % 2 === 0 ? prose(random, bytes) : rows(random, bytes),
  }));
  // As if read from the wire: flat strings rather than the ropes that made them.
  return JSON.parse(JSON.stringify(exchanges));
}
