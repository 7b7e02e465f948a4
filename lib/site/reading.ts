/** Queries that read only state. The key is needed only to reveal a secret. */
import { isWithin } from "../model/address.ts";
import { emptyGraph, type Graph } from "../model/graph.ts";
import type { Location } from "../model/provider.ts";
import { HiddenSecret } from "../model/ref.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { type Json, mapValues, sorted } from "../model/values.ts";
import { durationsIn } from "../plan/describe/hints.ts";
import { typesOf } from "../runtime/types.ts";
import type { StoredRecord } from "../state/record.ts";
import { openOutputs, openRecords } from "../state/sealing.ts";
import { DavitError } from "../util/errors.ts";
import { didYouMean } from "../util/suggest.ts";
import { graphIfAny } from "./planning.ts";
import type { Setup } from "./setup.ts";

export interface RevealOptions {
  /** Otherwise a secret is a `HiddenSecret`. */
  readonly showSecrets?: boolean;
}

export interface ResourceSummary {
  readonly address: string;
  readonly type: string;
  /** Absent while a create is unsettled. */
  readonly id?: string;
  /**
   * `creating` and `updating` are unfinished. `leftover` is a replaced or duplicate object that the next apply deletes.
   */
  readonly status: "ready" | "creating" | "updating" | "leftover";
  readonly location: Location;
}

export interface ResourceDetails<Value = Json | HiddenSecret> extends ResourceSummary {
  /** As last applied. */
  readonly props: Readonly<Record<string, Value>>;
  readonly outputs: Readonly<Record<string, Value>>;
  /** The props and outputs that are secret. */
  readonly secret: readonly string[];
  /** The places in `props` of numbers that are milliseconds, such as `healthCheck.interval`. */
  readonly durations: readonly string[];
  readonly dependsOn: readonly string[];
  readonly protect: boolean;
  readonly retain: boolean;
}

export async function readOutputs(
  { store, vault }: Setup,
  { showSecrets }: RevealOptions,
): Promise<Record<string, Json | HiddenSecret>> {
  const { outputs } = await store.load();
  if (showSecrets) return mapValues(await openOutputs(outputs, vault), ({ value }) => value as Json);
  return mapValues(
    outputs,
    (output, name) =>
      "sealed" in output
        ? new HiddenSecret(`The output ${name}`, "outputs({ showSecrets: true })")
        : output.value as Json,
  );
}

/** In the order of their addresses, the current one at an address first. */
function summarize(records: readonly StoredRecord[]): [ResourceSummary, StoredRecord][] {
  const listed = records.filter(({ status }) => status !== "abandoned");
  const current = new Map(
    listed.filter((r) => r.status === "ready" || r.status === "created").map((r) => [r.address, r]),
  );
  return listed.map((record): [ResourceSummary, StoredRecord] => {
    const { address, type, id, location, dirty, window } = record;
    const made = record.status === "ready" ? (dirty.length > 0 || window ? "updating" : "ready") : "creating";
    const status = record.status === "intent" || current.get(address) === record ? made : "leftover";
    return [{ address, type, id, status, location }, record];
  }).sort(([, a], [, b]) => {
    if (a.address !== b.address) return a.address < b.address ? -1 : 1;
    return Number(current.get(b.address) === b) - Number(current.get(a.address) === a);
  });
}

export async function listResources({ store }: Setup): Promise<ResourceSummary[]> {
  return summarize((await store.load()).records).map(([summary]) => summary);
}

export async function showResource(
  setup: Setup,
  address: string,
  { showSecrets }: RevealOptions,
): Promise<ResourceDetails> {
  const { store, vault } = setup;
  const { records } = await store.load();
  const [summary, stored] = summarize(records).find(([each]) => each.address === address) ?? [];
  if (!summary || !stored) throw notInState(address, records);
  const masked = (keys: readonly string[]): Record<string, HiddenSecret> =>
    Object.fromEntries(
      keys.map((key) => [key, new HiddenSecret(`${address}.${key}`, "show(address, { showSecrets: true })")]),
    );
  const { props, outputs } = showSecrets ? (await openRecords([stored], vault))[0] : {
    props: { ...stored.props, ...masked(stored.secret.props) },
    outputs: { ...stored.outputs, ...masked(stored.secret.outputs) },
  };
  const addresses = new Map(records.map((record) => [record.token, record.address]));
  const type = await typeIfKnown(setup, stored);
  return {
    ...summary,
    props: props as ResourceDetails["props"],
    outputs: outputs as ResourceDetails["outputs"],
    secret: sorted([...stored.secret.props, ...stored.secret.outputs]),
    durations: type ? durationsIn(type, props) : [],
    dependsOn: sorted(stored.links.flatMap(({ token }) => addresses.get(token) ?? [])),
    protect: Boolean(stored.protect),
    retain: Boolean(stored.retain),
  };
}

/** The code is built only for a custom type that the deployment does not list. */
async function typeIfKnown(setup: Setup, record: StoredRecord): Promise<ResourceType | undefined> {
  const findWith = (graph: Graph): Promise<ResourceType | undefined> =>
    typesOf([record], graph, setup.code.types, setup.code.builtins).then(
      (all) => all.get(record.type),
      () => undefined,
    );
  return await findWith(emptyGraph) ?? await findWith((await graphIfAny(setup)).graph);
}

/** The records of a resource and of its parts. */
export function recordsWithin(address: string, records: readonly StoredRecord[]): StoredRecord[] {
  const found = records.filter((record) => isWithin(record.address, address));
  if (found.length === 0) throw notInState(address, records);
  return found;
}

function notInState(address: string, records: readonly StoredRecord[]): DavitError {
  const hint = didYouMean(address, records.map((record) => record.address)) || " `davit list` shows what it holds.";
  return new DavitError(`State holds no ${address}.${hint}`);
}
