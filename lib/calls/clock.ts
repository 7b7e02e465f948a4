import { interrupted } from "../util/errors.ts";

/** Time and randomness, injected so that tests do not sleep. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Rejects as soon as the signal fires. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** From 0 up to, but not including, 1. */
  random(): number;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  random: () => Math.random(),
  sleep: (ms, signal) =>
    new Promise((resolve, reject) => {
      if (signal?.aborted) return reject(interrupted());
      const abort = (): void => {
        clearTimeout(timer);
        reject(interrupted());
      };
      const timer = setTimeout(() => {
        signal?.removeEventListener("abort", abort);
        resolve();
      }, ms);
      signal?.addEventListener("abort", abort, { once: true });
    }),
};

/** Lets everything that is ready run first, so that work which starts together can be grouped. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** Resolves once the process has nothing else to do, which a short timer that fires on time shows. */
export async function whenIdle(signal: AbortSignal): Promise<void> {
  for (let waited = Infinity; waited > 4;) {
    const start = performance.now();
    await systemClock.sleep(2, signal);
    waited = performance.now() - start;
  }
}
