import type { Clock } from "../calls/clock.ts";
import { interrupted } from "../util/errors.ts";

export interface FakeClock extends Clock {
  advance(ms: number): void;
}

/**
 * A clock whose sleeps take no time: whenever the program is idle, it jumps to the next wake-up. Its random numbers are
 * seeded, so a run can be repeated.
 */
export function fakeClock(start: number = Date.now()): FakeClock {
  let now = start;
  let seed = 1;
  const sleepers = new Set<{ readonly until: number; wake(): void }>();
  let ticking = false;

  function tick(): void {
    if (ticking || sleepers.size === 0) return;
    ticking = true;
    setImmediate(() => {
      ticking = false;
      if (sleepers.size > 0) {
        now = Math.max(
          now,
          [...sleepers].reduce((first, { until }) => Math.min(first, until), Infinity),
        );
      }
      for (const sleeper of sleepers) if (sleeper.until <= now) sleeper.wake();
      tick();
    });
  }

  return {
    now: () => now,
    advance: (ms) => void (now += ms),
    random: () => (seed = seed * 48271 % 0x7fffffff) / 0x7fffffff,
    sleep: (ms, signal) =>
      new Promise((resolve, reject) => {
        if (signal?.aborted) return reject(interrupted());
        const wake = (): void => {
          sleepers.delete(sleeper);
          signal?.removeEventListener("abort", wake);
          if (signal?.aborted) reject(interrupted());
          else resolve();
        };
        const sleeper = { until: now + ms, wake };
        sleepers.add(sleeper);
        signal?.addEventListener("abort", wake);
        tick();
      }),
  };
}
