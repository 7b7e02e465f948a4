/** Graph algorithms. None recurses, since a deployment may be a chain of any depth. */

export type Neighbours<T> = (node: T) => Iterable<T>;

/**
 * Groups nodes so that each comes in a later layer than all it depends on. Dependencies that are not among the nodes
 * are ignored. `stuck` holds the nodes in or behind a cycle.
 */
export function layers<T>(nodes: Iterable<T>, dependencies: Neighbours<T>): { layers: T[][]; stuck: T[] } {
  const all = new Set(nodes);
  const waiting = new Map<T, number>();
  const dependents = new Map<T, T[]>();
  for (const node of all) {
    let count = 0;
    for (const dependency of dependencies(node)) {
      if (!all.has(dependency)) continue;
      if (dependents.has(dependency)) dependents.get(dependency)!.push(node);
      else dependents.set(dependency, [node]);
      count++;
    }
    if (count > 0) waiting.set(node, count);
  }
  const result: T[][] = [];
  for (let layer = [...all].filter((node) => !waiting.has(node)); layer.length > 0;) {
    result.push(layer);
    const released = waiting.size > 0 ? layer.flatMap((node) => dependents.get(node) ?? []) : [];
    layer = [];
    for (const node of released) {
      const left = waiting.get(node)! - 1;
      waiting.set(node, left);
      if (left === 0) layer.push(node);
    }
  }
  return { layers: result, stuck: [...waiting.keys()].filter((node) => waiting.get(node)! > 0) };
}

/** The starting nodes and all that they reach. */
export function closure<T>(start: Iterable<T>, neighbours: Neighbours<T>): Set<T> {
  const reached = new Set(start);
  for (const node of reached) for (const next of neighbours(node)) reached.add(next);
  return reached;
}

/** Numbers the strongly connected components (Tarjan): an edge lies on a cycle if both its ends have one number. */
export function components<T>(nodes: Iterable<T>, neighbours: Neighbours<T>): Map<T, number> {
  const component = new Map<T, number>();
  const index = new Map<T, number>();
  const open: T[] = [];
  const trail: { node: T; low: number; rest: Iterator<T> }[] = [];
  const enter = (node: T): void => {
    trail.push({ node, low: index.size, rest: neighbours(node)[Symbol.iterator]() });
    index.set(node, index.size);
    open.push(node);
  };
  for (const root of nodes) {
    if (!index.has(root)) enter(root);
    while (trail.length > 0) {
      const top = trail.at(-1)!;
      const next = top.rest.next();
      if (next.done) {
        trail.pop();
        if (top.low === index.get(top.node)) { while (!component.has(top.node)) component.set(open.pop()!, top.low); }
        else trail.at(-1)!.low = Math.min(trail.at(-1)!.low, top.low);
      } else if (!index.has(next.value)) enter(next.value);
      else if (!component.has(next.value)) top.low = Math.min(top.low, index.get(next.value)!);
    }
  }
  return component;
}

/** A shortest cycle through the first node that lies on one, with that node at both ends. Empty if there is none. */
export function findCycle<T>(nodes: readonly T[], neighbours: Neighbours<T>): T[] {
  const component = components(nodes, neighbours);
  const start = nodes.find((node) => [...neighbours(node)].some((next) => component.get(next) === component.get(node)));
  if (start === undefined) return [];
  const cameFrom = new Map<T, T>();
  closure<T>([start], (node) => {
    const unseen = [...neighbours(node)].filter((next) => !cameFrom.has(next));
    for (const next of unseen) cameFrom.set(next, node);
    return unseen;
  });
  const path = [start];
  do path.push(cameFrom.get(path.at(-1)!)!); while (path.at(-1) !== start);
  return path.reverse();
}

/** A path as one short line. */
export function formatCycle(names: readonly string[]): string {
  const shown = names.length > 9 ? [...names.slice(0, 5), `(${names.length - 8} more)`, ...names.slice(-3)] : names;
  return shown.join(" → ");
}
