import { defaultRangeExtractor, type Range } from "@tanstack/react-virtual";

/** Keeps one row in the document wherever the list is scrolled, so that it does not lose the focus. */
export function rangeWith(index: number): (range: Range) => number[] {
  return (range) => {
    const indexes = defaultRangeExtractor(range);
    return index < 0 || indexes.includes(index) ? indexes : [...indexes, index].sort((a, b) => a - b);
  };
}
