/** Forgets its least recently set entry when full, so that no caller can grow it without end. */
export class BoundedMap<Key, Value> extends Map<Key, Value> {
  readonly #maxSize: number;

  constructor(maxSize: number) {
    super();
    this.#maxSize = maxSize;
  }

  override set(key: Key, value: Value): this {
    if (!this.delete(key) && this.size >= this.#maxSize) this.delete(this.keys().next().value as Key);
    return super.set(key, value);
  }
}
