/** How one stage of one deployment is laid out in the database, and reading it. */
import { nextTurn } from "../calls/clock.ts";
import { DavitError } from "../util/errors.ts";
import { Assembly, type Contents, type ItemValue } from "./assembly.ts";
import { type Database, type Entry, type Key, PAGE, type Reader, type Write } from "./database.ts";
import { checkFormat, FORMAT } from "./record.ts";

export interface Meta {
  readonly format: number;
  /** Incremented by every commit that changes a record or an output. */
  readonly serial: number;
  /** Names the current set of items. An import writes another epoch, and switches to it in one commit. */
  readonly epoch: string;
  /** Random, and never changes. It is in every mark, to tell apart two states with the same name and stage. */
  readonly id: string;
}

export interface Snapshot extends Contents {
  readonly meta: Meta;
}

export interface Neighbour {
  readonly name: string;
  readonly stage: string;
}

export const INDEX: Key = ["davit-index"];
const EMPTY = { format: FORMAT, serial: 0, epoch: "0" };
const MOST_READS = 5;

export class Store {
  /** For a state that has no id yet. The next write stores it. */
  readonly #newId: string = crypto.randomUUID();
  /** The format as last read. It never decreases. */
  #format: number | undefined;

  constructor(readonly database: Database, readonly name: string, readonly stage: string) {}

  key(...parts: Key): Key {
    return ["davit", this.name, this.stage, ...parts];
  }

  async meta(reader: Reader = this.database): Promise<Meta> {
    const meta = (await reader.get<Meta>(this.key("meta")))?.value ?? EMPTY;
    checkFormat(meta.format, `The state at ${this.database.label}`);
    this.#format = meta.format;
    return { id: this.#newId, ...meta };
  }

  /**
   * The writes that upgrade an older state. They need the lease. The serial is unchanged, so saved plans stay valid.
   */
  async migration(): Promise<Write[]> {
    const meta = this.#format === FORMAT ? undefined : await this.meta();
    return meta && meta.format < FORMAT ? [{ key: this.key("meta"), value: { ...meta, format: FORMAT } }] : [];
  }

  /**
   * Needs no lock. While an apply writes, the records may be newer than the serial; a plan made from them is then
   * refused by apply, as it must be.
   */
  load(): Promise<Snapshot> {
    return this.database.readTogether?.(this.key(), (reader) => this.#load(reader)) ?? this.#load(this.database);
  }

  /** Erases the values that were overwritten or deleted, where the database can. */
  async scrub(): Promise<void> {
    await this.database.scrub?.(this.key());
  }

  /** The other deployments and stages that have written to this database. */
  async neighbours(): Promise<Neighbour[]> {
    const entries = await this.database.list(INDEX);
    return entries.map(({ key }) => ({ name: String(key[1]), stage: String(key[2]) }))
      .filter(({ name, stage }) => name !== this.name || stage !== this.stage);
  }

  async #load(reader: Reader): Promise<Snapshot> {
    for (let attempt = 1;; attempt++) {
      const meta = await this.meta(reader);
      const contents = await this.#readContents(reader, meta.epoch);
      const { epoch, serial } = await this.meta(reader);
      if (contents && epoch === meta.epoch) return { meta, ...contents };
      if (serial !== meta.serial && attempt < MOST_READS) continue;
      throw new DavitError(
        `The state at ${this.database.label} is damaged: a record cannot be read. ` +
          "Restore it from a backup, or with `davit state import --force`.",
      );
    }
  }

  /** A page at a time, so that the bytes of a large state are never all in memory. */
  async #readContents(reader: Reader, epoch: string): Promise<Contents | undefined> {
    const prefix = this.key("data");
    const assembly = new Assembly(epoch, prefix.length);
    const read = (after?: Key): Promise<Entry<ItemValue>[]> => reader.list(prefix, { after, limit: PAGE });
    const parse = (entries: Entry<ItemValue>[]): void => entries.forEach((entry) => assembly.add(entry));
    let page = await read();
    while (page.length === PAGE) {
      // The database reads the next page on its own thread meanwhile.
      const full = page;
      [page] = await Promise.all([read(full.at(-1)!.key), nextTurn().then(() => parse(full))]);
    }
    parse(page);
    return assembly.finish();
  }
}
