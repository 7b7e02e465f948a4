import { nextTurn } from "./clock.ts";

/**
 * Turns a function of many items into a function of one. Items that are asked for together, or while a batch is under
 * way, go in one batch. `run` answers in the order of the items.
 *
 * @param gather Resolves when a batch is to start.
 */
export function batched<T, R>(
  run: (items: T[]) => Promise<readonly R[]>,
  gather: () => Promise<void> = nextTurn,
): (item: T) => Promise<R> {
  let next: { items: T[]; results: Promise<readonly R[]> } | undefined;
  let underWay: Promise<unknown> = Promise.resolve();
  return async (item) => {
    if (!next) {
      const items: T[] = [];
      const results = underWay.then(gather).then(() => {
        next = undefined;
        return run(items);
      });
      underWay = results.catch(() => {});
      next = { items, results };
    }
    const index = next.items.push(item) - 1;
    return (await next.results)[index];
  };
}

/** Splits a list for an API that takes at most `size` items a call. An empty list gives no calls. */
export function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}

/** Follows a listing to its end. An empty page may still name a next one. */
export async function allPages<T>(
  page: (token: string | undefined) => Promise<{ items?: readonly T[]; next?: string | null }>,
): Promise<T[]> {
  const pages: (readonly T[])[] = [];
  const seen = new Set<string>();
  let token: string | undefined;
  while (true) {
    const { items = [], next } = await page(token);
    pages.push(items);
    if (!next) return pages.flat();
    if (seen.has(next)) throw new Error("The service keeps returning the same page.");
    seen.add(next);
    token = next;
  }
}
