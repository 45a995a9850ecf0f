import { join } from "node:path";
import { createMasker, generateMaskKey } from "@tooltrail/masking";
import { Random } from "../support/random.ts";
import { printTable } from "../support/report.ts";
import type { BenchSettings } from "../support/run.ts";
import { falseAlterations, generatedRecall, labelledRecall, type Score } from "./accuracy.ts";
import { callCosts, throughput } from "./speed.ts";

const VALUES_PER_TYPE = 5000;

function rates(scores: Score[], column: "recall %" | "altered %"): object[] {
  return scores.map(({ type, count, failures }) => {
    const failed = (100 * failures.length) / count;
    const percent = Number((column === "recall %" ? 100 - failed : failed).toFixed(2));
    return { type, count, [column]: percent, example: failures[0]?.slice(0, 48) ?? "" };
  });
}

/** What the masker finds, what it alters by mistake, and what it costs. */
export async function benchMasking({ seed, dataFolder }: BenchSettings): Promise<void> {
  const masker = createMasker({ key: generateMaskKey() });
  if (dataFolder === undefined)
    console.log("\nNo --data folder was given, so labelled texts are not scored.");
  else {
    const labelled = join(dataFolder, "pii-texts.jsonl");
    const asError = labelledRecall(labelled, (text) => masker.text(text).text);
    printTable(
      "Labelled texts, by the detectors alone (error text, or the content level)",
      rates(asError, "recall %"),
    );
    const asArgument = labelledRecall(labelled, (text) => masker.value(text, { level: "fields" }).json);
    printTable("Labelled texts, as arguments under default settings", rates(asArgument, "recall %"));
  }
  printTable(
    "Generated values",
    rates(generatedRecall(masker, new Random(seed), VALUES_PER_TYPE), "recall %"),
  );
  printTable(
    "Ordinary values",
    rates(falseAlterations(masker, new Random(seed), VALUES_PER_TYPE), "altered %"),
  );
  printTable("CPU to mask one call under default settings", callCosts(masker, new Random(seed)));
  printTable("Kept text", throughput(masker, new Random(seed)));
}
