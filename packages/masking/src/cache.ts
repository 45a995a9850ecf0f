const MAX_ENTRIES = 4096;
const MAX_NAME_CHARS = 128;

/** Remembers what `compute` gave for short names, in bounded memory. */
export function cached<T extends object | string>(compute: (name: string) => T): (name: string) => T {
  const entries = new Map<string, T>();
  return (name) => {
    if (name.length > MAX_NAME_CHARS) return compute(name);
    let entry = entries.get(name);
    if (entry === undefined) {
      // A slice keeps the whole of its parent string alive; this copy does not.
      const copy = ` ${name}`.slice(1);
      entry = compute(copy);
      if (entries.size >= MAX_ENTRIES) entries.clear();
      entries.set(copy, entry);
    }
    return entry;
  };
}

/** Puts off building a table until it is needed, which keeps the import quick. */
export function lazy<T extends object>(build: () => T): () => T {
  let built: T | undefined;
  return () => {
    built ??= build();
    return built;
  };
}
