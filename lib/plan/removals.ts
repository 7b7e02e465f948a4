/** Which objects are to be removed, and which others still refer to them. */
import type { Graph } from "../model/graph.ts";
import { optionOf, type ResourceInstance, stillHolds } from "../runtime/instance.ts";
import type { Inventory } from "../runtime/inventory.ts";
import { hasObject, type Link } from "../state/record.ts";
import { closure } from "../util/dag.ts";
import type { Decisions } from "./decision.ts";
import type { Targets } from "./targets.ts";

/** A link, seen from its target. */
export interface Hold {
  readonly holder: ResourceInstance;
  readonly link: Link;
}

/** For each object, the links that point at it. */
export type Holds = ReadonlyMap<ResourceInstance, readonly Hold[]>;

export interface Removals {
  /** A retained object is only forgotten. */
  readonly removed: ReadonlyMap<ResourceInstance, "delete" | "forget">;
  /** Objects whose removal is put off, because an excluded resource uses them. */
  readonly deferred: readonly ResourceInstance[];
}

export function holdsIn(inventory: Inventory): Holds {
  const holds = new Map<ResourceInstance, Hold[]>();
  for (const holder of inventory) {
    // Intents count too: one outside the targets has not been settled, and may have an object.
    for (const link of holder.record.status === "abandoned" ? [] : holder.record.links) {
      const target = inventory.get(link.token);
      if (!target || target === holder || !stillHolds(holder, link, target)) continue;
      holds.getOrInsertComputed(target, () => []).push({ holder, link });
    }
  }
  return holds;
}

/** Whether the holder needs the target, and is not only ordered after it. */
export function relies({ link: { kind } }: Hold): boolean {
  return kind !== "order" && kind !== "trigger";
}

/** The parent whose deletion takes this object with it, retained or not. */
export function deletedParent(
  object: ResourceInstance,
  removed: Removals["removed"],
  inventory: Inventory,
): ResourceInstance | undefined {
  return inventory.vanishesWith(object).find((parent) => removed.get(parent) === "delete");
}

export function findRemovals(
  inventory: Inventory,
  decisions: Decisions,
  holds: Holds,
  graph: Graph,
  targets: Targets,
): Removals {
  const removed = new Map<ResourceInstance, "delete" | "forget">();
  for (const object of inventory) {
    const decision = decisions.get(object.record.address);
    const stays = decision?.current === object && decision.action !== "replace";
    if (stays || !hasObject(object.record) || !targets.changes(object.record.address)) continue;
    removed.set(object, optionOf(object, graph, "retain") ? "forget" : "delete");
  }
  const usedByExcluded = (object: ResourceInstance): boolean =>
    holds.get(object)?.some((hold) => relies(hold) && targets.excludes(hold.holder.record.address)) ?? false;
  const deferred = closure(
    [...removed.keys()].filter(usedByExcluded),
    ({ record }) => record.links.flatMap(({ token }) => inventory.get(token) ?? []).filter((each) => removed.has(each)),
  );
  for (const object of deferred) removed.delete(object);
  return { removed, deferred: [...deferred] };
}
