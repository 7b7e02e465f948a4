/** Shared empty collections. An empty set takes 150 bytes, and a plan would keep ten of them for each resource. */

export const NO_ITEMS: readonly never[] = [];
export const EMPTY_SET: ReadonlySet<never> = new Set();

/** For a set that is kept, and is usually empty. */
export function orEmptySet<T>(set: ReadonlySet<T>): ReadonlySet<T> {
  return set.size > 0 ? set : EMPTY_SET;
}

/** For a list that is kept. One that was filtered or pushed to has room for 16 more items. */
export function trimmed<T>(items: readonly T[]): readonly T[] {
  return items.length > 0 ? items.slice() : NO_ITEMS;
}
