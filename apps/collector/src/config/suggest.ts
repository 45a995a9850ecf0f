/** A name without its letter case and separators. */
export const squash = (name: string): string => name.toLowerCase().replace(/[\s_.-]/g, "");

/** Counts insertions, deletions, replacements and swaps of neighbours. */
function editDistance(a: string, b: string): number {
  const rows = Array.from({ length: a.length + 1 }, (_, i) => [i]);
  const at = (i: number, j: number): number => (i === 0 ? j : (rows[i]?.[j] ?? Infinity));
  for (let i = 1; i <= a.length; i++)
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(i - 2, j - 2) + 1 : Infinity;
      const replaced = at(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]);
      rows[i]?.push(Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, replaced, swapped));
    }
  return at(a.length, b.length);
}

/** The known name that `written` misspells, or that it names with a word too many or too few in front. */
export function nearest(written: string, known: readonly string[]): string | undefined {
  const typed = squash(written).slice(0, 64);
  const [best] = known
    .map((name) => ({ name, distance: editDistance(typed, squash(name)) }))
    .filter(({ name, distance }) => {
      const right = squash(name);
      const sharesEnd =
        Math.min(typed.length, right.length) > 4 && (typed.endsWith(right) || right.endsWith(typed));
      return sharesEnd || distance <= (right.length < 8 ? 1 : right.length < 14 ? 2 : 3);
    })
    .sort((a, b) => a.distance - b.distance);
  return best?.name;
}

export const cureFor = (suggestion: string | undefined): string =>
  suggestion ? `Did you mean ${suggestion}?` : '"tooltrail config --help" lists the settings.';
