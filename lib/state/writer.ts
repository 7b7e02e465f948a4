/** Writes records under the lease, in as few commits as the database's limits allow. */
import type { Key, Write } from "./database.ts";
import type { Lease } from "./lease.ts";
import { inCommits, LARGEST_VALUE } from "./limits.ts";
import { FORMAT } from "./record.ts";
import { INDEX, type Meta, type Snapshot, type Store } from "./store.ts";

/** JSON for each record token and for `OUTPUTS`, or undefined to delete that item. */
export type Items = ReadonlyMap<string, unknown>;

export class Writer {
  readonly #chunks: Map<string, readonly Key[]>;
  #unusedKeys: readonly Key[];
  #meta: Meta;

  /** The snapshot must be current. It stays so while the lease is held. */
  constructor(
    private readonly store: Store,
    private readonly lease: Lease,
    { meta, chunks, unusedKeys }: Pick<Snapshot, "meta" | "chunks" | "unusedKeys">,
  ) {
    this.#meta = meta;
    this.#chunks = new Map(chunks);
    this.#unusedKeys = unusedKeys;
  }

  /** Each item is written atomically, and in order. */
  async write(items: Items): Promise<void> {
    if (items.size === 0) return;
    const { chunks, pointers, stale } = this.#layOut(this.#meta.epoch, items);
    await this.#commit(chunks);
    for (const group of inCommits(pointers)) await this.lease.commit([...group, ...this.#advance(this.#meta.epoch)]);
    await this.#commit([...this.#unusedKeys, ...stale].map((key) => ({ key })));
    this.#unusedKeys = [];
  }

  /** Atomically replaces everything stored with these items. `extras` are written before the switch. */
  async replaceAll(items: Items, extras: readonly Write[]): Promise<void> {
    const epoch = crypto.randomUUID();
    const old = await this.store.database.list(this.store.key("data"));
    const { chunks, pointers } = this.#layOut(epoch, items);
    await this.#commit([...chunks, ...pointers, ...extras]);
    await this.lease.commit(this.#advance(epoch));
    await this.#commit(old.map(({ key }) => ({ key })));
  }

  #advance(epoch: string): Write[] {
    const { store } = this;
    this.#meta = { ...this.#meta, format: FORMAT, serial: this.#meta.serial + 1, epoch };
    const meta = { key: store.key("meta"), value: this.#meta };
    return this.#meta.serial > 1 ? [meta] : [meta, { key: [...INDEX, store.name, store.stage], value: true }];
  }

  #layOut(epoch: string, items: Items): { chunks: Write[]; pointers: Write[]; stale: Key[] } {
    const encoder = new TextEncoder();
    const chunks: Write[] = [];
    const pointers: Write[] = [];
    const stale: Key[] = [];
    for (const [item, json] of items) {
      const key = this.store.key("data", epoch, item);
      const bytes = json === undefined ? undefined : encoder.encode(JSON.stringify(json));
      stale.push(...this.#chunks.get(item) ?? []);
      this.#chunks.delete(item);
      if (!bytes || bytes.length <= LARGEST_VALUE) {
        pointers.push({ key, value: bytes });
        continue;
      }
      const pointer = { generation: crypto.randomUUID(), count: Math.ceil(bytes.length / LARGEST_VALUE) };
      const parts = Array.from({ length: pointer.count }, (_, i) => ({
        key: [...key, pointer.generation, i],
        value: bytes.slice(i * LARGEST_VALUE, (i + 1) * LARGEST_VALUE),
      }));
      chunks.push(...parts);
      pointers.push({ key, value: pointer });
      this.#chunks.set(item, parts.map((part) => part.key));
    }
    return { chunks, pointers, stale };
  }

  async #commit(writes: readonly Write[]): Promise<void> {
    for (const group of inCommits(writes)) await this.lease.commit(group);
  }
}
