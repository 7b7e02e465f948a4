/** One object as a run knows it: its record, and what was read. */
import { wholeOf } from "../model/address.ts";
import type { Claim } from "../model/claims.ts";
import type { Claimant, Lookup } from "../model/definition.ts";
import { type Evaluated, REVISION } from "../model/evaluate.ts";
import { despiteUnknowns, type Graph } from "../model/graph.ts";
import { keyOfLocation, type Location } from "../model/provider.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { holdsSensitive } from "../model/sensitive.ts";
import type { Live, Subject } from "../model/subject.ts";
import { canonical, equal, type Json, type Props, someLeaf } from "../model/values.ts";
import { asMasks, type Link, type StateRecord } from "../state/record.ts";
import type { Session } from "./sessions.ts";

export type AnyLive = Live<Props, Props>;

export interface ResourceInstance {
  readonly type: ResourceType;
  /** As the database had it when the run began. */
  readonly stored?: StateRecord;
  record: StateRecord;
  /** Absent if the object is outside the run's targets. */
  session?: Session;
  /** Absent if it has not been read. */
  live?: AnyLive;
  /** The props that the current code sets, which may differ from the record's `given`. Only their presence counts. */
  wanted?: Props;
  /** The user has asked for its address to be replaced. */
  isForced?: boolean;
  /** Reads use the settings in the current code, so that a wrong check or time-out can be fixed there. */
  settings?: Props;
}

/** The pseudo-output that tells instances apart, even those with equal ids. Adopted objects have none. */
export const TOKEN = "@token";

export function subjectOf({ record, wanted, isForced }: ResourceInstance): Subject<Props, Props> {
  const { address, token, uniqueName, props, id = "", outputs, secret, given } = record;
  return {
    address,
    token,
    uniqueName,
    props,
    id,
    outputs,
    isAdopted: record.adopted,
    isForced,
    isMidUpdate: record.dirty.length > 0,
    duty: record.window?.duty as Json | undefined,
    isSecret: (key) => secret.props.includes(key),
    wants: (key) => given.includes(key) || wanted?.[key] !== undefined,
  };
}

/** An object that Davit made but that never worked, or is a duplicate. Deleting it needs no permission. */
export function isUnused({ record: { status, adopted }, live }: ResourceInstance): boolean {
  return status === "surplus" || (status === "created" && !adopted && live?.broken !== undefined);
}

/** The declared option, or the recorded one once the resource is gone from the code. */
export function optionOf(object: ResourceInstance, graph: Graph, option: "protect" | "retain"): boolean {
  const { address } = object.record;
  const node = graph.nodes.get(address) ?? graph.nodes.get(wholeOf(address));
  return !isUnused(object) && Boolean((node?.options ?? object.record)[option]);
}

/** The live props, with the last applied values for those that cannot be read back. */
export function observed({ record, live }: ResourceInstance): Props {
  return { ...record.props, ...live?.props };
}

export function outputOf({ record }: ResourceInstance, key: string): Evaluated {
  if (key === "id") return { value: record.id, secret: false };
  if (key === TOKEN) return { value: record.adopted ? undefined : record.token, secret: false };
  if (key === REVISION) return { value: `${record.token}#${record.revision}`, secret: false };
  return { value: record.outputs[key], secret: record.secret.outputs.includes(key) };
}

/** The record with the id and outputs that a read or a step has reported. */
export function withOutcome(record: StateRecord, outcome: { id?: string; outputs?: Props }): StateRecord {
  const { id = record.id, outputs = {} } = outcome;
  const isKnown = id === record.id && Object.keys(outputs).every((key) => equal(outputs[key], record.outputs[key]));
  return isKnown ? record : { ...record, id, outputs: { ...record.outputs, ...outputs } };
}

/** The outputs that are secret when these props are. */
export function secretOutputs(type: ResourceType, secretProps: Iterable<string>): string[] {
  const keys = [...secretProps];
  const hasSecret = (isAccess: boolean): boolean =>
    keys.some((key) => Boolean(type.props.get(key)?.access) === isAccess);
  return [...type.outputs].filter(([key, { schema, captured, access, echo }]) =>
    holdsSensitive(schema) || (captured && hasSecret(false)) || (access && hasSecret(true)) ||
    (echo && keys.includes(key))
  ).map(([key]) => key);
}

/** Marks more props as secret. An output stays secret for the object's life, since its value may not change. */
export function withSecrets(
  type: ResourceType,
  record: StateRecord,
  secretProps: Iterable<string>,
  masks: Iterable<string>,
): StateRecord {
  const props = [...new Set([...record.secret.props, ...secretProps])].sort();
  const outputs = [...new Set([...record.secret.outputs, ...secretOutputs(type, props)])].sort();
  return {
    ...record,
    secret: { ...record.secret, props, outputs },
    masks: asMasks([...new Set([...record.masks ?? [], ...masks])]),
  };
}

/** The value by which a prop of `holder` refers to the target: its id, or the link's `by` output. */
export function nameIn(holder: ResourceInstance, prop: string, target: ResourceInstance): string {
  const by = holder.record.links.find((link) => link.prop === prop && link.token === target.record.token && link.by)
    ?.by;
  return outputOf(target, by ?? "id").value as string;
}

/**
 * Whether the object still points at the target. Drift or an interrupted step can leave a recorded link out of date.
 */
export function stillHolds({ record, live }: ResourceInstance, link: Link, target: ResourceInstance): boolean {
  if (!live || !(link.prop in live.props) || (link.kind !== "use" && link.kind !== "parent")) return true;
  const name = outputOf(target, link.by ?? "id").value;
  const names = (value: unknown): boolean => someLeaf(value, (leaf) => leaf === name);
  // If the recorded prop does not contain the id either, its absence from the live prop proves nothing.
  return names(live.props[link.prop]) || !(link.pending || names(record.props[link.prop]));
}

/** An object's claims, with their keys scoped to its location. */
export function claimsOf(
  type: ResourceType,
  props: Props,
  { address, id, location, root, lookup = () => undefined }: Pick<Claimant, "address" | "root"> & {
    id: unknown;
    location: Location;
    lookup?: Lookup;
  },
): Claim[] {
  if (!type.behaviour.claims) return [];
  const scope = type.provider.name + keyOfLocation(location);
  return despiteUnknowns(props, () => type.behaviour.claims!(props, { address, id: id as string, root, lookup }))
    .flatMap((claim) => claim ? [{ ...claim, key: (claim.everywhere ? type.provider.name : scope) + claim.key }] : []);
}

export function heldClaims(object: ResourceInstance, root: string): Claim[] {
  const { type, record: { address, id, token, location, status } } = object;
  if (!type.behaviour.claims || status === "abandoned") return [];
  return claimsOf(type, observed(object), { address, id: id ?? token, location, root });
}

/** A key that is equal for two records of the same object. */
export function identityOf({ record: { type, location, id } }: ResourceInstance): string {
  return canonical([type, location, id]);
}
