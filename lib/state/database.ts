/// <reference lib="deno.unstable" />
/** The one file that talks to Deno KV, on disk or over the network. */
import { basename, dirname, join } from "node:path";
import { systemClock } from "../calls/clock.ts";
import { withCredential } from "../model/credentials.ts";
import { sha256Of } from "../util/digest.ts";
import { DavitError, isDavitError, messageOf } from "../util/errors.ts";
import { REMOTE_TIMEOUT, Watchdog } from "./watchdog.ts";

export type Key = readonly (string | number)[];

export interface Entry<T> {
  readonly key: Key;
  readonly value: T;
  readonly version: string;
}

/** Passes if the key has this version, or is absent where none is given. */
export interface Check {
  readonly key: Key;
  readonly version: string | undefined;
}

/** Without a value it deletes the key. */
export interface Write {
  readonly key: Key;
  readonly value?: unknown;
}

export interface ListOptions {
  /** Only the keys that sort after this one. */
  readonly after?: Key;
  readonly limit?: number;
  readonly reverse?: boolean;
}

export interface Reader {
  get<T>(key: Key): Promise<Entry<T> | undefined>;
  list<T>(prefix: Key, options?: ListOptions): Promise<Entry<T>[]>;
}

export interface Database extends Reader {
  /** Its path or URL, fit to be shown. */
  readonly label: string;
  readonly remote: boolean;
  /** Runs several reads of one stage with one request. Only buckets implement it. */
  readTogether?<T>(stage: Key, action: (reader: Reader) => Promise<T>): Promise<T>;
  /** All or nothing. Returns the new version, or undefined if a check failed. */
  commit(checks: readonly Check[], writes: readonly Write[]): Promise<string | undefined>;
  /** Takes a lock that ends with this process, or returns undefined if it is held. Only a local database has it. */
  lockFile?(name: string): Promise<Disposable | undefined>;
  /** Erases overwritten and deleted values from storage, for at least this stage. A KV server cannot do this. */
  scrub?(stage: Key): Promise<void>;
  /** Throws if its file was removed or replaced while it was open. */
  checkFile(): void;
  close(): Promise<void>;
}

export const IN_MEMORY = ":memory:";
/** The most entries that Deno KV gives in one read. */
export const PAGE = 500;

export function isUrl(place: string): boolean {
  return /^https?:\/\//i.test(place);
}

/** The URL without the parts that may hold a secret. */
export function labelOfUrl(place: string): string {
  const url = URL.parse(place);
  if (!url) throw new DavitError("The state's URL is not valid. Check it for typing errors.");
  return `${url.protocol}//${url.host}${url.pathname.replace(/\/+$/, "")}`;
}

