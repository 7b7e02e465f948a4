/** State in memory that outlives the sites opened on it, with the means to copy it and to make it fail. */
import type { Clock } from "../calls/clock.ts";
import { isWithin } from "../model/address.ts";
import { watchDeclarations } from "../model/declaration.ts";
import type { OpenOptions } from "../site/options.ts";
import type { ResourceDetails } from "../site/reading.ts";
import { createSite, type Site } from "../site/site.ts";
import { type Database, database, IN_MEMORY, type Write } from "../state/database.ts";
import type { StoredRecord } from "../state/record.ts";
import { parseExport } from "../state/transfer.ts";

const SECRET_KEY = new Uint8Array(32).toBase64();

type Edit = (records: readonly StoredRecord[]) => readonly StoredRecord[];

/** An object as state has it, with its secrets. */
export interface Applied extends ResourceDetails {
  readonly record: StoredRecord;
}

export class Workbench implements AsyncDisposable {
  readonly #database = database(IN_MEMORY);
  #killAfterIntentOf: string | undefined;
  #dead = false;

  constructor(private readonly options: OpenOptions & { readonly clock: Clock }) {}

  /** Opens what `declare` returns. */
  open(declare: () => object = () => ({})): Site {
    const shared: Database = {
      ...this.#database,
      close: () => Promise.resolve(),
      commit: (checks, writes) => {
        if (this.#dead && writes.some(({ key }) => key.includes("data"))) return Promise.reject(new Error("Killed."));
        this.#dead ||= writes.some((write) => this.#isFatal(write));
        return this.#database.commit(checks, writes);
      },
    };
    const options = { name: "contract", secretKey: SECRET_KEY, ...this.options, state: IN_MEMORY };
    return createSite(watchDeclarations([], declare), options, { builtins: {}, declared: [], database: shared });
  }

  /** Runs `work` as if the process were killed between the create of this address and the commit of its id. */
  async killedDuringCreate(address: string, work: () => Promise<unknown>): Promise<void> {
    this.#killAfterIntentOf = address;
    const failure = await work().then(
      () => new Error("The create was not interrupted."),
      (error) => !this.#dead && error,
    );
    [this.#killAfterIntentOf, this.#dead] = [undefined, false];
    if (failure) throw failure;
  }

  /** A copy of the state. Changes made through it count as changes outside Davit. */
  async fork(edit: Edit = (records) => records): Promise<Workbench> {
    const other = new Workbench(this.options);
    await this.#copyTo(other, edit);
    return other;
  }

  /** The object at an address, and its parts. */
  async applied(address: string): Promise<Applied[]> {
    await using site = this.open();
    const records = parseExport(await site.exportState()).records
      .filter((record) => record.status === "ready" && isWithin(record.address, address));
    return await Promise.all(
      records.map(async (record) => ({ ...await site.show(record.address, { showSecrets: true }), record })),
    );
  }

  /** Forgets one address, and not its parts. */
  forget(address: string): Promise<void> {
    return this.#copyTo(this, (records) => records.filter((record) => record.address !== address));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#database.close();
  }

  async #copyTo(other: Workbench, edit: Edit): Promise<void> {
    await using from = this.open();
    await using to = other.open();
    const document = parseExport(await from.exportState());
    const records = edit(document.records);
    await to.importState(JSON.stringify({ ...document, records, checksum: undefined }), { force: true });
  }

  #isFatal({ key, value }: Write): boolean {
    if (!this.#killAfterIntentOf || !key.includes("data") || !(value instanceof Uint8Array)) return false;
    const { address, status }: Partial<StoredRecord> = JSON.parse(new TextDecoder().decode(value));
    return address === this.#killAfterIntentOf && status === "intent";
  }
}
