/** How one stage of one deployment is laid out in the database, and reading it. */
import { DavitError } from "../util/errors.ts";
import type { Database, Entry, Key, Reader, Write } from "./database.ts";
import { checkFormat, FORMAT, type StoredOutputs, type StoredRecord } from "./record.ts";

export interface Meta {
  readonly format: number;
  /** Incremented by every commit that changes a record or an output. */
  readonly serial: number;
  /** Names the current set of items. An import writes another epoch, and switches to it in one commit. */
  readonly epoch: string;
  /** Random, and never changes. It is in every mark, to tell apart two states with the same name and stage. */
  readonly id: string;
}

/** An item holds JSON as bytes, or points at the chunks that do. */
export type ItemValue = Uint8Array | { readonly generation: string; readonly count: number };

/** The item of the deployment's outputs. Each other item is named by a record's token. */
export const OUTPUTS = "outputs";

export interface Snapshot {
  readonly meta: Meta;
  readonly records: readonly StoredRecord[];
  readonly outputs: StoredOutputs;
  /** The keys of the chunks that each large item uses. */
  readonly chunks: ReadonlyMap<string, readonly Key[]>;
  /** Keys left by an interrupted write, which nothing points at. */
  readonly unusedKeys: readonly Key[];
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
      const entries = await reader.list<ItemValue>(this.key("data"));
      const { epoch, serial } = await this.meta(reader);
      const snapshot = epoch === meta.epoch ? this.#assemble(meta, entries) : undefined;
      if (snapshot) return snapshot;
      if (serial !== meta.serial && attempt < MOST_READS) continue;
      throw new DavitError(
        `The state at ${this.database.label} is damaged: a record cannot be read. ` +
          "Restore it from a backup, or with `davit state import --force`.",
      );
    }
  }

  /** Undefined if a value is incomplete. */
  #assemble(meta: Meta, entries: readonly Entry<ItemValue>[]): Snapshot | undefined {
    const depth = this.key("data").length;
    const items = new Map<string, ItemValue>();
    const loose = new Map<string, Entry<ItemValue>>();
    for (const entry of entries) {
      const path = entry.key.slice(depth);
      if (path.length === 2 && path[0] === meta.epoch) items.set(String(path[1]), entry.value);
      else loose.set(path.join("/"), entry);
    }

    const decoder = new TextDecoder("utf-8", { fatal: true });
    const records: StoredRecord[] = [];
    const chunks = new Map<string, Key[]>();
    let outputs: StoredOutputs = {};
    const joinChunks = (item: string, { generation, count }: Exclude<ItemValue, Uint8Array>): string => {
      const paths = Array.from({ length: count }, (_, i) => [meta.epoch, item, generation, i].join("/"));
      const parts = paths.map((path) => loose.get(path)!);
      chunks.set(item, parts.map(({ key }) => key));
      for (const path of paths) loose.delete(path);
      return parts.map(({ value }, i) => decoder.decode(value as Uint8Array, { stream: i < count - 1 })).join("");
    };
    try {
      for (const [item, value] of items) {
        const parsed = JSON.parse(value instanceof Uint8Array ? decoder.decode(value) : joinChunks(item, value));
        if (item === OUTPUTS) outputs = parsed;
        else if (parsed.token === item) records.push(parsed);
        else return undefined;
      }
    } catch {
      return undefined;
    }
    records.sort((a, b) => a.generation - b.generation);
    return { meta, records, outputs, chunks, unusedKeys: Array.from(loose.values(), ({ key }) => key) };
  }
}
