import type { Clock } from "./clock.ts";

/** Calls per second after the first throttled call, when nothing is known yet about the limit. */
const FIRST_GUESS = 2;
const SLOWEST = 0.1;
/** Each success raises the rate by `share` of itself, and by `most` at most. Searching about doubles it each second. */
const SEARCHING = { share: 0.25, most: 0.7 };
const MEASURED = { share: 0.005, most: 0.05 };

/**
 * Learns the rate of one of a cloud's token buckets. Nothing is slowed until a call is throttled. The bucket is empty
 * at each refusal, so the successes between two refusals measure how fast it refills.
 */
export class Pacer {
  #rate = Infinity;
  #growth = SEARCHING;
  #emptyAt = -Infinity;
  #successes = 0;
  /** Calls have paused since the last refusal. The bucket may have filled up, which makes the measured rate too low. */
  #paused = false;
  #lastTurn = -Infinity;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly clock: Clock) {}

  get isSlowed(): boolean {
    return this.#rate < Infinity;
  }

  /** Waits for the next call's turn. */
  turn(signal: AbortSignal): Promise<void> {
    const mine = this.#queue.then(async () => {
      const wait = this.#lastTurn + 1000 / this.#rate - this.clock.now();
      this.#paused ||= wait < -2000;
      if (wait > 0) await this.clock.sleep(wait, signal);
      this.#lastTurn = this.clock.now();
    });
    this.#queue = mine.catch(() => {});
    return mine;
  }

  succeeded(sentAt: number): void {
    if (sentAt <= this.#emptyAt) return;
    this.#successes++;
    this.#rate += Math.min(this.#rate * this.#growth.share, this.#growth.most);
  }

  throttled(sentAt: number): void {
    // Calls that were already in flight at the last refusal say nothing new about the rate.
    if (sentAt <= this.#emptyAt) return;
    const now = this.clock.now();
    const refill = this.#successes * 1000 / (now - this.#emptyAt);
    const trusted = this.isSlowed && !this.#paused && this.#successes >= 3;
    const guess = Math.max(refill, Math.min(FIRST_GUESS, this.#rate / 2));
    this.#rate = Math.max(SLOWEST, Math.min(this.#rate * 0.9, trusted ? refill * 0.97 : guess));
    this.#growth = trusted ? MEASURED : SEARCHING;
    this.#emptyAt = this.#lastTurn = now;
    this.#successes = 0;
    this.#paused = false;
  }
}
