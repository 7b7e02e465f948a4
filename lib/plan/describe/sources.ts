/** Names the look-ups that a changed value comes from, since the code shows no edit that would explain it. */
import { visitOutputs } from "../../model/edges.ts";
import { isPlainObject } from "../../model/values.ts";
import type { ValueChange } from "../plan.ts";

/** @param written The props or the exports, still holding references. */
export function withSources(changes: readonly ValueChange[], written: unknown): ValueChange[] {
  return changes.map((change) => {
    const sources = new Set<string>();
    const tree = branchAt(written, change.path);
    visitOutputs(tree, (of, output) => of.lookupKey && sources.add(`${of.address}.${output}`), () => {}, false);
    return sources.size > 0 ? { ...change, source: [...sources].join(", ") } : change;
  });
}

/** The subtree at a dotted path. Keys may contain dots, and a reference covers every path below it. */
function branchAt(tree: unknown, path: string): unknown {
  if (!isPlainObject(tree) || path === "") return tree;
  const key = Object.hasOwn(tree, path) ? path : Object.keys(tree).find((each) => path.startsWith(`${each}.`));
  return key === undefined ? undefined : branchAt(tree[key], path.slice(key.length + 1));
}
