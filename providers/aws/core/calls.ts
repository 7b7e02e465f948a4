/** Ways of calling that several services share. */
import { batchedByClient } from "./batch.ts";
import type { Patience } from "./errors.ts";
import type { Ctx } from "./service.ts";

/** Other services call an EC2 id that they cannot see yet invalid. That is retried only if the id is new. */
export function whileNew(ctx: Ctx, ids: readonly string[], on: RegExp): Patience[] {
  const id = ids.find(ctx.isFresh);
  return id ? [{ on, minutes: 2, why: `${id} to become visible` }] : [];
}

/** Reads each key once for all who ask at the same time. A failure reaches only those who asked for its key. */
export function oncePerKey<T>(read: (ctx: Ctx, key: string) => Promise<T>): (ctx: Ctx, key: string) => Promise<T> {
  const ask = batchedByClient((ctx, keys: string[]) => {
    const reads = new Map<string, Promise<T>>();
    return Promise.allSettled(keys.map((key) => reads.getOrInsertComputed(key, () => read(ctx, key))));
  });
  return async (ctx, key) => {
    const outcome = await ask(ctx, key);
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  };
}
