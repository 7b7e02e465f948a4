/** Takes the secrets out of records and outputs on their way to the database, and puts them back. */
import type { Evaluated } from "../model/evaluate.ts";
import { pick, type Props } from "../model/values.ts";
import { asMasks, type Sealed, type StateRecord, type StoredOutputs, type StoredRecord } from "./record.ts";
import type { Vault } from "./vault.ts";

interface SecretParts {
  readonly props: Props;
  readonly outputs: Props;
  readonly config?: unknown;
  readonly masks: readonly string[];
}

export function hasSecrets({ secret, masks = [] }: StateRecord): boolean {
  return secret.props.length > 0 || secret.outputs.length > 0 || secret.config || masks.length > 0;
}

export async function sealRecord(record: StateRecord, vault: Vault): Promise<StoredRecord> {
  if (!hasSecrets(record)) return record;
  const { masks = [], ...rest } = record;
  const part = (hidden: boolean): Omit<SecretParts, "masks"> => ({
    props: pick(record.props, (key) => record.secret.props.includes(key) === hidden),
    outputs: pick(record.outputs, (key) => record.secret.outputs.includes(key) === hidden),
    config: record.secret.config === hidden ? record.config : undefined,
  });
  return { ...rest, ...part(false), sealed: await vault.seal({ ...part(true), masks }, record.token) };
}

/** What is encrypted, each with its name for messages. */
export function sealedIn(
  { records = [], outputs = {} }: { readonly records?: readonly StoredRecord[]; readonly outputs?: StoredOutputs },
): [name: string, sealed: Sealed][] {
  const found: [string, Sealed][] = [];
  for (const { address, sealed } of records) if (sealed) found.push([address, sealed]);
  for (const [name, output] of Object.entries(outputs)) {
    if ("sealed" in output) found.push([`output ${name}`, output.sealed]);
  }
  return found;
}

export async function openRecords(stored: readonly StoredRecord[], vault: Vault): Promise<StateRecord[]> {
  await vault.requireKeys(sealedIn({ records: stored }));
  const records: StateRecord[] = [];
  for (const record of stored) records.push(record.sealed ? await unseal(record, vault) : record);
  return records;
}

async function unseal({ sealed, ...rest }: StoredRecord, vault: Vault): Promise<StateRecord> {
  const hidden = await vault.open<SecretParts>(sealed!, rest.token);
  return {
    ...rest,
    props: { ...rest.props, ...hidden.props },
    outputs: { ...rest.outputs, ...hidden.outputs },
    config: hidden.config ?? rest.config,
    masks: asMasks(hidden.masks),
  };
}

export type OutputValues = Readonly<Record<string, Evaluated>>;

export async function sealOutputs(outputs: OutputValues, vault: Vault): Promise<StoredOutputs> {
  const entries = Object.entries(outputs).map(async ([name, { value, secret }]) => {
    return [name, secret ? { sealed: await vault.seal(value, `output ${name}`) } : { value }];
  });
  return Object.fromEntries(await Promise.all(entries));
}

export async function openOutputs(stored: StoredOutputs, vault: Vault): Promise<OutputValues> {
  await vault.requireKeys(sealedIn({ outputs: stored }));
  const entries = Object.entries(stored).map(async ([name, output]) => {
    const secret = "sealed" in output;
    return [name, { value: secret ? await vault.open(output.sealed, `output ${name}`) : output.value, secret }];
  });
  return Object.fromEntries(await Promise.all(entries));
}
