import { randomInt } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { createMasker, generateMaskKey } from "@tooltrail/masking";
import { Random } from "../support/random.ts";
import { falseAlterations, generatedRecall, labelledRecall, type Score } from "./accuracy.ts";
import { callCosts, throughput } from "./speed.ts";

const VALUES_PER_TYPE = 5000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: "string" }, only: { type: "string" } },
});
const [folder] = positionals;
const labelled = folder === undefined ? undefined : join(folder, "pii-texts.jsonl");
const seed = values.seed === undefined ? randomInt(2 ** 32) : Number(values.seed);
const known = values.only === undefined || ["accuracy", "calls", "throughput"].includes(values.only);
if (!known || !Number.isInteger(seed) || (labelled !== undefined && !existsSync(labelled))) {
  console.error(
    "Usage: [FOLDER that holds pii-texts.jsonl] [--seed INTEGER] [--only accuracy|calls|throughput]",
  );
  process.exit(2);
}

const masker = createMasker({ key: generateMaskKey() });
const wanted = (part: string): boolean => values.only === undefined || values.only === part;

function print(title: string, rows: object[]): void {
  console.log(`\n${title}`);
  console.table(rows);
}

function rates(scores: Score[], column: "recall %" | "altered %"): object[] {
  return scores.map(({ type, count, failures }) => {
    const failed = (100 * failures.length) / count;
    const percent = Number((column === "recall %" ? 100 - failed : failed).toFixed(2));
    return { type, count, [column]: percent, example: failures[0]?.slice(0, 48) ?? "" };
  });
}

console.log(`Masking on Node ${process.version}, seed ${seed}`);
if (wanted("accuracy")) {
  if (labelled === undefined) console.log("No data folder was given, so labelled texts are not scored.");
  else {
    const asError = labelledRecall(labelled, (text) => masker.text(text).text);
    print(
      "Labelled texts, by the detectors alone (error text, or the content level)",
      rates(asError, "recall %"),
    );
    const asArgument = labelledRecall(labelled, (text) => masker.value(text, { level: "fields" }).json);
    print("Labelled texts, as arguments under default settings", rates(asArgument, "recall %"));
  }
  print("Generated values", rates(generatedRecall(masker, new Random(seed), VALUES_PER_TYPE), "recall %"));
  print("Ordinary values", rates(falseAlterations(masker, new Random(seed), VALUES_PER_TYPE), "altered %"));
}
if (wanted("calls")) print("CPU for one call under default settings", callCosts(masker, new Random(seed)));
if (wanted("throughput")) print("Kept text", throughput(masker, new Random(seed)));
