/** Calls `make` on first use, and gives the same value from then on. */
export function once<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

type Memory<Key, T> = Pick<Map<Key, T>, "get" | "has"> & { set(key: Key, value: T): unknown };

/** Like `once`, for each key. Give it a `WeakMap` to have each value forgotten along with its key. */
export function memoize<Key, T>(make: (key: Key) => T, made: NoInfer<Memory<Key, T>> = new Map()) {
  return (key: Key): T => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key) as T;
  };
}
