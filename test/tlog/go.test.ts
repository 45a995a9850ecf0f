import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import {
  consistencyPath,
  EMPTY_ROOT,
  ENTRY_FORMAT,
  foldLeaves,
  type Hash,
  hashesToBytes,
  inclusionPath,
  leafHash,
  type Range,
  SigningKey,
  signCheckpoint,
  signHandover,
} from "@tooltrail/ledger";
import { expect, test } from "vitest";

const [key, other] = [new SigningKey("a".repeat(32)), new SigningKey("b".repeat(32))];
const rows = Array.from({ length: 5000 }, (_, n) => Buffer.from(`row ${n} ${"é".repeat(n % 300)}`));
const leaves = rows.map(leafHash);
const SIZES = [...Array.from({ length: 34 }, (_, n) => n + 1), 255, 256, 257, 1000, 4096, 5000];

const entryOf = (row: Uint8Array) => Buffer.concat([Buffer.of(ENTRY_FORMAT), row]).toString("base64");
const base64 = (hash: Hash) => hashesToBytes([hash]).toString("base64");
const proofOf = (path: Range[]) => path.map((range) => base64(foldLeaves(leaves.slice(...range))));
const samplesBelow = (size: number) =>
  Array.from({ length: Math.min(size, 34) }, (_, n) => (size <= 34 ? n : (size - 1 + n * 131) % size));

function checkpointOf(size: number) {
  const root = foldLeaves(leaves.slice(0, size));
  const flags = { signedAtMs: Date.now(), readBack: size % 2, intruded: undefined, closed: size % 3 === 0 };
  return signCheckpoint({ ledger: "tooltrail/test", shard: 0, size, root, ...flags }, key).text;
}

/** Which of the claims Go accepts. It needs `go` on the PATH, and fails without. */
function askGo(claims: object[]): boolean[] {
  const input = JSON.stringify(claims.map((claim) => ({ key: key.verifier.text, ...claim })));
  const cwd = fileURLToPath(new URL(".", import.meta.url));
  return JSON.parse(execFileSync("go", ["run", "."], { cwd, input, encoding: "utf8" }));
}

function expectGoToAgree(sound: object[], spoil: (claim: never) => object) {
  const answers = askGo([...sound, ...(sound as never[]).map(spoil)]);
  expect(answers).toEqual([...sound.map(() => true), ...sound.map(() => false)]);
}

const withWrongProof = ({ proof, ...claim }: { proof: string[] }) => ({
  ...claim,
  proof: [base64(EMPTY_ROOT), ...proof.slice(1)],
});

test("Go opens checkpoints and computes the same roots", () => {
  const claims = [0, ...SIZES].map((size) => ({
    kind: "root",
    checkpoint: checkpointOf(size),
    entries: rows.slice(0, size).map(entryOf),
  }));
  expectGoToAgree(claims, (claim: object) => ({ ...claim, key: other.verifier.text }));
}, 300_000);

test("Go accepts inclusion proofs", () => {
  const claims = SIZES.flatMap((size) => {
    const checkpoint = checkpointOf(size);
    return samplesBelow(size).map((index) => ({
      kind: "inclusion",
      checkpoint,
      index,
      entries: [entryOf(rows[index] as Buffer)],
      proof: proofOf(inclusionPath(index, size)),
    }));
  });
  expectGoToAgree(claims, withWrongProof);
});

test("Go accepts consistency proofs", () => {
  const claims = SIZES.flatMap((size) => {
    const checkpoint = checkpointOf(size);
    return samplesBelow(size).map((below) => ({
      kind: "consistency",
      checkpoint,
      older: checkpointOf(below + 1),
      proof: proofOf(consistencyPath(below + 1, size)),
    }));
  });
  expectGoToAgree(claims, withWrongProof);
});

test("Go opens a key handover with either key", () => {
  const { text } = signHandover(key, other, 0);
  const claims = [key, other].map(({ verifier }) => ({ kind: "note", checkpoint: text, key: verifier.text }));
  expectGoToAgree(claims, (claim: object) => ({ ...claim, checkpoint: text.replace("1970", "1971") }));
});
