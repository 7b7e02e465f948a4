import { formatDuration } from "../util/duration.ts";
import { DavitError } from "../util/errors.ts";
import type { Caller } from "./call.ts";
import type { Clock } from "./clock.ts";

const DEFAULT_PATIENCE = 10 * 60_000;

/** Each is a multiple of the one before, so that polls fall on the same instants and can share a call. */
const INTERVALS = [250, 250, 500, 500, 1000, 1000, 2000, 2000, 2000, 4000];

/** Sleeps until the next poll of a wait that has polled `round` times. */
export function nextPoll(clock: Clock, round: number, signal: AbortSignal): Promise<void> {
  const interval = INTERVALS[Math.min(round, INTERVALS.length - 1)];
  return clock.sleep(interval - clock.now() % interval, signal);
}

/** Repeats `check` until it returns something truthy. `what` completes "waiting for …". */
export async function poll<T>(
  clock: Clock,
  caller: Caller,
  what: string,
  check: () => Promise<T | undefined | false>,
  timeout: number = DEFAULT_PATIENCE,
): Promise<T> {
  const deadline = clock.now() + timeout;
  for (let round = 0;; round++) {
    const expired = clock.now() >= deadline;
    const result = await check();
    if (result) return result;
    if (expired) throw new DavitError(`Gave up after ${formatDuration(timeout)} of waiting for ${what}.`);
    if (round === 0) caller.waiting?.(what);
    await nextPoll(clock, round, caller.signal);
  }
}
