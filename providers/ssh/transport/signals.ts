import type { LimitFunction } from "p-limit";

/** Settles as `work` does, or rejects with the signal's reason, whichever comes first. */
export function race<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, ms);
  await race(promise, signal).finally(() => clearTimeout(timer));
}

/** A longer delay overflows, and the timer fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** A signal that follows others and may have a deadline. Disposing of it leaves no timer and no listener. */
export class Scope implements Disposable {
  readonly #controller = new AbortController();
  readonly #cleanups: (() => void)[] = [];
  readonly signal: AbortSignal = this.#controller.signal;

  constructor(...parents: (AbortSignal | undefined)[]) {
    for (const parent of parents) {
      if (parent) this.#cleanups.push(onAbort(parent, () => this.#controller.abort(parent.reason)));
    }
  }

  limit(ms: number | undefined, reason: (ms: number) => Error): this {
    if (ms === undefined) return this;
    const timer = setTimeout(() => this.#controller.abort(reason(ms)), Math.min(ms, LONGEST_TIMER));
    this.#cleanups.push(() => clearTimeout(timer));
    return this;
  }

  [Symbol.dispose](): void {
    for (const cleanup of this.#cleanups) cleanup();
  }
}

/** Calls `listener` once the signal is aborted, even if it already is. Returns a way to stop listening. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) listener();
  else signal.addEventListener("abort", listener, { once: true });
  return () => signal.removeEventListener("abort", listener);
}

/** Waits for a turn, and holds it until the result is disposed. */
export async function takeTurn(limit: LimitFunction, signal: AbortSignal): Promise<Disposable> {
  const granted = Promise.withResolvers<void>();
  const finished = Promise.withResolvers<void>();
  limit(() => {
    granted.resolve();
    return finished.promise;
  });
  await race(granted.promise, signal).catch((reason: unknown) => {
    finished.resolve();
    throw reason;
  });
  return { [Symbol.dispose]: finished.resolve };
}
