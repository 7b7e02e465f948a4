/** Puts a snapshot together from the entries of the database, as they are read. */
import { equal } from "../model/values.ts";
import type { Entry, Key } from "./database.ts";
import type { StoredOutputs, StoredRecord } from "./record.ts";

/** An item holds JSON as bytes, or points at the chunks that do. */
export type ItemValue = Uint8Array | Pointer;

interface Pointer {
  readonly generation: string;
  readonly count: number;
}

/** The item of the deployment's outputs. Each other item is named by a record's token. */
export const OUTPUTS = "outputs";

export interface Contents {
  readonly records: readonly StoredRecord[];
  readonly outputs: StoredOutputs;
  /** The keys of the chunks that each large item uses. */
  readonly chunks: ReadonlyMap<string, readonly Key[]>;
  /** Keys left by an interrupted write, which nothing points at. */
  readonly unusedKeys: readonly Key[];
}

/** These are mostly alike for the records of one type, and one copy of each halves the memory that records take. */
const REPEATED = ["location", "config", "given", "dirty", "outputs", "secret"] as const;

export class Assembly {
  readonly #decoder = new TextDecoder("utf-8", { fatal: true });
  readonly #records: StoredRecord[] = [];
  readonly #latest = new Map<string, StoredRecord>();
  readonly #pointers = new Map<string, Pointer>();
  readonly #loose = new Map<string, Entry<ItemValue>>();
  #outputs: StoredOutputs = {};
  #isDamaged = false;

  /** @param depth How many parts of a key come before its epoch. */
  constructor(private readonly epoch: string, private readonly depth: number) {}

  add(entry: Entry<ItemValue>): void {
    const { key, value } = entry;
    const item = String(key.at(-1));
    const isItem = key.length === this.depth + 2 && key[this.depth] === this.epoch;
    if (!isItem) this.#loose.set(key.slice(this.depth).join("/"), entry);
    else if (value instanceof Uint8Array) this.#parse(item, () => this.#decoder.decode(value));
    else this.#pointers.set(item, value);
  }

  /** Undefined if a value is incomplete. */
  finish(): Contents | undefined {
    const chunks = new Map<string, Key[]>();
    for (const [item, pointer] of this.#pointers) {
      this.#parse(item, () => {
        const parts = this.#takeChunks(item, pointer);
        chunks.set(item, parts.map(({ key }) => key));
        return parts.map(({ value }, i) => this.#decoder.decode(value as Uint8Array, { stream: i < parts.length - 1 }))
          .join("");
      });
    }
    if (this.#isDamaged) return undefined;
    const records = this.#records.sort((a, b) => a.generation - b.generation);
    return { records, outputs: this.#outputs, chunks, unusedKeys: Array.from(this.#loose.values(), ({ key }) => key) };
  }

  #takeChunks(item: string, { generation, count }: Pointer): Entry<ItemValue>[] {
    return Array.from({ length: count }, (_, i) => {
      const path = [this.epoch, item, generation, i].join("/");
      const chunk = this.#loose.get(path)!;
      this.#loose.delete(path);
      return chunk;
    });
  }

  #parse(item: string, text: () => string): void {
    try {
      const parsed = JSON.parse(text());
      if (item === OUTPUTS) this.#outputs = parsed;
      else if (parsed.token === item) this.#records.push(this.#shareRepeats(parsed));
      else this.#isDamaged = true;
    } catch {
      this.#isDamaged = true;
    }
  }

  #shareRepeats(record: StoredRecord): StoredRecord {
    const other = this.#latest.get(record.type);
    for (const key of REPEATED) {
      if (other && key in record && equal(record[key], other[key])) Reflect.set(record, key, other[key]);
    }
    this.#latest.set(record.type, record);
    return record;
  }
}
