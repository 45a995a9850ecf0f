import { hashesToBytes, leafHash, SigningKey, signCheckpoint } from "@tooltrail/ledger";
import { digestOf, jsonFile } from "@tooltrail/ledger/bundle";
import { EVENT } from "@tooltrail/record";
import { decodeRows, encodeRows } from "@tooltrail/record/rows";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { site } from "../ledger/support.ts";
import { scratchFolders } from "../support/collector.ts";
import { hex, producer } from "../support/rows.ts";
import { bundleOf, check } from "./support.ts";

const folder = scratchFolders();
const secret = hex(24);
const key = new SigningKey(secret);
const POLICY = "default_action: deny\n";
const bundles = {};

beforeAll(() =>
  site(folder()).running(
    async (client) => {
      const source = producer();
      await client.send([source.log({ name: EVENT.policy, message: POLICY })]);
      await client.send(Array.from({ length: 600 }, (_, n) => source.call({ user: `user-${n % 7}` })));
      bundles.range = await bundleOf(client);
      bundles.selection = await bundleOf(client, "user=user-3");
      bundles.other = await bundleOf(client, "user=user-4");
    },
    { ledger: { signingKey: secret } },
  ),
);

async function problemsAfter(kind, change) {
  const files = new Map(bundles[kind]);
  change(files);
  const verdict = await check(files, key.verifier);
  return verdict.intact ? "" : verdict.problems.join("\n");
}

const replace = (files, name, from, to) =>
  files.set(name, Buffer.from(files.get(name).toString().replace(from, to)));

/** As a careful forger would, with the lengths made to fit. */
const inRecords = (change) => (files) => {
  const rows = decodeRows(files.get("proofs/0-00001.rows"));
  change(rows);
  const lengths = rows.map((row) => encodeRows([row]).length);
  files.set("proofs/0-00001.rows", Buffer.from(encodeRows(rows)));
  files.set("proofs/0-00001.json", jsonFile({ ...JSON.parse(files.get("proofs/0-00001.json")), lengths }));
};

/** A manifest in a ledger of one record, which only the holder of a key can make. */
const resigned =
  (change, signer = key, fields = {}) =>
  (files) => {
    const seal = JSON.parse(files.get("proofs/manifest.json"));
    const manifest = JSON.parse(files.get("manifest.json"));
    change(manifest);
    const [row] = decodeRows(Buffer.from(seal.row, "base64"));
    const bytes = encodeRows([{ ...row, index: 0, attributes: JSON.stringify(manifest), ...fields }]);
    const body = { ledger: "forged", shard: 0, size: 1, root: leafHash(bytes), signedAtMs: 0, readBack: 0 };
    const forged = {
      row: Buffer.from(bytes).toString("base64"),
      hashes: hashesToBytes([]).toString("base64"),
      checkpoint: signCheckpoint(body, signer).text,
    };
    files.set("manifest.json", jsonFile(manifest));
    files.set("proofs/manifest.json", jsonFile({ ...seal, ...forged }));
  };

const UNPROVEN = /records of shard 0 do not match its checkpoint/;
const copy =
  (...names) =>
  (files) =>
    names.forEach((name) => void files.set(name, bundles.other.get(name)));

// biome-ignore format: one line for each forgery
const FORGERIES = [
  ["nothing", () => {}, /^$/],
  ["the same manifest signed again", resigned(() => {}), /^$/],
  ["an edited record", inRecords((rows) => Object.assign(rows[5], { outcome: "denied" })), UNPROVEN],
  ["a removed record", inRecords((rows) => rows.splice(5, 1)), UNPROVEN],
  ["a removed last record", inRecords((rows) => rows.pop()), UNPROVEN],
  ["an added record", inRecords((rows) => rows.push({ ...rows[5], index: rows.at(-1).index + 1 })), UNPROVEN],
  ["a duplicated record", inRecords((rows) => rows.splice(5, 0, rows[5])), /repeated or out of order/],
  ["reordered records", inRecords((rows) => rows.splice(5, 2, rows[6], rows[5])), /repeated or out of order/],
  ["an edited readable copy", (files) => replace(files, "records/0-00001.csv", "refund", "lookup"), /csv does not say what .*rows says/],
  ["an edited report", (files) => replace(files, "report.html", "refund", "lookup"), /report.html was changed/],
  ["an edited completeness report", (files) => replace(files, "completeness.json", "601", "600"), /completeness.json was changed/],
  ["a removed report", (files) => files.delete("report.html"), /report.html is missing/],
  ["an added file", (files) => files.set("records/0-00002.csv", Buffer.of()), /0-00002.csv" was added/],
  ["a report and digests from elsewhere", copy("report.html", "SHA256SUMS"), /not that of these files/],
  ["an edited manifest", (files) => replace(files, "manifest.json", /"records": \d+/, '"records": 1'), /manifest.json does not say/],
  ["a swapped manifest", copy("manifest.json", "proofs/manifest.json"), /another export's/],
  ["a swapped manifest with its digests", copy("manifest.json", "proofs/manifest.json", "SHA256SUMS"), UNPROVEN],
  ["a manifest under another key", resigned(() => {}, new SigningKey(hex(24))), /not signed by the key/],
  ["a manifest that a producer sent", resigned(() => {}, key, { ingestKeyId: "a1b2" }), /not one that the collector made/],
  ["a signed manifest with a wrong count", resigned((manifest) => manifest.records++), /the manifest says/],
];

test.each(["range", "selection"].flatMap((kind) => FORGERIES.map((forgery) => [kind, ...forgery])))(
  "a %s with %s",
  async (kind, _name, change, expected) => expect(await problemsAfter(kind, change)).toMatch(expected),
);

test("not even the key's holder can pass a selection off as a whole range", async () => {
  const lie = resigned((manifest) => {
    manifest.coverage = "range";
    manifest.shards[0].range = { start: 0, end: 600, withheld: 0 };
  });
  expect(await problemsAfter("selection", lie)).toMatch(/leaves out records that nothing accounts for/);
});

test("a policy's text is checked against its record", async () => {
  const edit = (files) => replace(files, `policies/${digestOf(POLICY)}.txt`, "deny", "allow");
  expect(await problemsAfter("range", edit)).toMatch(/txt does not say what record \d+ of shard 0 says/);
});

test("a later format is refused, and not called damaged", async () => {
  const later = (files) => replace(files, "proofs/manifest.json", '"format": 1', '"format": 2');
  await expect(problemsAfter("range", later)).rejects.toThrow(/Upgrade Tooltrail/);
});

test("any changed or lost byte of a listed file is a verdict, and never a crash", async () => {
  const names = [...bundles.selection.keys()].filter((name) => name !== "proofs/manifest.json");
  const damage = [fc.constantFrom(...names), fc.nat(), fc.integer({ min: 0, max: 255 })] as const;
  await fc.assert(
    fc.asyncProperty(...damage, async (name, position, mask) => {
      const bytes = Buffer.from(bundles.selection.get(name));
      const at = position % bytes.length;
      bytes[at] ^= mask;
      const damaged = mask === 0 ? bytes.subarray(0, at) : bytes;
      expect(await problemsAfter("selection", (files) => files.set(name, damaged))).not.toBe("");
    }),
    { seed: 5, numRuns: 300 },
  );
});
