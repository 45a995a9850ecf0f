import { EVENT } from "@tooltrail/record";
import { completenessSchema } from "@tooltrail/record/api";
import { expect, test } from "vitest";
import { useCollector } from "../support/collector.ts";
import { producer, row } from "../support/rows.ts";
import { daysAgo } from "./support.ts";

const collector = useCollector();
const at = (day: number, hour = 12) => Date.UTC(2026, 0, day, hour) * 1000;

async function report(from: number, to: number) {
  const date = (day: number) => `2026-01-${String(day).padStart(2, "0")}`;
  return completenessSchema.parse(
    await collector.json(`/api/v1/audit/completeness?from=${date(from)}&to=${date(to)}`),
  );
}

test("counts each producer's records, and says how it ended", async () => {
  const [tidy, leaky, killed, vanished, resumed, live] = [
    "tidy",
    "leaky",
    "killed",
    "vanished",
    "resumed",
    "live",
  ].map((service) => producer({ service, startedAt: at(1) }));
  const exit = { name: EVENT.processExit };
  const leaked = Array.from({ length: 10 }, () => leaky.call()).filter(({ seq }) => ![1, 4, 5].includes(seq));
  const lost = { ...killed.log({ name: EVENT.processLost }), recovered: true, seq: 2 * 5 + 1 };
  await daysAgo(1, () =>
    collector.send([
      ...[tidy.call(), tidy.log(exit), ...leaked, leaky.log(exit)],
      ...[{ ...killed.call(), seq: 1 }, { ...killed.call(), seq: 2 }, lost],
      ...[vanished.call(), resumed.log(exit), resumed.call()],
      row({ kind: "log", startedAt: at(1), message: "From another SDK" }),
    ]),
  );
  await collector.send([live.call()]);

  const { producers, ...totals } = await report(1, 2);
  expect(
    Object.fromEntries(producers.map((p) => [p.service, [p.expected, p.stored, p.missing, p.ending]])),
  ).toEqual({
    tidy: [2, 2, 0, "exited"],
    leaky: [11, 8, 3, "exited"],
    killed: [5, 2, 3, "lost"],
    vanished: [1, 1, 0, "silent"],
    resumed: [2, 2, 0, "silent"],
    live: [1, 1, 0, "running"],
  });
  expect(producers.find(({ service }) => service === "leaky")?.gaps).toEqual([
    { first: 1, last: 1 },
    { first: 4, last: 5 },
  ]);
  expect(totals).toMatchObject({
    complete: false,
    expected: 22,
    missing: 6,
    unnumbered: 1,
    endedWithoutSaying: 3,
  });
});

test("a gap counts towards every period that it may have fallen in, and no other", async () => {
  const source = producer();
  const rows = [10, 11, 11, 12, 13, 14, 15].map((day) => source.call({ startedAt: at(day) }));
  await collector.send(rows.toSpliced(2, 2));
  const reports = await Promise.all([9, 10, 11, 12, 13, 14].map((day) => report(day, day + 1)));
  expect(reports.map(({ stored, missing, complete }) => [stored, missing, complete])).toEqual([
    [0, 0, true],
    [1, 0, true],
    [1, 2, false],
    [0, 2, false],
    [1, 2, false],
    [1, 0, true],
  ]);
  expect((await collector.get("/api/v1/audit/completeness?from=2026-02-01&to=2026-01-01")).status).toBe(400);
});
