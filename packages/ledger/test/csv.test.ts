import { blankRow } from "@tooltrail/record/rows";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CSV_HEADER, csvLines, timeFormatter } from "../src/bundle/index.ts";

const cellsOf = (line: string) =>
  Array.from(line.matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(?:,|\r\n)/gy), ([, quoted, plain]) =>
    quoted === undefined ? plain : quoted.replaceAll('""', '"'),
  );
const COLUMNS = cellsOf(CSV_HEADER.slice(1));

test("any text stays in its cell, and no spreadsheet finds a formula in it", () => {
  const text = fc.string({ unit: fc.constantFrom(...'=+-@＝",; \t\r\naé') });
  fc.assert(
    fc.property(text, text, (tool, scope) => {
      const line = csvLines([{ ...blankRow(), tool, scopes: [scope] }]);
      const cells = cellsOf(line);
      expect(cells).toHaveLength(COLUMNS.length);
      expect(cells[COLUMNS.indexOf("tool")].replaceAll("'", "")).toBe(tool);
      // The second way is that of a spreadsheet which expects semicolons or tabs.
      for (const cell of [...cells, ...line.split(/[;\t\r\n]/)]) expect(cell).not.toMatch(/^[ "]*[=+\-@＝]/);
    }),
    { seed: 3, numRuns: 1000 },
  );
});

test("times keep their microseconds", () => {
  const timeOf = timeFormatter();
  fc.assert(
    fc.property(fc.maxSafeNat(), (micros) => {
      const rest = micros % 1000;
      const iso = new Date((micros - rest) / 1000).toISOString();
      expect(timeOf(micros)).toBe(iso.replace("Z", `${String(rest).padStart(3, "0")}Z`));
    }),
    { seed: 3 },
  );
});