/** Opens nothing until it is used, and makes no file until it is written to. */
export function database(place: string, timeout: number = REMOTE_TIMEOUT): Database {
  const remote = isUrl(place);
  const onDisk = !remote && place !== IN_MEMORY;
  const label = remote ? labelOfUrl(place) : place;
  const watchdog = new Watchdog(timeout);
  let opened: Promise<Deno.Kv> | undefined;
  let openedFile: string | undefined;

  async function open(): Promise<Deno.Kv> {
    if (typeof Deno.openKv !== "function") {
      throw new DavitError('Davit keeps state in Deno KV. Pass --unstable-kv, or put "unstable": ["kv"] in deno.json.');
    }
    if (onDisk) {
      await createPrivately(place);
      openedFile = identityOfFile(place);
    }
    return await withCredential("DENO_KV_ACCESS_TOKEN", () => Deno.openKv(place));
  }

  /** SQLite keeps writing to a file that was removed or replaced, and reports success. */
  function checkFile(): void {
    if (!opened || openedFile === undefined || identityOfFile(place) === openedFile) return;
    throw new DavitError(
      `The state file ${label} was removed or replaced during this run, so the run stops. ` +
        "Put it back, import your last export, or run `davit state recover`, and then run the command again.",
    );
  }

  /** SQLite does not wait for another writer, such as a run on another stage. It refuses, having done nothing. */
  async function retryWhileBusy<T>(action: (kv: Deno.Kv) => Promise<T>): Promise<T> {
    for (const deadline = performance.now() + timeout;;) {
      try {
        opened ??= open();
        return await action(await opened);
      } catch (error) {
        await opened?.catch(() => opened = undefined);
        if (!/database is (locked|busy)/.test(messageOf(error)) || performance.now() > deadline) throw error;
        await systemClock.sleep(2 + Math.random() * 20);
      }
    }
  }

  async function use<T>(verb: string, action: (kv: Deno.Kv) => Promise<T>): Promise<T> {
    try {
      // Deno's client retries an unreachable server for ever.
      const result = await (remote ? watchdog.run(() => retryWhileBusy(action)) : retryWhileBusy(action));
      checkFile();
      return result;
    } catch (cause) {
      if (isDavitError(cause)) throw cause;
      checkFile();
      const reason = messageOf(cause).replaceAll(place, label).replace(/\.?\s*$/, ".");
      throw new DavitError(`Cannot ${verb} the state at ${label}: ${reason} ${advice(remote, reason)}`, { cause });
    }
  }

  const isAbsent = async (): Promise<boolean> =>
    onDisk && !opened && await Deno.lstat(place).then(() => false, (error) => error instanceof Deno.errors.NotFound);

  return {
    label,
    remote,
    checkFile,
    async get<T>(key: Key): Promise<Entry<T> | undefined> {
      if (await isAbsent()) return undefined;
      const { value, versionstamp } = await use("read", (kv) => kv.get<T>(key));
      return versionstamp === null ? undefined : { key, value, version: versionstamp };
    },
    async list<T>(prefix: Key, { after, limit = Infinity, reverse = false }: ListOptions = {}): Promise<Entry<T>[]> {
      if (await isAbsent()) return [];
      const selector = after ? { prefix, start: [...after, new Uint8Array()] } : { prefix };
      const entries: Entry<T>[] = [];
      // A page at a time, so that the deadline does not depend on the size of the state.
      for (let cursor: string | undefined; entries.length < limit;) {
        const size = Math.min(PAGE, limit - entries.length);
        const page = await use("read", async (kv) => {
          const listing = kv.list<T>(selector, { cursor, reverse, limit: size, batchSize: PAGE });
          const found = await Array.fromAsync(listing);
          cursor = listing.cursor;
          return found;
        });
        entries.push(
          ...page.map(({ key, value, versionstamp }) => ({ key: key as Key, value, version: versionstamp })),
        );
        if (page.length < size) break;
      }
      return entries;
    },
    commit: (checks, writes) =>
      use("write", async (kv) => {
        const atomic = kv.atomic();
        for (const { key, version } of checks) atomic.check({ key, versionstamp: version ?? null });
        for (const { key, value } of writes) {
          if (value === undefined) atomic.delete(key);
          else atomic.set(key, value);
        }
        const result = await atomic.commit();
        return result.ok ? result.versionstamp : undefined;
      }),
    lockFile: onDisk ? (name) => use("lock", () => lockFile(place, name)) : undefined,
    scrub: onDisk
      ? () => use("erase old values from", async () => (await import("./scrub.ts")).scrub(place))
      : undefined,
    async close(): Promise<void> {
      const closing = opened;
      opened = undefined;
      await closing?.then((kv) => kv.close(), () => {});
    },
  };
}

function identityOfFile(path: string): string | undefined {
  try {
    const { dev, ino } = Deno.statSync(path);
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}

function advice(remote: boolean, reason: string): string {
  if (remote) return "Check that the server runs, and that DENO_KV_ACCESS_TOKEN holds its token.";
  if (/full|no space|I\/O|too large/i.test(reason)) return "Free some space on its disk, and run the command again.";
  if (/malformed|not a database|corrupt/i.test(reason)) {
    return "Restore it from a backup, or move it away and run `davit state import`.";
  }
  return "Check the path and its permissions.";
}

/** SQLite gives its other files the mode of this one. */
async function createPrivately(path: string): Promise<void> {
  const folder = dirname(path);
  await Deno.mkdir(folder, { recursive: true, mode: 0o700 });
  const create = (file: string, text: string): Promise<void> =>
    Deno.writeTextFile(file, text, { createNew: true, mode: 0o600 }).catch((error) => {
      if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
    });
  await create(path, "");
  if (basename(folder) === ".davit") await create(join(folder, ".gitignore"), "*\n");
}

async function lockFile(path: string, name: string): Promise<Disposable | undefined> {
  const suffix = sha256Of(name).slice(0, 12);
  // The real path, so that every path to one database gets the same lock.
  const file = await Deno.open(`${await Deno.realPath(path)}-${suffix}.lock`, {
    create: true,
    write: true,
    mode: 0o600,
  });
  if (await file.tryLock(true)) return file;
  file.close();
}
