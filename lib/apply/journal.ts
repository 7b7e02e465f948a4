/** Keeps the inventory and the database in step. Commits of concurrent steps are grouped. */
import { batched } from "../calls/batch.ts";
import { nextTurn } from "../calls/clock.ts";
import { equal } from "../model/values.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import type { Inventory } from "../runtime/inventory.ts";
import { OUTPUTS } from "../state/assembly.ts";
import type { StateRecord } from "../state/record.ts";
import { type OutputValues, sealOutputs, sealRecord } from "../state/sealing.ts";
import type { Vault } from "../state/vault.ts";
import type { Writer } from "../state/writer.ts";

type Entry = readonly [token: string, record: StateRecord | undefined];

/** Reads are batched for one turn. Waiting for two lets what a quick read sets off join the same commit. */
function afterReads(): Promise<void> {
  return nextTurn().then(nextTurn);
}

export class Journal {
  /** Set by the first commit that fails. The database's content is uncertain after that, so nothing more is written. */
  failure: { readonly error: unknown } | undefined;
  readonly #written = new Map<ResourceInstance, StateRecord | undefined>();

  constructor(
    private readonly writer: Writer,
    private readonly vault: Vault,
    private readonly inventory: Inventory,
    private readonly onFailure: () => void = () => {},
  ) {}

  /** Resolves once the record is committed. An unchanged record is not written. */
  async put(object: ResourceInstance, record: StateRecord): Promise<void> {
    object.record = record;
    this.inventory.add(object);
    if (equal(record, this.#written.has(object) ? this.#written.get(object) : object.stored)) return;
    this.#written.set(object, record);
    await this.#commit([record.token, record]);
  }

  async remove(object: ResourceInstance): Promise<void> {
    this.inventory.remove(object);
    this.#written.set(object, undefined);
    await this.#commit([object.record.token, undefined]);
  }

  async setOutputs(outputs: OutputValues): Promise<void> {
    const any = Object.keys(outputs).length > 0;
    await this.#write(async () => new Map([[OUTPUTS, any ? await sealOutputs(outputs, this.vault) : undefined]]));
  }

  readonly #commit = batched(async (entries: Entry[]): Promise<void[]> => {
    await this.#write(async () => {
      const items = new Map<string, unknown>();
      for (const [token, record] of new Map(entries)) items.set(token, record && await sealRecord(record, this.vault));
      return items;
    });
    return [];
  }, afterReads);

  async #write(items: () => Promise<Map<string, unknown>>): Promise<void> {
    if (this.failure) throw this.failure.error;
    try {
      await this.writer.write(await items());
    } catch (error) {
      this.failure = { error };
      this.onFailure();
      throw error;
    }
  }
}
