import type { Finding } from "@tooltrail/record/api";
import type { Range } from "./ranges.ts";

/** Past this many in a shard, more would only slow the verdict. */
const MAX_FINDINGS = 200;

/** Collects what is wrong with one shard, and keeps the most exact account of each fault. */
export class Findings {
  readonly #shard: number;
  readonly #exact: Finding[] = [];
  readonly #suspected: Finding[] = [];

  constructor(shard: number) {
    this.#shard = shard;
  }

  /** A fault of every index in the range. */
  add(problem: Finding["problem"], range: Range, message: string): void {
    const finding = this.#finding(problem, range, message);
    const last = this.#exact.at(-1);
    if (last?.message === message && finding.first >= last.first && finding.first <= last.last + 1)
      last.last = Math.max(last.last, finding.last);
    else if (this.#exact.length < MAX_FINDINGS) this.#exact.push(finding);
  }

  /** A fault somewhere in the range. It is left out if another finding explains it. */
  suspect(range: Range, message: string): void {
    if (this.#suspected.length < MAX_FINDINGS) this.#suspected.push(this.#finding("changed", range, message));
  }

  /** In the order of their first index. */
  list(): Finding[] {
    const explaining = this.#exact.filter(({ problem }) => problem === "missing" || problem === "added");
    const others = this.#exact.filter((finding) => !explaining.includes(finding));
    for (const suspect of this.#suspected.toSorted((a, b) => a.last - a.first - (b.last - b.first))) {
      if (!explaining.some(({ first, last }) => first <= suspect.last && last >= suspect.first))
        explaining.push(suspect);
    }
    return [...explaining, ...others].sort((a, b) => a.first - b.first);
  }

  #finding(problem: Finding["problem"], [start, end]: Range, message: string): Finding {
    return { problem, shard: this.#shard, first: start, last: Math.max(start, end - 1), message };
  }
}
