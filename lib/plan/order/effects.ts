/** Order for things that are run, such as commands: they see the world as this plan's deletes leave it. */
import { canonical, hasUnknown, type Props } from "../../model/values.ts";
import { observed, type ResourceInstance } from "../../runtime/instance.ts";
import type { Inventory } from "../../runtime/inventory.ts";
import type { Graph } from "../../model/graph.ts";
import type { Decisions } from "../decide.ts";
import { Rank } from "./rules.ts";
import type { Step } from "../step.ts";
import type { StepGraph } from "./order.ts";

/** Stands for a place that only apply can tell, and that may therefore be any. */
const ANYWHERE = "";

/** What was removed from the code is undone before anything of its type runs in the same place. */
export function orderEffects(graph: StepGraph): void {
  const gates = new Map<string, Step>();
  const placeOf = ({ type }: Pick<ResourceInstance, "type">, props: Props): string => {
    const place = type.behaviour.effects!.place(props);
    return hasUnknown(place) ? ANYWHERE : canonical(place);
  };
  for (const [object, removal] of graph.removals) {
    const { type, record: { address } } = object;
    const props = observed(object);
    if (removal.work.kind !== "delete" || graph.chains.has(address) || !type.behaviour.effects?.isUndone(props)) {
      continue;
    }
    for (const place of [placeOf(object, props), ANYWHERE]) {
      const undone = gates.getOrInsertComputed(type.name + place, () => graph.add(address, { kind: "gate" }));
      graph.order.add(removal, undone, Rank.Hard);
    }
  }
  for (const { decision: { node, target }, create, updates } of gates.size > 0 ? graph.chains.values() : []) {
    if (!node.type.behaviour.effects) continue;
    const [firstUpdate] = updates.values();
    graph.order.add(gates.get(node.type.name + placeOf(node, target)), create ?? firstUpdate, Rank.Implied);
  }
}

/** The delete of a trigger is a change to it, so what it triggers runs after that. */
export function orderTriggers(graph: StepGraph): void {
  const { chains, order, removals, findings: { inventory } } = graph;
  for (const { decision: { current }, create, waiters } of chains.values()) {
    const links = current?.record.links ?? [];
    // A trigger that it also uses has to last until it has let go.
    const used = new Set(links.filter(({ kind }) => kind === "use").map(({ token }) => token));
    for (const { prop, token } of links.filter(({ kind, token }) => kind === "trigger" && !used.has(token))) {
      const trigger = inventory.get(token);
      // The old half of a replacement may have to last until its users, of which this can be one, have moved.
      const rank = trigger && chains.has(trigger.record.address) ? Rank.Late : Rank.Fill;
      order.add(trigger && removals.get(trigger), create ?? waiters.get(prop), rank);
    }
  }
}

/** The addresses of triggers that are gone from the code. A narrowed plan cannot leave their deletes for later. */
export function removedTriggers(decisions: Decisions, inventory: Inventory, { nodes }: Graph): string[] {
  return [...decisions.values()]
    .flatMap(({ current }) => current?.record.links.filter(({ kind }) => kind === "trigger") ?? [])
    .flatMap(({ token }) => inventory.get(token)?.record.address ?? [])
    .filter((address) => !nodes.has(address));
}
