import { useLayoutEffect, useState } from "preact/hooks";

export interface Signal<T> {
  get(): T;
  set(value: T): void;
  /** A hook: the value now, and a new render when it changes. */
  use(): T;
}

/** A value that lives outside the components. */
export function signal<T>(value: T): Signal<T> {
  const watchers = new Set<(value: T) => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const watcher of watchers) watcher(next);
    },
    use() {
      const [, show] = useState(value);
      useLayoutEffect(() => {
        watchers.add(show);
        show(value);
        return () => void watchers.delete(show);
      }, []);
      return value;
    },
  };
}
