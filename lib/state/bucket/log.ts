/**
 * The commits of one stage, as numbered objects in a bucket. A writer that has read up to entry N creates N + 1, and
 * only if that name is free, so the bucket decides between writers.
 *
 * A name is never freed. Compaction empties old entries and deletes none, so however long a writer has been paused,
 * the name that it tries next is taken unless nothing has happened since. A snapshot is an entry like any other, and
 * so cannot overwrite a newer one.
 */
import pLimit from "p-limit";
import { batched } from "../../calls/batch.ts";
import { DavitError } from "../../util/errors.ts";
import type { Check, Reader, Write } from "../database.ts";
import type { Bucket } from "./bucket.ts";
import { decodeEntry, encodeEntry, type LogEntry, NAME_START, nameOf, numberOf } from "./entry.ts";
import { Replica } from "./replica.ts";

/** While a run writes, a reader fetches at most this many entries, all at once. */
const LONGEST_TAIL = 32;
/** A run that ends with more entries than this after the snapshot writes a new snapshot. */
const LONGEST_IDLE_TAIL = 2;
/** Enough to see past a few objects that somebody else has put among the entries. */
const NAMES_LISTED = 8;
const CONCURRENT_ERASURES = 32;
const EMPTY = new Uint8Array();

export class Log {
  readonly #replica = new Replica();
  /** Serialises all access to the replica. */
  readonly #exclusive = pLimit(1);
  readonly #background = new Set<Promise<void>>();
  /** The number and header of the last entry that the replica holds. */
  #head = { number: 0, snapshot: 0, erased: 1 };
  /** Whether the last commit that this process tried was stored. */
  #isWriter = false;
  #hasRead = false;

  /** @param folder Ends in a slash. */
  constructor(private readonly bucket: Bucket, private readonly folder: string) {}

  /** Sees every commit that finished before the call. Reads that start together share one request. */
  async read<T>(action: (reader: Reader) => Promise<T>): Promise<T> {
    await this.#refresh();
    return await this.#exclusive(() => action(this.#replica));
  }

  /** As `Database.commit`. It costs one request unless somebody else has written. */
  commit(checks: readonly Check[], writes: readonly Write[]): Promise<string | undefined> {
    return this.#exclusive(async () => {
      const id = crypto.randomUUID();
      this.#isWriter = false;
      if (!this.#hasRead || !await this.#replica.passes(checks)) await this.#catchUp();
      while (await this.#replica.passes(checks)) {
        const { number, snapshot } = this.#head;
        const wantsSnapshot = number === 0 || number - snapshot >= LONGEST_TAIL;
        // If our entry was stored but a snapshot now hides it, it is tried again. The checks make that harmless.
        this.#isWriter = await this.#append(id, writes, wantsSnapshot) || (await this.#catchUp(number + 1)).has(id);
        if (this.#isWriter) return String(number + 1);
      }
    });
  }

