/** Takes the lock for a piece of work, and leaves an entry in the history. */
import type { Env } from "../model/provider.ts";
import type { Redactor } from "../model/redactor.ts";
import { type HistoryEntry, saveRun } from "../state/history.ts";
import { identify, Lease, type LeaseTiming, type LockOptions } from "../state/lease.ts";
import { pack } from "../state/run_details.ts";
import type { Store } from "../state/store.ts";
import { DavitError, isInterruption, messageOf } from "../util/errors.ts";
import { checkoutAt } from "../util/git.ts";

export interface RunChanges extends Pick<HistoryEntry, "counts" | "changes"> {
  readonly details?: unknown;
}

export class Locker {
  #held: Lease | undefined;
  #busy = false;
  #runs = 0;

  constructor(
    private readonly store: Store,
    private readonly redactor: Redactor,
    private readonly env: Env,
    private readonly timing: LeaseTiming,
    private readonly root: string,
  ) {}

  /** Holds the lock across several pieces of work, such as a plan, a question and the apply. */
  async hold(command: string, options: LockOptions): Promise<AsyncDisposable> {
    const { store, env, timing } = this;
    const lease = await Lease.acquire(store, identify(command, env), options, timing);
    this.#held = lease;
    return {
      [Symbol.asyncDispose]: async () => {
        if (this.#held === lease) await this.release();
      },
    };
  }

  async release(): Promise<void> {
    const lease = this.#held;
    this.#held = undefined;
    await lease?.[Symbol.asyncDispose]();
  }

  async locked<T>(command: string, options: LockOptions, work: (lease: Lease) => Promise<T>): Promise<T> {
    if (this.#busy) {
      throw new DavitError("This site is at work already. Await one call before the next.", { kind: "locked" });
    }
    this.#busy = true;
    try {
      await using _ = this.#held ? undefined : await this.hold(command, options);
      return await work(this.#held!);
    } finally {
      this.#busy = false;
    }
  }

  /**
   * Runs `work` with a history entry, written first so that a killed run shows too. `runChanges` is called again at the
   * end.
   */
  async recorded<T>(lease: Lease, command: string, runChanges: () => RunChanges, work: () => Promise<T>): Promise<T> {
    const { store, redactor } = this;
    const { id, user, host } = lease.holder;
    const run = { id: `${id}/${++this.#runs}`, user, host, command, startedAt: new Date().toISOString() };
    const checkout = await checkoutAt(this.root, "**/.davit/**");
    let saved: HistoryEntry | undefined;
    const write = async (result: HistoryEntry["result"], error?: string): Promise<void> => {
      const { details, ...changes } = runChanges();
      const endedAt = result === "running" ? undefined : new Date().toISOString();
      const entry = { ...saved, ...run, ...checkout, ...changes, result, endedAt, error };
      saved = await saveRun(store, lease, entry, details ? await pack(details) : undefined);
    };
    // Upgrade the format even if no record changes, so that an older Davit does not misread the new history entry.
    const migration = await store.migration();
    if (migration.length > 0) await lease.commit(migration);
    await write("running");
    let value: T;
    try {
      value = await work();
    } catch (error) {
      // Report the original failure, even if it cannot be recorded.
      await write(isInterruption(error) ? "interrupted" : "failed", redactor.clean(messageOf(error))).catch(() => {});
      throw error;
    }
    await write("done");
    return value;
  }
}
