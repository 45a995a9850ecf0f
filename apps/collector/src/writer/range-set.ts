/** A set of whole numbers, kept as sorted ranges that neither touch nor overlap. */
export class RangeSet {
  readonly #ranges: [first: number, last: number][] = [];

  /** `ranges` must ascend and not overlap. */
  constructor(ranges: Iterable<readonly [number, number]> = []) {
    for (const [first, last] of ranges) {
      const previous = this.#ranges.at(-1);
      if (previous && previous[1] + 1 === first) previous[1] = last;
      else this.#ranges.push([first, last]);
    }
  }

  get rangeCount(): number {
    return this.#ranges.length;
  }

  /** False if the number was already in the set. */
  add(value: number): boolean {
    const position = this.#firstRangeAfter(value);
    const before = position > 0 ? this.#ranges[position - 1] : undefined;
    if (before && value <= before[1]) return false;
    const after = this.#ranges[position];
    const joinsBefore = before?.[1] === value - 1;
    const joinsAfter = after?.[0] === value + 1;
    if (joinsBefore && joinsAfter) {
      before[1] = after[1];
      this.#ranges.splice(position, 1);
    } else if (joinsBefore) before[1] = value;
    else if (joinsAfter) after[0] = value;
    else this.#ranges.splice(position, 0, [value, value]);
    return true;
  }

  #firstRangeAfter(value: number): number {
    let low = 0;
    let high = this.#ranges.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#ranges[middle]?.[0] ?? 0) > value) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}
