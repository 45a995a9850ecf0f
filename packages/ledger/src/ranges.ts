/** Indexes from `start` up to, and not including, `end`. */
export type Range = readonly [start: number, end: number];

/** The 2^level leaves from `start`, which is a multiple of their number. A leaf has level 0. */
export interface Subtree {
  start: number;
  level: number;
}

export const endOf = ({ start, level }: Subtree): number => start + 2 ** level;

export const countOf = (ranges: readonly Range[]): number =>
  ranges.reduce((sum, [start, end]) => sum + end - start, 0);

/** The fewest subtrees that cover a range, from left to right. */
export function subtreesOf([start, end]: Range): Subtree[] {
  const subtrees: Subtree[] = [];
  for (let next = start; next < end; ) {
    let level = 0;
    let width = 1;
    for (; next % (2 * width) === 0 && next + 2 * width <= end; width *= 2) level++;
    subtrees.push({ start: next, level });
    next += width;
  }
  return subtrees;
}

/** Adds a range that starts no earlier than the last of the list, and joins the two if they touch. */
export function extend(ranges: Range[], start: number, end: number): void {
  const last = ranges.at(-1);
  if (last && start <= last[1]) ranges[ranges.length - 1] = [last[0], Math.max(last[1], end)];
  else if (start < end) ranges.push([start, end]);
}

/** The same indexes in ascending ranges that do not touch, which the functions below expect. */
export function normalized(ranges: readonly Range[]): Range[] {
  const joined: Range[] = [];
  for (const [start, end] of ranges.toSorted((a, b) => a[0] - b[0])) extend(joined, start, end);
  return joined;
}

export function without(ranges: readonly Range[], excluded: readonly Range[]): Range[] {
  const left: Range[] = [];
  let position = 0;
  for (const [start, end] of ranges) {
    let next = start;
    for (let cut = excluded[position]; cut && cut[0] < end; cut = excluded[++position]) {
      extend(left, next, Math.max(next, cut[0]));
      next = Math.max(next, cut[1]);
      if (next > end) break;
    }
    if (next < end) extend(left, next, end);
  }
  return left;
}

export const common = (ranges: readonly Range[], others: readonly Range[]): Range[] =>
  without(ranges, without(ranges, others));
