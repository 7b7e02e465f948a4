/** Finds the resources that a deployment declares and that no export reaches. */
import { companionsOf, type Declaration } from "./declaration.ts";
import { findReferences } from "./edges.ts";
import type { Graph } from "./graph.ts";
import { isPlainObject } from "./values.ts";

/**
 * `own` is known to belong to this deployment. `loose` was declared elsewhere in the program, and counts only if it
 * refers to this deployment.
 */
export function findUnexported(
  { nodes }: Graph,
  own: readonly Declaration[],
  loose: readonly Declaration[],
): Declaration[] {
  const isReached = (declaration: Declaration): boolean => nodes.get(declaration.address)?.declaration === declaration;
  const unexported = new Set(own.filter((each) => !isReached(each)));
  // An earlier open() may have taken loose declarations. They are found again as companions of those in the graph.
  const groups = new Set(nodes.values().map(({ declaration }) => companionsOf(declaration)));
  for (const each of new Set([...loose, ...[...groups].flatMap((group) => [...group ?? []])])) {
    if (isReached(each) || !isPlainObject(each.props)) continue;
    const edge = findReferences(each, each.props).edges.find(({ target }) => isReached(target));
    if (!edge) continue;
    unexported.add(each);
    companionsOf(edge.target)?.add(each);
  }
  return [...unexported];
}
