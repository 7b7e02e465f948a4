/** The one place where calls get their deadlines, retries and pacing. It knows no cloud. */
import pLimit, { type LimitFunction } from "p-limit";
import { formatDuration } from "../util/duration.ts";
import { DavitError, interrupted, messageOf } from "../util/errors.ts";
import type { Clock } from "./clock.ts";
import { Pacer } from "./pacer.ts";

/** What a failure means. */
export type Verdict =
  /** The service refused, and would again. */
  | "fatal"
  /** The service did nothing, because of a rate limit. */
  | "throttled"
  /** A time-out, a dropped socket or a server error: the call may or may not have taken effect. */
  | "unknown"
  /** The service did nothing, and may accept the call within `retry` milliseconds. `why` completes "waiting for …". */
  | { readonly retry: number; readonly why?: string };

export interface CallSpec {
  /** For messages, such as "CreateVpc". */
  readonly name: string;
  /**
   * A `read` changes nothing. An `idempotent` change is safe to send twice. A `once` change is not resent if its
   * outcome is unknown.
   */
  readonly kind: "read" | "idempotent" | "once";
  /** Calls that share a rate limit. Default: each name is paced by itself, and all reads share one queue. */
  readonly bucket?: string;
  /** For each attempt, in milliseconds. Default: one minute. */
  readonly timeout?: number;
  /** Default: every failure is fatal. */
  classify?(error: unknown): Verdict;
}

export type Call = <T>(spec: CallSpec, send: (signal: AbortSignal) => Promise<T>) => Promise<T>;

/** A call that failed for good. `cause` is what `send` threw. */
export class CallError extends DavitError {
  /** @param uncertain The call may have taken effect, so the engine reads the object before it retries. */
  constructor(message: string, readonly uncertain: boolean, cause: unknown) {
    super(message, { cause });
  }
}

export function isUncertain(error: unknown): boolean {
  return error instanceof Error && "uncertain" in error && error.uncertain === true;
}

/** The run or step on whose behalf calls are made. */
export interface Caller {
  readonly signal: AbortSignal;
  waiting?(what: string): void;
  /** Runs right before each change is sent, and may forbid it. */
  beforeChange?(): Promise<void>;
  /** Called when a change that was sent certainly had no effect. */
  changeRefused?(): void;
}

const CONCURRENT_CALLS = 32;
const MINUTE = 60_000;
const THROTTLE_PATIENCE = 30 * MINUTE;
const MOST_UNKNOWNS = 5;

/** The calls to one location, which share its rate limits. */
export class Channel {
  readonly #changes = pLimit(CONCURRENT_CALLS);
  /** Reads unblock many steps, so they queue neither behind changes nor behind reads with another rate limit. */
  readonly #reads = new Map<string | undefined, LimitFunction>();
  readonly #pacers = new Map<string, Pacer>();

  constructor(private readonly clock: Clock) {}

  async call<T>(caller: Caller, spec: CallSpec, send: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { clock } = this;
    const pacer = this.#pacers.getOrInsertComputed(spec.bucket ?? spec.name, () => new Pacer(clock));
    let firstFailure: number | undefined;
    let unknowns = 0;
    for (let retries = 0;;) {
      const result = await this.#attempt(caller, spec, pacer, send);
      if ("value" in result) return result.value;
      const { error, verdict } = result;
      firstFailure ??= clock.now();
      if (verdict === "unknown") unknowns++;
      const waited = clock.now() - firstFailure;
      const giveUp = verdict === "unknown"
        ? unknowns >= MOST_UNKNOWNS || spec.kind === "once"
        : verdict === "fatal" || waited >= (verdict === "throttled" ? THROTTLE_PATIENCE : verdict.retry);
      if (giveUp) {
        const tried = waited > 0 && verdict !== "fatal" ? ` (tried for ${formatDuration(waited)})` : "";
        throw new CallError(`${spec.name}: ${messageOf(error)}${tried}`, unknowns > 0 && spec.kind !== "read", error);
      }
      if (verdict === "throttled") caller.waiting?.(`the rate limit of ${spec.name}`);
      else {
        caller.waiting?.(typeof verdict === "object" && verdict.why || `${spec.name} to pass: ${messageOf(error)}`);
        await clock.sleep(backoff(clock, retries++), caller.signal);
      }
    }
  }

  async #attempt<T>(
    caller: Caller,
    spec: CallSpec,
    pacer: Pacer,
    send: (signal: AbortSignal) => Promise<T>,
  ): Promise<Attempt<T>> {
    const limit = spec.kind === "read"
      ? this.#reads.getOrInsertComputed(spec.bucket, () => pLimit(CONCURRENT_CALLS))
      : this.#changes;
    while (true) {
      const paced = pacer.isSlowed;
      if (paced) await pacer.turn(caller.signal);
      // If throttling began while this call was queued, it goes back to wait for the pacer.
      const result = await limit(async () =>
        pacer.isSlowed && !paced ? undefined : await this.#send(caller, spec, pacer, send)
      );
      if (result) return result;
    }
  }

  async #send<T>(
    caller: Caller,
    spec: CallSpec,
    pacer: Pacer,
    send: (signal: AbortSignal) => Promise<T>,
  ): Promise<Attempt<T>> {
    const isRead = spec.kind === "read";
    if (caller.signal.aborted) throw interrupted();
    if (!isRead) await caller.beforeChange?.();
    const sentAt = this.clock.now();
    const timeout = spec.timeout ?? MINUTE;
    try {
      // A change is left to finish when the run is stopped, so that its result can be recorded.
      const value = await withDeadline(timeout, send, isRead ? caller.signal : undefined);
      pacer.succeeded(sentAt);
      return { value };
    } catch (error) {
      if (isRead && caller.signal.aborted) throw interrupted();
      const verdict = error instanceof DeadlineError ? "unknown" : spec.classify?.(error) ?? "fatal";
      if (verdict === "throttled") pacer.throttled(sentAt);
      if (!isRead && verdict !== "unknown" && spec.classify) caller.changeRefused?.();
      return { error, verdict };
    }
  }
}

type Attempt<T> = { readonly value: T } | { readonly error: unknown; readonly verdict: Verdict };

/** Doubles from a quarter of a second up to ten, with jitter so that steps which failed together spread out. */
function backoff(clock: Clock, retries: number): number {
  return Math.min(10_000, 250 * 2 ** retries) * (0.5 + clock.random() / 2);
}

export class DeadlineError extends Error {}

/** The longest delay that a timer takes; a longer one would fire at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** Gives up on `action` after `ms` of real time, or when `stop` fires, even if it ignores its signal. */
export async function withDeadline<T>(
  ms: number,
  action: (signal: AbortSignal) => Promise<T>,
  stop?: AbortSignal,
): Promise<T> {
  const controller = new AbortController();
  const { promise: abandoned, reject } = Promise.withResolvers<never>();
  const abandon = (): void => {
    reject(new DeadlineError(`no answer within ${formatDuration(ms)}`));
    controller.abort();
  };
  const timer = setTimeout(abandon, Math.min(ms, LONGEST_TIMER));
  stop?.addEventListener("abort", abandon);
  try {
    return await Promise.race([abandoned, action(controller.signal)]);
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener("abort", abandon);
  }
}
