/** Fits look-ups into the graph. They have no steps, so a resource that uses one waits for its dependencies instead. */
import { closure, findCycle, formatCycle } from "../util/dag.ts";
import type { Problem } from "../util/errors.ts";
import { keyOf, placeOf } from "./declaration.ts";
import type { Edge } from "./edges.ts";
import type { Node } from "./node.ts";

/** By key. */
export type LookupNodes = ReadonlyMap<string, Node>;

/** The look-ups that these edges lead to, directly or through others. */
export function lookupsBehind(edges: readonly Pick<Edge, "target">[], lookups: LookupNodes): Set<Node> {
  const targets = (from: typeof edges): Node[] => from.map(({ target }) => lookups.get(keyOf(target))!);
  return closure(targets(edges), (node) => targets(node.lookups));
}

/** Gives each resource an edge to every resource that its look-ups refer to. */
export function inheritEdges(nodes: Iterable<Node>, lookups: LookupNodes): void {
  for (const node of nodes) {
    for (const edge of node.lookups) {
      const kind = edge.kind === "order" ? "order" : "value";
      const behind = [...lookupsBehind([edge], lookups)].flatMap(({ edges }) => edges);
      node.edges = node.edges.concat(behind.map(({ target, output }) => ({ target, output, prop: edge.prop, kind })));
    }
  }
}

export function findLookupCycle(lookups: LookupNodes): Problem[] {
  const cycle = findCycle(
    [...lookups.values()],
    (node) => node.lookups.map(({ target }) => lookups.get(keyOf(target))!),
  );
  if (cycle.length === 0) return [];
  const path = formatCycle(cycle.map(({ address }) => address));
  return [{ ...placeOf(cycle[0].declaration), message: `These depend on each other: ${path}. Remove one.` }];
}
