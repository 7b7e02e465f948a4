/** Walks a graph of steps. Each starts as soon as its own dependencies have finished. */

export interface Walker<T> {
  /**
   * Runs or skips a step, and never rejects. `blame` is the failed step that it depends on, if any. Returns the `blame`
   * for its dependents.
   */
  (step: T, blame: T | undefined): Promise<T | undefined>;
}

export function walk<T extends { readonly after: ReadonlySet<T> }>(
  steps: readonly T[],
  visit: Walker<T>,
): Promise<void> {
  const dependents = new Map<T, T[]>();
  const waiting = new Map<T, number>();
  const blames = new Map<T, T>();
  for (const step of steps) {
    waiting.set(step, step.after.size);
    for (const earlier of step.after) dependents.getOrInsertComputed(earlier, () => []).push(step);
  }

  const { promise, resolve, reject } = Promise.withResolvers<void>();
  let left = steps.length;
  const start = (step: T): void =>
    void visit(step, blames.get(step)).then((blame) => {
      for (const next of dependents.get(step) ?? []) {
        if (blame && !blames.has(next)) blames.set(next, blame);
        waiting.set(next, waiting.get(next)! - 1);
        if (waiting.get(next) === 0) start(next);
      }
      left--;
      if (left === 0) resolve();
    }, reject);
  if (left === 0) resolve();
  for (const step of steps) if (step.after.size === 0) start(step);
  return promise;
}
