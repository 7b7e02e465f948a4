/** Settles as the work does, or rejects once the signal is aborted. For work that cannot be told to stop. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  const { promise, resolve, reject } = Promise.withResolvers<T>();
  const abort = (): void => reject(signal.reason);
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  work.then(resolve, reject);
  return promise.finally(() => signal.removeEventListener("abort", abort));
}
