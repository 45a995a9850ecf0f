import fc from "fast-check";
import { expect, test } from "vitest";
import {
  EMPTY_ROOT,
  Keyring,
  LedgerFormatError,
  openHandover,
  parseCheckpoint,
  parseNote,
  SigningKey,
  signCheckpoint,
  signHandover,
  signNote,
  splitNotes,
  VerifierKey,
} from "../src/index.ts";

fc.configureGlobal({ seed: 25519 });

const keyOf = (letter: string) => new SigningKey(letter.repeat(32));
const [a, b, c, stranger] = [keyOf("a"), keyOf("b"), keyOf("c"), keyOf("x")];

const body = {
  ledger: "tooltrail/0123",
  shard: 3,
  size: 1200,
  root: EMPTY_ROOT,
  signedAtMs: Date.UTC(2027, 0, 2),
  readBack: 7,
  intruded: [4, 6] as const,
  closed: true,
};

test("the example of c2sp.org/signed-note verifies", () => {
  const key = VerifierKey.parse("example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k");
  const signature =
    "Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi2ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM=";
  const signedAs = (text: string) => key.hasSigned(parseNote(`${text}\n\n— example.com/foo ${signature}\n`));
  expect(signedAs("This is an example message.")).toBe(true);
  expect(signedAs("This is an example message!")).toBe(false);
});

test("a checkpoint says what it was given, and a witness's signature does no harm", () => {
  const { text, note } = signCheckpoint(body, a);
  const cosigned = parseCheckpoint(text + stranger.signatureLine(note.text));
  expect(cosigned).toMatchObject(body);
  expect([a, b].map(({ verifier }) => verifier.hasSigned(cosigned.note))).toEqual([true, false]);
});

test("no change of one character leaves a checkpoint signed", () => {
  const { text } = signCheckpoint(body, a);
  const isSigned = (changed: string) => {
    try {
      return a.verifier.hasSigned(parseCheckpoint(changed).note);
    } catch (error) {
      if (error instanceof LedgerFormatError) return false;
      throw error;
    }
  };
  fc.assert(
    fc.property(fc.nat(text.length - 1), fc.constantFrom("", ..."\n \r0Aa=+—\0"), (at, other) => {
      const changed = text.slice(0, at) + other + text.slice(at + 1);
      expect(isSigned(changed)).toBe(changed === text);
    }),
    { numRuns: 1000 },
  );
});

test("notes survive the ways in which people save and paste them", () => {
  const notes = [signCheckpoint(body, a).text, signHandover(a, b, 0).text];
  const file = notes.join("");
  const saved = [
    file,
    notes.join("\n\n"),
    `\ufeff${file}`,
    file.replaceAll("\n", "\r\n"),
    file.replaceAll("\n", "\r"),
    file.replaceAll("\n", "  \n    "),
    file.trimEnd(),
  ];
  for (const each of saved) expect(splitNotes(each)).toEqual(notes);
});

test("a miscopied or weak key is refused", () => {
  const { text, id } = a.verifier;
  expect(VerifierKey.parse(`\ufeff ${text}\r\n`).text).toBe(text);
  expect(() => VerifierKey.parse(text.replace(id, b.verifier.id))).toThrow("miscopied");
  expect(() => VerifierKey.parse(text.slice(0, -4))).toThrow("NAME+ID+KEY");
  expect(() => new SigningKey("short")).toThrow("32 or more");
});

test("trust follows handovers forwards, and backwards only as history", () => {
  const handovers = [signHandover(b, c, 2), signHandover(a, b, 1), signHandover(stranger, keyOf("y"), 3)];
  const generations = (trusted: SigningKey) => {
    const keyring = new Keyring(trusted.verifier, handovers);
    expect([keyring.first.text, keyring.current.text]).toEqual([a.verifier.text, c.verifier.text]);
    return [a, b, c, stranger].map((key) => keyring.generationOf(signCheckpoint(body, key).note));
  };
  expect(generations(a)).toEqual([0, 1, 2, undefined]);
  expect(generations(b)).toEqual([-1, 0, 1, undefined]);
});

test("a handover needs both keys, and a key that hands over twice introduces nobody", () => {
  const lines = parseNote(signHandover(a, stranger, 0).text)
    .text.trimEnd()
    .split("\n");
  for (const key of [a, stranger]) expect(() => openHandover(signNote(lines, key))).toThrow("both");
  const forked = new Keyring(a.verifier, [signHandover(a, b, 1), signHandover(a, stranger, 2)]);
  expect([forked.forked, forked.current.text]).toEqual([true, a.verifier.text]);
  const circular = new Keyring(a.verifier, [signHandover(a, b, 1), signHandover(b, a, 2)]);
  expect(circular.current.text).toBe(b.verifier.text);
});
