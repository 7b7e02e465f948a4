/** The deadline on remote state. It bounds a whole run's wait for a store that is down, not only each request's. */
import { DeadlineError, withDeadline } from "../calls/call.ts";
import { formatDuration } from "../util/duration.ts";

/** In milliseconds. It leaves a run time to clean up and report within 30 seconds. */
export const REMOTE_TIMEOUT = 20_000;

export class Watchdog {
  #timedOut = new AbortController();
  #downAt = -Infinity;

  constructor(private readonly timeout: number) {}

  /**
   * When one request times out, all that are under way fail with it. Later ones, such as the release of the lock, get a
   * twentieth of the time, until the store answers again or a whole timeout has passed.
   */
  async run<T>(request: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { timeout } = this;
    const startedAt = performance.now();
    const brief = timeout / 20;
    const shared = this.#timedOut;
    const isDown = startedAt - this.#downAt < timeout;
    try {
      const result = await withDeadline(isDown ? brief : timeout, request, shared.signal);
      this.#downAt = -Infinity;
      return result;
    } catch (error) {
      if (!isDown && performance.now() - startedAt > brief) this.#downAt = performance.now();
      if (!(error instanceof DeadlineError)) throw error;
      if (shared === this.#timedOut) this.#timedOut = new AbortController();
      shared.abort();
      throw new DeadlineError(isDown ? "it is not answering" : `no answer within ${formatDuration(timeout)}`);
    }
  }
}
