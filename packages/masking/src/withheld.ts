import { asJson } from "./json.ts";

const MAX_ENTRIES = 8192;
const MAX_VALUES = 50_000;
const MAX_CHARS = 2 << 20;

/**
 * What one call's arguments and result held back, so that it can be taken out of the call's error text.
 * It only keeps references until then. They are in the clear, and private so that no logger prints them.
 */
export class Withheld {
  #entries: unknown[] | undefined = [];
  #absorbedChars = 0;

  /** A string or number that was masked, or an object or array that was not looked into. */
  add(value: unknown): void {
    if (this.#entries?.length === MAX_ENTRIES) this.forget();
    this.#entries?.push(value);
  }

  /** Takes over what another call withheld, whose error this one may pass on. */
  absorb(other: Withheld, itsChars: number): void {
    this.#absorbedChars += itsChars;
    if (!other.#entries || this.#absorbedChars > MAX_CHARS) this.forget();
    else for (const value of other.#entries) this.add(value);
  }

  /** Lets go of the values. Any word of a text may then be one of them, so only common words are kept. */
  forget(): void {
    this.#entries = undefined;
  }

  /** Every value as text, or nothing when there is too much to go through. */
  texts(): string[] | undefined {
    if (!this.#entries) return undefined;
    const texts = new Set<string>();
    const seen = new Set<object>();
    const pending = [...this.#entries];
    let chars = 0;
    for (let index = 0; index < pending.length; index++) {
      const value = asJson(pending[index]);
      if (typeof value === "string" || typeof value === "number" || typeof value === "bigint") {
        const text = String(value);
        chars += text.length;
        if (chars > MAX_CHARS) return undefined;
        texts.add(text);
      } else if (
        typeof value === "object" &&
        value !== null &&
        !ArrayBuffer.isView(value) &&
        !seen.has(value)
      ) {
        seen.add(value);
        const items = Array.isArray(value) ? value : Object.values(value);
        if (pending.length + items.length > MAX_VALUES) return undefined;
        for (const item of items) pending.push(item);
      }
    }
    return [...texts];
  }
}

export function createWithheld(): Withheld {
  return new Withheld();
}
