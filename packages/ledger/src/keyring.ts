import { LedgerFormatError, type Note, parseNote, type SigningKey, signNote, VerifierKey } from "./note.ts";

const HEADING = "tooltrail key handover";

/** A note in which one key introduces the next, and the next acknowledges it. */
export interface Handover {
  from: VerifierKey;
  to: VerifierKey;
  atMs: number;
  /** The whole signed note. */
  text: string;
}

export function signHandover(from: SigningKey, to: SigningKey, atMs: number): Handover {
  const lines = [HEADING, from.verifier.text, to.verifier.text, new Date(atMs).toISOString()];
  return openHandover(signNote(lines, from, to));
}

export const isHandover = (text: string): boolean => text.startsWith(`${HEADING}\n`);

/** Checks both signatures. Whether either key is to be trusted is for a `Keyring` to say. */
export function openHandover(text: string): Handover {
  const note = parseNote(text);
  const [heading, fromText = "", toText = "", time = ""] = note.text.split("\n");
  const atMs = Date.parse(time);
  if (heading !== HEADING || Number.isNaN(atMs)) throw new LedgerFormatError("It is not a key handover.");
  const [from, to] = [VerifierKey.parse(fromText), VerifierKey.parse(toText)];
  if (!from.hasSigned(note) || !to.hasSigned(note))
    throw new LedgerFormatError("The key handover is not signed by both of its keys.");
  return { from, to, atMs, text };
}

/** The line of keys that handovers connect to one trusted key. */
export class Keyring {
  readonly trusted: VerifierKey;
  /** Oldest first. */
  readonly handovers: Handover[] = [];
  /** A key handed over twice, so someone else has had it. The line stops at that key. */
  readonly forked: boolean = false;
  /** Oldest first. */
  readonly #keys: VerifierKey[];

  constructor(trusted: VerifierKey, handovers: readonly Handover[]) {
    this.trusted = trusted;
    this.#keys = [trusted];
    const isNew = ({ text }: VerifierKey): boolean => this.#keys.every((key) => key.text !== text);
    for (;;) {
      const [next, ...others] = handovers.filter(({ from }) => from.text === this.current.text);
      this.forked = others.some(({ to }) => to.text !== next?.to.text);
      if (!next || this.forked || !isNew(next.to)) break;
      this.#keys.push(next.to);
      this.handovers.push(next);
    }
    for (;;) {
      const earlier = handovers.find(({ from, to }) => to.text === this.first.text && isNew(from));
      if (!earlier) break;
      this.#keys.unshift(earlier.from);
      this.handovers.unshift(earlier);
    }
  }

  get first(): VerifierKey {
    return this.#keys[0] as VerifierKey;
  }

  get current(): VerifierKey {
    return this.#keys.at(-1) as VerifierKey;
  }

  /**
   * Which key signed: 0 is the trusted one, and 1 its successor. Below 0 is a key that had been
   * retired, perhaps because it was stolen: what it signed can show damage, but proves nothing.
   */
  generationOf(note: Note): number | undefined {
    const position = this.#keys.findLastIndex((key) => key.hasSigned(note));
    return position < 0 ? undefined : position - this.#keys.indexOf(this.trusted);
  }
}
