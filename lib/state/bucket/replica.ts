/** A log replayed into Deno KV, in memory. */
import { type Check, database, type Entry, IN_MEMORY, type Key, type ListOptions, type Reader } from "../database.ts";
import { inCommits } from "../limits.ts";
import type { LoggedWrite } from "./entry.ts";

/** KV's own versions differ from one replay to the next, so each value is kept with the log's. */
type Versioned<T> = readonly [value: T, version: number];

function unwrap<T>({ key, value: [value, version] }: Entry<Versioned<T>>): Entry<T> {
  return { key, value, version: String(version) };
}

export class Replica implements Reader {
  readonly #kv = database(IN_MEMORY);

  async get<T>(key: Key): Promise<Entry<T> | undefined> {
    const entry = await this.#kv.get<Versioned<T>>(key);
    return entry && unwrap(entry);
  }

  async list<T>(prefix: Key, options?: ListOptions): Promise<Entry<T>[]> {
    return (await this.#kv.list<Versioned<T>>(prefix, options)).map(unwrap);
  }

  async passes(checks: readonly Check[]): Promise<boolean> {
    const entries = await Promise.all(checks.map(({ key }) => this.get(key)));
    return checks.every(({ version }, i) => entries[i]?.version === version);
  }

  async replay(writes: readonly LoggedWrite[]): Promise<void> {
    for (const group of inCommits(writes)) {
      await this.#kv.commit(
        [],
        group.map(({ key, value, version }) => ({ key, value: value === undefined ? value : [value, version] })),
      );
    }
  }

  /** The writes that make an empty replica equal to this one. */
  async contents(): Promise<LoggedWrite[]> {
    return (await this.list([])).map(({ key, value, version }) => ({ key, value, version: Number(version) }));
  }

  /** Empties it. It can be filled again. */
  clear(): Promise<void> {
    return this.#kv.close();
  }
}
