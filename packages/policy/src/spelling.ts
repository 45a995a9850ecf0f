/** A name without its letter case and separators. */
export function squash(name: string): string {
  return name.toLowerCase().replace(/[\s_.-]/g, "");
}

/** The known name that `written` misspells by case, separators or one slip of the hand. */
export function nearest(written: string, known: readonly string[]): string | undefined {
  const squashed = squash(written);
  return known.find((name) => withinOneEdit(squashed, squash(name)));
}

function withinOneEdit(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const sameAfter = (skipA: number, skipB: number): boolean => a.slice(at + skipA) === b.slice(at + skipB);
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at] && sameAfter(2, 2);
  return swapped || sameAfter(1, 1) || sameAfter(1, 0) || sameAfter(0, 1);
}
