/** A map that keeps only the entries that were set last. */
export class RecentMap<K, V> extends Map<K, V> {
  constructor(private readonly maxSize: number) {
    super();
  }

  override set(key: K, value: V): this {
    this.delete(key);
    const [oldest] = this.keys();
    if (this.size >= this.maxSize) this.delete(oldest as K);
    return super.set(key, value);
  }
}
