/** Which objects are to go, and who still refers to them. */
import { wholeOf } from "../model/address.ts";
import { closure } from "../util/dag.ts";
import type { Problem } from "../util/errors.ts";
import type { Graph } from "../model/graph.ts";
import { hasObject, isBlocking, type Link } from "../state/record.ts";
import { type ResourceInstance, stillHolds } from "../runtime/instance.ts";
import type { Inventory } from "../runtime/inventory.ts";
import type { Decisions } from "./decide.ts";
import type { Targets } from "./targets.ts";

export interface Hold {
  readonly holder: ResourceInstance;
  readonly link: Link;
}

/** For each object, the links that point at it. */
export type Holds = ReadonlyMap<ResourceInstance, readonly Hold[]>;

export interface Removals {
  /** A retained object is only forgotten. */
  readonly removed: ReadonlyMap<ResourceInstance, "delete" | "forget">;
  /** Objects that should go, and stay for now because something that is excluded uses them. */
  readonly deferred: readonly ResourceInstance[];
}

export function holdsIn(inventory: Inventory): Holds {
  const holds = new Map<ResourceInstance, Hold[]>();
  for (const holder of inventory) {
    // An intent outside the scope has not been settled, and may stand for an object.
    for (const link of holder.record.status === "abandoned" ? [] : holder.record.links) {
      const target = inventory.get(link.token);
      if (!target || target === holder || !stillHolds(holder, link, target)) continue;
      holds.getOrInsertComputed(target, () => []).push({ holder, link });
    }
  }
  return holds;
}

/** Whether the holder would be harmed by the loss of the target, and not only ordered by it. */
export function relies({ link: { kind } }: Hold): boolean {
  return kind !== "order" && kind !== "trigger";
}

/** An object that Davit made and that never worked, or was never wanted. Deleting it needs nobody's leave. */
export function isUnused({ record: { status, adopted }, live }: ResourceInstance): boolean {
  return status === "surplus" || (status === "created" && !adopted && live?.broken !== undefined);
}

/** The code has the say while it declares the address. After that, the record has. */
export function optionOf(object: ResourceInstance, graph: Graph, option: "protect" | "retain"): boolean {
  const { address } = object.record;
  const node = graph.nodes.get(address) ?? graph.nodes.get(wholeOf(address));
  return !isUnused(object) && Boolean((node?.options ?? object.record)[option]);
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

/** Deletes that could never succeed, since something that is not going to change holds on to the object. */
export function findStuck({ removed }: Removals, decisions: Decisions, holds: Holds): Problem[] {
  return [...removed].filter(([, action]) => action === "delete").flatMap(([object]) =>
    (holds.get(object) ?? []).filter(({ link }) => isBlocking(link)).flatMap(({ holder, link }): Problem[] => {
      const [address, target] = [holder.record.address, object.record.address];
      if (removed.get(holder) === "forget" && !link.vanishes) {
        return [{
          address,
          prop: link.prop,
          message: `It is retained, so ${target} cannot be deleted. Retain that too.`,
        }];
      }
      if (removed.has(holder) || decisions.get(address)?.differences.some(({ key }) => key === link.prop)) return [];
      const message = `It would still use ${target} (${object.record.id}), which is to be deleted. ` +
        "Point this prop elsewhere and do not ignore it, or keep that resource.";
      return [{ address, prop: link.prop, message }];
    })
  );
}
