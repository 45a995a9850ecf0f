export const DIGITS = "0123456789";
export const HEX = `${DIGITS}abcdef`;
export const LOWER = "abcdefghijklmnopqrstuvwxyz";
export const UPPER = LOWER.toUpperCase();
export const BASE62 = DIGITS + LOWER + UPPER;

/** A small seeded generator, so that a run can be repeated from its printed seed. */
export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = seed >>> 0;
  }

  /** From `least` to `most`, both included. */
  int(least: number, most: number): number {
    this.state = (this.state + 0x9e3779b9) >>> 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return least + Math.floor((((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32) * (most - least + 1));
  }

  pick<T>(choices: ArrayLike<T>): T {
    return choices[this.int(0, choices.length - 1)] as T;
  }

  chars(alphabet: string, length: number): string {
    return Array.from({ length }, () => this.pick(alphabet)).join("");
  }

  /** The template with a digit for each `#`, one from 2 to 9 for each `N`, and a capital for each `?`. */
  fill(template: string): string {
    return template.replace(/[#N?]/g, (mark) =>
      this.pick(mark === "#" ? DIGITS : mark === "N" ? "23456789" : UPPER),
    );
  }
}
