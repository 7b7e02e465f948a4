/** Re-encrypts a stage's secrets under a new key. History holds them only masked, so it is left alone. */
import { sorted } from "../model/values.ts";
import { OUTPUTS } from "../state/assembly.ts";
import type { Lease, LockOptions } from "../state/lease.ts";
import type { StoredRecord } from "../state/record.ts";
import { openOutputs, openRecords, sealedIn, sealOutputs, sealRecord } from "../state/sealing.ts";
import type { Snapshot } from "../state/store.ts";
import { Writer } from "../state/writer.ts";
import { DavitError, messageOf } from "../util/errors.ts";
import { titleOf } from "../util/title.ts";
import type { Setup } from "./setup.ts";

export interface RekeyOptions extends LockOptions {
  /** 32 bytes in base64. Default: `DAVIT_NEW_SECRET_KEY`, or else a new key in the user's key file. */
  readonly newKey?: string;
}

export interface Rekeyed {
  /** The id of the new key. */
  readonly key: string;
  /** The key file that it was added to. Without one, the caller must use the new key from now on. */
  readonly keyFile?: string;
  /** The secrets that the old key could decrypt, such as "acme.database.main password". They should be changed too. */
  readonly exposed: readonly string[];
}

export async function rekey(setup: Setup, lease: Lease, options: RekeyOptions): Promise<Rekeyed> {
  const { store, vault, locker } = setup;
  const snapshot = await store.load();
  if (snapshot.meta.serial === 0) {
    throw new DavitError(
      `There is no state of ${titleOf(store)} at ${store.database.label}, so no key was changed. ` +
        "Check --stage and --state.",
    );
  }
  const sealed = sealedIn(snapshot);
  // A rekey that was killed may have switched to the given key already, and left only the erasing to do.
  const given = await vault.givenNewKey(options.newKey, sealed.map(([, { key }]) => key));
  const opener = given ? vault.sealingWith(given.key) : vault;
  await opener.requireKeys(sealed);
  const records = await openRecords(snapshot.records, opener);
  const outputs = await openOutputs(snapshot.outputs, opener);

  const { key, file } = given ?? await vault.drawNewKey();
  const sealer = vault.sealingWith(key);
  const items = new Map<string, unknown>([[OUTPUTS, await sealOutputs(outputs, sealer)]]);
  for (const record of records) items.set(record.token, await sealRecord(record, sealer));

  const addresses = sorted(sealedIn({ records: snapshot.records }).map(([address]) => address));
  const changes = addresses.map((address) => ({ address, action: "rekey" }));
  await locker.recorded(lease, "state rekey", () => ({ counts: { rekey: changes.length }, changes }), async () => {
    await new Writer(store, lease, snapshot).replaceAll(items, []);
    vault.switchTo(key);
    await store.scrub();
  }).catch((cause) => {
    const advice = "The secrets are now all under the old key or all under the new. Keep both, and run it again.";
    throw new DavitError(`The rekey did not finish. ${messageOf(cause)} ${advice}`, { cause, kind: cause?.kind });
  });
  return { key: key.id, keyFile: file, exposed: secretsIn(snapshot) };
}

function secretsIn({ records, outputs }: Snapshot): string[] {
  return sorted([...records.flatMap(secretsOf), ...sealedIn({ outputs }).map(([name]) => name)]);
}

function secretsOf({ address, sealed, secret: { props, outputs, config } }: StoredRecord): string[] {
  const parts = [...props, ...outputs, ...config ? ["(provider settings)"] : []];
  if (parts.length === 0) return sealed ? [address] : [];
  return parts.map((part) => `${address} ${part}`);
}
