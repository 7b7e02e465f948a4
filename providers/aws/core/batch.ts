import type { Ctx } from "./service.ts";

/** Groups the questions that steps on one connection ask at the same time. */
export function batchedByClient<T, R>(
  run: (ctx: Ctx, items: T[]) => Promise<readonly R[]>,
): (ctx: Ctx, item: T) => Promise<R> {
  return (ctx, item) => ctx.batch(run, item);
}
