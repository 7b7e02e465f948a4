/**
 * The lock. Its owner key changes only when the lock changes hands, and every commit checks it. Its heartbeat key
 * changes every few seconds. Nobody compares clocks: a contender watches the heartbeat, and times the silence itself.
 */
import { hostname, userInfo } from "node:os";
import { systemClock } from "../calls/clock.ts";
import type { Env } from "../model/provider.ts";
import { DavitError, messageOf } from "../util/errors.ts";
import { titleOf } from "../util/title.ts";
import type { Check, Write } from "./database.ts";
import type { Store } from "./store.ts";

/** Who holds the lock. */
export interface Holder {
  readonly id: string;
  readonly user: string;
  readonly host: string;
  readonly pid: number;
  readonly command: string;
  /** An ISO time. */
  readonly since: string;
}

export interface LockOptions {
  /** How long to wait for a holder that is alive, in milliseconds. Default: not at all. */
  readonly lockTimeout?: number;
  /** Called once if this run has to wait for the lock. */
  readonly onLockWait?: (holder: Holder) => void;
  /** Called once when the state stops answering. The run goes on until it next has to write. */
  readonly onStateFailure?: (message: string) => void;
  readonly signal?: AbortSignal;
}

export interface LeaseTiming {
  readonly beat: number;
  /** How long the heartbeat must be silent before a contender takes over. The holder stops at half of that. */
  readonly lapse: number;
}

export const LEASE_TIMING: LeaseTiming = { beat: 2000, lapse: 20_000 };

export function describeHolder({ user, host, pid, command, since }: Holder): string {
  return `${user} on ${host} (${command}, process ${pid}) since ${since}`;
}

export function identify(command: string, env: Env): Holder {
  // Without permission to read these, the lock is only less informative.
  const ask = (question: () => string | undefined): string | undefined => {
    try {
      return question();
    } catch {
      return undefined;
    }
  };
  const user = ask(() => env("GITHUB_ACTOR") || env("GITLAB_USER_LOGIN") || env("USER") || env("USERNAME")) ||
    ask(() => userInfo().username) || "unknown";
  const host = ask(hostname) ?? "unknown";
  return { id: crypto.randomUUID(), user, host, pid: Deno.pid, command, since: new Date().toISOString() };
}

export async function holderOf(store: Store): Promise<Holder | undefined> {
  return (await store.database.get<Holder>(store.key("owner")))?.value;
}

/** Takes the lock from whoever has it. A holder that is alive fails at its next commit. */
export async function breakLease(store: Store): Promise<Holder | undefined> {
  const holder = await holderOf(store);
  if (holder) await store.database.commit([], [{ key: store.key("owner") }, { key: store.key("heartbeat") }]);
  return holder;
}

/** `filed` means that the holder took the file lock too. Anyone who then gets the file lock knows that it has died. */
type Owner = Holder & { readonly filed: boolean };

export class Lease implements AsyncDisposable {
  readonly #timer: ReturnType<typeof setInterval>;
  #renewedAt: number;
  #renewal: Promise<void> | undefined;
  #lost = false;
  #isFailing = false;

  private constructor(
    private readonly store: Store,
    readonly holder: Holder,
    private readonly owner: Check,
    private readonly timing: LeaseTiming,
    private readonly file: Disposable | undefined,
    takenAt: number,
    private readonly onFailure: LockOptions["onStateFailure"],
  ) {
    this.#renewedAt = takenAt;
    this.#timer = setInterval(() => this.#beat(), timing.beat);
  }

  static async acquire(store: Store, me: Holder, options: LockOptions, timing: LeaseTiming): Promise<Lease> {
    const { database } = store;
    const ownerKey = store.key("owner");
    const beatKey = store.key("heartbeat");
    const deadline = performance.now() + (options.lockTimeout ?? 0);
    let file: Disposable | undefined;
    let lastBeat: { version?: string; since: number } | undefined;
    let announced = false;
    try {
      while (true) {
        file ??= await database.lockFile?.(JSON.stringify(ownerKey));
        const [owner, beat] = await Promise.all([database.get<Owner>(ownerKey), database.get(beatKey)]);
        const now = performance.now();
        const takenAt = Date.now();
        const beating = lastBeat !== undefined && lastBeat.version !== beat?.version;
        if (!lastBeat || beating) lastBeat = { version: beat?.version, since: now };

        const isOnThisHost = Boolean(owner?.value.filed && owner.value.host === me.host);
        // The owner may be this run, if the reply to an earlier attempt was lost.
        if (!owner || owner.value.id === me.id || (file && isOnThisHost) || now - lastBeat.since >= timing.lapse) {
          const version = await database.commit(
            [{ key: ownerKey, version: owner?.version }, { key: beatKey, version: beat?.version }],
            [{ key: ownerKey, value: { ...me, filed: Boolean(file) } satisfies Owner }, { key: beatKey, value: 0 }],
          );
          if (!version) continue;
          return new Lease(store, me, { key: ownerKey, version }, timing, file, takenAt, options.onStateFailure);
        }
        if ((beating || (isOnThisHost && database.lockFile)) && now >= deadline) throw locked(store, owner.value);
        if (!announced) options.onLockWait?.(owner.value);
        announced = true;
        await systemClock.sleep(timing.beat / 8, options.signal);
      }
    } catch (error) {
      file?.[Symbol.dispose]();
      throw error;
    }
  }

  async commit(writes: readonly Write[]): Promise<void> {
    if (this.#lost) throw lost();
    const version = await this.store.database.commit([this.owner], writes);
    if (!version) this.#lost = true;
    if (this.#lost) throw lost();
  }

  /** Returns only if nobody can take the lock over for some seconds to come. */
  async ensureHeld(): Promise<void> {
    if (this.#lost) throw lost();
    this.store.database.checkFile();
    // Uses the wall clock, because it keeps running while a laptop sleeps.
    while (Math.abs(Date.now() - this.#renewedAt) > this.timing.lapse / 2) await this.#renew();
  }

  /** A failed beat is not fatal: `ensureHeld` decides that. It is reported now, because a long step may come first. */
  async #beat(): Promise<void> {
    try {
      await this.#renew();
      this.#isFailing = false;
    } catch (error) {
      this.#report(error);
    }
  }

  /** Once for each outage. */
  #report(error: unknown): void {
    if (!this.#isFailing && !this.#lost) this.onFailure?.(messageOf(error));
    this.#isFailing = true;
  }

  #renew(): Promise<void> {
    const sentAt = Date.now();
    return this.#renewal ??= this.commit([{ key: this.store.key("heartbeat"), value: sentAt }])
      .then(() => void (this.#renewedAt = sentAt))
      .finally(() => this.#renewal = undefined);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearInterval(this.#timer);
    // A lease that cannot be released expires by itself.
    await Promise.allSettled([
      this.#renewal,
      this.commit([{ key: this.owner.key }, { key: this.store.key("heartbeat") }]).catch((error) =>
        this.#report(error)
      ),
    ]);
    this.#lost = true;
    this.file?.[Symbol.dispose]();
  }
}

function locked(store: Store, holder: Holder): DavitError {
  return new DavitError(
    `${titleOf(store)} is locked by ${describeHolder(holder)}. That run is alive. ` +
      "Try again when it has finished, or wait for it with --lock-timeout 10m.",
    { kind: "locked" },
  );
}

function lost(): DavitError {
  return new DavitError(
    "This run has lost its lock, to `davit unlock` or to another run, so it stops. The next apply finishes its work.",
    { kind: "locked" },
  );
}
