/** Edits to state that touch no object. Records stay sealed, so none of them needs the key. */
import { isWithin, NAME, NAME_RULE } from "../model/address.ts";
import { OUTPUTS } from "../state/assembly.ts";
import type { Lease } from "../state/lease.ts";
import type { StoredRecord } from "../state/record.ts";
import type { Store } from "../state/store.ts";
import { type Export, historyWrites } from "../state/transfer.ts";
import { Writer } from "../state/writer.ts";
import { DavitError } from "../util/errors.ts";
import { titleOf } from "../util/title.ts";
import { recordsWithin } from "./reading.ts";
import type { Setup } from "./setup.ts";

/** An edit that has been checked, and not yet made. */
export interface Repair {
  readonly action: string;
  readonly addresses: readonly string[];
  write(): Promise<void>;
}

const addressesOf = (records: readonly StoredRecord[]): string[] => [...new Set(records.map(({ address }) => address))];

export async function moveRecords(store: Store, lease: Lease, from: string, to: string): Promise<Repair> {
  const snapshot = await store.load();
  const records = recordsWithin(from, snapshot.records);
  const type = records.find(({ address }) => address === from)?.type ?? from.split(".", 2).join(".");
  const address = to.includes(".") ? to : `${type}.${to}`;
  if (!address.startsWith(`${type}.`)) {
    throw new DavitError(
      `${from} is of the type ${type}, and a move only renames. Give an address that starts with ${type}.`,
    );
  }
  if (!NAME.test(address.slice(type.length + 1))) throw new DavitError(`${address} is not an address. ${NAME_RULE}`);
  if (snapshot.records.some((record) => record.status !== "abandoned" && isWithin(record.address, address))) {
    throw new DavitError(`State already holds ${address}. Choose another name, or forget that one first.`);
  }
  const moved = records.map((record) => ({ ...record, address: address + record.address.slice(from.length) }));
  const items = new Map(moved.map((record) => [record.token, record]));
  return {
    action: "move",
    addresses: addressesOf(moved),
    write: () => new Writer(store, lease, snapshot).write(items),
  };
}

export async function forgetRecords(store: Store, lease: Lease, addresses: readonly string[]): Promise<Repair> {
  const snapshot = await store.load();
  const records = addresses.flatMap((address) => recordsWithin(address, snapshot.records));
  const items = new Map(records.map(({ token }) => [token, undefined]));
  return {
    action: "forget",
    addresses: addressesOf(records),
    write: () => new Writer(store, lease, snapshot).write(items),
  };
}

export async function importRecords(setup: Setup, lease: Lease, document: Export, force: boolean): Promise<Repair> {
  const { store, origin, sessions: { environment: { owner, unnamedOwner } } } = setup;
  const { name, stage, outputs } = document;
  // An export from before the deployment had a name is its own. Records from any other deployment keep their owner.
  const isOurs = (source: string): boolean => source === owner || source === unnamedOwner;
  const records = document.records.map((record) => {
    const source = record.owner ?? `${name}:${stage}`;
    return { ...record, owner: isOurs(source) ? undefined : source };
  });
  if (!force && (name !== store.name || stage !== store.stage)) {
    throw new DavitError(
      `The export is of ${titleOf(document)}, and this is ${titleOf(store)}. ` +
        "Pass the matching --stage, or --force if the deployment has been given a name since.",
      { kind: "refused" },
    );
  }
  // With `force` the old records are not even read, so that damaged ones can be replaced.
  const held = force ? 0 : (await store.load()).records.filter(({ status }) => status !== "abandoned").length;
  if (held > 0) {
    const message =
      `The state is not empty, and an import would replace all of it. Export it first, then pass --force.`;
    throw new DavitError(message, { kind: "refused" });
  }
  const items = new Map<string, unknown>(records.map((record) => [record.token, record])).set(OUTPUTS, outputs);
  const meta = await store.meta();
  const id = isOurs(`${name}:${stage}`) && document.id || meta.id;
  const writer = new Writer(store, lease, { meta: { ...meta, id }, chunks: new Map(), unusedKeys: [] });
  const write = async (): Promise<void> => {
    await writer.replaceAll(items, await historyWrites(store, document));
    await origin.remember(lease);
  };
  return { action: "import", addresses: addressesOf(records), write };
}
