/** Builds records from what the code declares. */
import type { Node } from "../model/node.ts";
import { hasUnknown, mapValues, pick, type Props, sorted } from "../model/values.ts";
import type { Link, StateRecord } from "../state/record.ts";
import { withSecrets } from "./instance.ts";
import type { Inventory } from "./inventory.ts";
import type { Session } from "./sessions.ts";

/** What a resource should be. */
export interface Desired {
  /** In normal form. Some may be unknown. */
  readonly props: Props;
  /** The props that the user manages. */
  readonly given: ReadonlySet<string>;
  readonly secret: ReadonlySet<string>;
  readonly masks: ReadonlySet<string>;
  /** The props that stay as they were last applied, whatever the code says. */
  readonly held?: ReadonlySet<string>;
  /** The plain parts of the secret props that were built with `text`. */
  readonly masked?: Props;
}

/** The links for the edges of some props, to the objects that are current now. */
export function linksOf({ edges }: Node, inventory: Inventory, ofProp: (prop: string) => boolean): Link[] {
  return sorted(edges.flatMap(({ prop, kind, target, link }): Link[] => {
    const token = ofProp(prop) ? inventory.current(target.address)?.record.token : undefined;
    const { blocks, vanishes, fills, affects } = link ?? {};
    const [by = "id"] = link?.by ?? [];
    return token ? [{ prop, kind, token, ...by !== "id" && { by }, blocks, vanishes, fills, affects }] : [];
  }));
}

/** The fields of a record that come from the resource's options. */
export function declaredOptions(
  { options }: Node,
  { settings }: Session,
): Pick<StateRecord, "protect" | "retain" | "config"> {
  return { protect: options.protect || undefined, retain: options.retain || undefined, config: settings.value };
}

/** A record's `masked` after the props that pass `isApplied` have been applied. */
export function maskedAfter(
  before: Props = {},
  { masked = {} }: Desired,
  isApplied: (key: string) => boolean,
): Props | undefined {
  const after = { ...pick(before, (key) => !isApplied(key)), ...pick(masked, isApplied) };
  return Object.keys(after).length > 0 ? after : undefined;
}

/** A record's `unverified`, with only the props that pass `remains`. */
export function stillUnverified({ unverified }: StateRecord, remains: (key: string) => boolean): string[] | undefined {
  const rest = unverified?.filter(remains);
  return rest?.length ? rest : undefined;
}

/** The intent to make an object. */
export function newRecord(
  node: Node,
  desired: Desired,
  session: Session,
  inventory: Inventory,
  at: number,
  token: string = crypto.randomUUID(),
): StateRecord {
  const { type, address } = node;
  const isLater = (prop: string): boolean => type.props.get(prop)?.atCreate === false;
  const record: StateRecord = {
    token,
    address,
    type: type.name,
    status: "intent",
    at,
    location: session.location,
    ...declaredOptions(node, session),
    generation: (inventory.at(address)[0]?.record.generation ?? 0) + 1,
    uniqueName: uniqueName(node.declaration.name, token),
    props: mapValues(desired.props, (value, key) => hasUnknown(value) ? type.props.get(key)?.fallback() : value),
    given: [...desired.given].sort(),
    dirty: [],
    outputs: {},
    links: linksOf(node, inventory, () => true).map((link) => isLater(link.prop) ? { ...link, pending: true } : link),
    revision: 0,
    secret: { props: [], outputs: [], config: session.settings.secret },
    masked: maskedAfter({}, desired, () => true),
  };
  return withSecrets(type, record, desired.secret, desired.masks);
}

/**
 * At most 32 lower-case letters, digits and hyphens, starting with a letter: what the strictest services take.
 * A long name loses its first words, since the last tell the resources of one scope apart.
 */
function uniqueName(name: string, token: string): string {
  const words = name.normalize("NFKD").toLowerCase().match(/[a-z0-9]+/g)?.join("-") ?? "";
  const end = words.match(/(?:^|(?<=-))[a-z].{0,22}$/)?.[0];
  const stem = end && words.length > 23 ? end : `${/^[a-z]/.test(words) ? "" : "x-"}${words}`;
  return `${stem.slice(0, 23).replace(/-$/, "")}-${token.slice(0, 8)}`;
}
