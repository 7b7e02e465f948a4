/** Spots a delete and a create that look like a rename, and suggests the `movedFrom` that would avoid them. */
import { nameOf, wholeOf } from "../model/address.ts";
import { canonical, hasUnknown, type Props } from "../model/values.ts";
import type { StateRecord } from "../state/record.ts";
import type { ChangeSet } from "./change_set.ts";
import type { Decision } from "./decision.ts";

interface Rename {
  readonly from: string;
  readonly to: string;
}

export function suggestMoves(changes: ChangeSet): string[] {
  const renames = findRenames(changes);
  const byScopes = Map.groupBy(renames, (rename) => canonical(changeOfScope(rename) ?? rename));
  return Array.from(byScopes.values(), ([first]) => {
    const scopes = changeOfScope(first);
    const fix = scopes?.to
      ? `give the scope "${scopes.to}" the option movedFrom: "${relative(scopes)}"`
      : `give it the option movedFrom: "${first.to.includes("/") ? first.from : nameOf(first.from)}"`;
    return `${first.to} looks like ${first.from} under a new name. To keep what exists, ${fix}.`;
  });
}

function findRenames({ decisions, removed, graph }: ChangeSet): Rename[] {
  const isWhole = (address: string): boolean => wholeOf(address) === address;
  const leaving = [...removed.keys()].map(({ record }) => record)
    .filter(({ address, status }) => status === "ready" && isWhole(address) && !graph.nodes.has(address));
  const byType = Map.groupBy(leaving, ({ type }) => type);
  const indexes = new Map<string, Map<string, StateRecord[]>>();
  const renames = new Map<StateRecord, Rename>();
  for (const decision of decisions.values()) {
    const { address, type } = decision.node;
    if (decision.action !== "create" || !isWhole(address) || !byType.has(type.name)) continue;
    const keys = comparableKeys(decision);
    const alike = (props: Props, name = ""): string => canonical([name, keys.map((key) => props[key])]);
    // Each record is found by its props alone, and by its props and the last word of its name.
    const index = indexes.getOrInsertComputed(canonical([type.name, keys]), () => {
      const records = byType.get(type.name)!;
      return new Map([
        ...Map.groupBy(records, ({ props }) => alike(props)),
        ...Map.groupBy(records, ({ props, address }) => alike(props, lastName(address))),
      ]);
    });
    const { props } = decision.desired;
    const [match, rival] = index.get(alike(props, lastName(address))) ?? index.get(alike(props)) ?? [];
    if (match && !rival && !renames.has(match)) renames.set(match, { from: match.address, to: address });
  }
  return [...renames.values()];
}

/** Leaves out unknowns, such as the id of a resource that was renamed too, and secrets, which a match would reveal. */
function comparableKeys({ node, desired }: Decision): string[] {
  return [...node.type.props].filter(([key, { derived }]) =>
    !derived && !desired.secret.has(key) && !hasUnknown(desired.props[key])
  ).map(([key]) => key);
}

function lastName(address: string): string {
  return nameOf(address).split("/").at(-1)!;
}

/** The two paths without their common end. Undefined if the resource's own name changed. */
function changeOfScope(rename: Rename): Rename | undefined {
  const [from, to] = [rename.from, rename.to].map((address) => nameOf(address).split("/"));
  if (from.pop() !== to.pop()) return undefined;
  while (to.length > 1 && from.at(-1) === to.at(-1)) [from, to].forEach((path) => path.pop());
  return to.length > 0 ? { from: from.join("/"), to: to.join("/") } : undefined;
}

/** A scope's earlier path, as its `movedFrom` takes it. */
function relative({ from, to }: Rename): string {
  const outer = to.slice(0, to.lastIndexOf("/") + 1);
  return `${from}/`.startsWith(outer) ? from.slice(outer.length) : `/${from}`;
}
