import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, it } from "vitest";
import { firstKeptDay, recentDays } from "../src/audit/days.ts";
import { caveatsOf, placeOf } from "../src/audit/verdict.ts";
import { exportLines } from "../src/settings/export-lines.ts";
import { formatBytes } from "../src/text/format.ts";

const NOW_MS = Date.parse("2026-03-02T00:30:00Z");

it("charts the days on which nothing was stored, and none before its window", () => {
  const stored = ["2026-02-01", "2026-02-28", "2026-03-02"].map((day) => ({ day, bytes: 5, records: 1 }));
  expect(recentDays(stored, 3, NOW_MS).map(({ day, bytes }) => [day, bytes])).toEqual([
    ["2026-02-28", 5],
    ["2026-03-01", 0],
    ["2026-03-02", 5],
  ]);
});

it("keeps a day until all of it is older than the period", () => {
  expect(firstKeptDay(1, NOW_MS)).toBe("2026-03-01");
});

it("names a bad range, and what an intact verdict leaves open in any shard", () => {
  const finding = { problem: "changed", shard: 2, first: 1024, last: 1279, message: "" } as const;
  expect(placeOf(finding)).toBe("records 1,024 to 1,279 of shard 2");

  const counts = { signed: 9, records: 9, erased: 0, expired: 0, checkpoints: 1, checkpointsExpired: 0 };
  const shard = { ...counts, shard: 0, signedAt: null, awaitingRemoval: 0, unsigned: 0, readBack: 0 };
  const verdict = { intact: true, key: "", findings: [], shards: [shard] };
  expect(caveatsOf(verdict)).toEqual([]);
  expect(caveatsOf({ ...verdict, shards: [shard, { ...shard, unsigned: 3 }] })).toEqual([
    "Stored after the last checkpoint, and so not covered: 3.",
  ]);
});

it("gives sizes three digits, up to a disk's", () => {
  expect([999, 1000, 999_499, 999_500, 78.34e9, 2e12].map(formatBytes)).toEqual([
    "999 B",
    "1 kB",
    "999 kB",
    "1 MB",
    "78.3 GB",
    "2 TB",
  ]);
});

it("writes lines from which a shell reads back any value", () => {
  const values = ["it's $HOME `x` \\ ~", "a\nb", ...fc.sample(fc.string(), { seed: 1, numRuns: 100 })];
  const script = values.map((value) => `${exportLines({ KEY: value })}\nprintf '%s\\0' "$KEY"`).join("\n");
  expect(execFileSync("sh", ["-c", script], { encoding: "utf8" }).split("\0").slice(0, -1)).toEqual(values);
});