  /** Leaves no overwritten or deleted value in any entry. */
  async scrub(): Promise<void> {
    const { erased, snapshot } = await this.#exclusive(async () => {
      await this.#catchUp();
      while (this.#head.number > 0 && !await this.#append(crypto.randomUUID(), [], true)) {
        await this.#catchUp(this.#head.number + 1);
      }
      return this.#head;
    });
    // Outside `#exclusive`, so that the heartbeat is not blocked.
    for (let from = erased; from < snapshot; from += CONCURRENT_ERASURES) {
      const length = Math.min(CONCURRENT_ERASURES, snapshot - from);
      await Promise.all(Array.from({ length }, (_, i) => this.#erase(from + i)));
    }
    await this.#exclusive(() => this.#head = { ...this.#head, erased: Math.max(this.#head.erased, snapshot) });
  }

  /** A writer leaves a snapshot, so that the next run opens with one fetch. Nothing is lost if that fails. */
  async close(): Promise<void> {
    await this.#exclusive(async () => {
      const { number, snapshot } = this.#head;
      if (this.#isWriter && number - snapshot > LONGEST_IDLE_TAIL) await this.#append(crypto.randomUUID(), [], true);
    }).catch(() => {});
    await Promise.all([...this.#background, this.#replica.clear()]);
  }

  readonly #refresh = batched<void, void>(() => this.#exclusive(() => this.#catchUp().then(() => [])));

  /** Returns false if the next name is taken. */
  async #append(id: string, changes: readonly Write[], isSnapshot: boolean): Promise<boolean> {
    const before = this.#head;
    const number = before.number + 1;
    const writes = changes.map((write) => ({ ...write, version: number }));
    const header = { snapshot: isSnapshot ? number : before.snapshot, erased: before.erased };
    const all = isSnapshot ? latestOf([...await this.#replica.contents(), ...writes]) : writes;
    if (!await this.bucket.create(this.#keyOf(number), encodeEntry({ id, ...header, writes: all }))) return false;
    await this.#replica.replay(writes);
    this.#head = { number, ...header };
    if (isSnapshot && before.snapshot > 0) {
      // This only saves space. `scrub` does not rely on it.
      const erasure = this.#erase(before.snapshot).catch(() => {}).then(() => void this.#background.delete(erasure));
      this.#background.add(erasure);
    }
    return true;
  }

  /** Brings the replica up to date, and returns the ids of the entries read. Entry `known` must exist. */
  async #catchUp(known: number = this.#head.number): Promise<Set<string>> {
    for (let tried = 0;;) {
      const newest = await this.#newest();
      if (newest < known) {
        throw new DavitError(
          "Its newest objects were removed during this run, or the store does not list what was just written. " +
            "Run the command again, or see the runbook for lost state.",
        );
      }
      const entries = newest === this.#head.number ? [] : await this.#fetchUpTo(newest);
      if (typeof entries !== "number") {
        await this.#replay(newest, entries);
        return new Set(entries.map(({ id }) => id));
      }
      // Compaction may empty an entry while it is read, but only after writing a newer one. With none, it is damage.
      if (newest === tried) {
        throw new DavitError(
          `It is damaged: the object ${this.#keyOf(entries)} is missing, empty or cut short. ` +
            "Restore its last version, or import your last export under another prefix.",
        );
      }
      tried = newest;
    }
  }

  async #newest(): Promise<number> {
    const keys = await this.bucket.list(this.folder + NAME_START, NAMES_LISTED);
    const newest = keys.map((key) => numberOf(key.slice(this.folder.length))).find(Boolean);
    if (!newest && keys.length > 0) throw new DavitError(`The object ${keys[0]} is not Davit's. Move it away.`);
    return newest ?? 0;
  }

  /** The entries that the replica needs, oldest first, or the number of one that cannot be read. */
  async #fetchUpTo(newest: number): Promise<LogEntry[] | number> {
    const last = await this.#fetch(newest);
    if (!last) return newest;
    const first = Math.max(last.snapshot, this.#head.number + 1);
    const rest = await Promise.all(Array.from({ length: newest - first }, (_, i) => this.#fetch(first + i)));
    return rest.every((entry) => entry !== undefined) ? [...rest, last] : first + rest.indexOf(undefined);
  }

  async #replay(number: number, entries: readonly LogEntry[]): Promise<void> {
    const { snapshot, erased } = entries.at(-1) ?? this.#head;
    if (snapshot > this.#head.number) await this.#replica.clear();
    await this.#replica.replay(entries.flatMap(({ writes }) => writes));
    this.#head = { number, snapshot, erased };
    this.#hasRead = true;
  }

  async #fetch(number: number): Promise<LogEntry | undefined> {
    const body = await this.bucket.get(this.#keyOf(number));
    return body && decodeEntry(body);
  }

  #erase(number: number): Promise<void> {
    return this.bucket.put(this.#keyOf(number), EMPTY);
  }

  #keyOf(number: number): string {
    return this.folder + nameOf(number);
  }
}

/** The last write to each key, unless it deletes the key. */
function latestOf<W extends Write>(writes: readonly W[]): W[] {
  const latest = new Map(writes.map((write) => [JSON.stringify(write.key), write]));
  return [...latest.values()].filter(({ value }) => value !== undefined);
}
