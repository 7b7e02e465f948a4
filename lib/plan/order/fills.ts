/**
 * Keeps users away from empty targets. When a listener moves from one target group to another, the new group is filled
 * first, and the old one is emptied last.
 */
import { nameIn, type ResourceInstance } from "../../runtime/instance.ts";
import type { Hold } from "../removals.ts";
import { Rank } from "./rules.ts";
import type { Chain, Step } from "../step.ts";
import type { StepGraph } from "./order.ts";

/** Returns the release step for each hold that must outlast its holder's update. */
export function orderFills(graph: StepGraph): Map<Hold, Step> {
  const { order, chains, removals, findings: { holds } } = graph;
  const filled = new Map<string, Step>();
  for (const { decision, done } of chains.values()) {
    for (const { target: { address } } of decision.node.edges.filter(({ link }) => link?.fills)) {
      order.add(done, filled.getOrInsertComputed(address, () => graph.add(address, { kind: "gate" })), Rank.Hard);
    }
  }
  for (const chain of filled.size > 0 ? chains.values() : []) {
    for (const { target, prop, link } of chain.decision.node.edges) {
      if (link && !link.fills) order.add(filled.get(target.address), moveOf(chain, prop), Rank.Fill);
    }
  }

  const lingering = new Map<Hold, Step>();
  for (const [target, held] of holds) {
    const fillers = held.filter(({ link }) => link.fills);
    const departures = fillers.length === 0 ? [] : held.flatMap(({ holder, link }) => {
      if (link.fills || (link.kind !== "use" && link.kind !== "parent")) return [];
      return removals.get(holder) ?? graph.chainOf(holder)?.updates.get(link.prop) ?? [];
    });
    if (departures.length === 0) continue;
    const deserted = graph.add(target.record.address, { kind: "gate" });
    for (const step of departures) order.add(step, deserted, Rank.Hard);
    for (const hold of fillers) {
      const release = linger(graph, hold, target);
      if (release) lingering.set(hold, release);
      const leaves = release ?? removals.get(hold.holder) ?? graph.chainOf(hold.holder)?.updates.get(hold.link.prop);
      order.add(deserted, leaves, Rank.Empty);
    }
  }
  return lingering;
}

/** The step in which a user that exists already gets another target. */
function moveOf({ decision, create, updates }: Chain, prop: string): Step | undefined {
  if (decision.action === "replace") return create;
  return decision.differences.some(({ key }) => key === prop) ? updates.get(prop) : undefined;
}

/** One handler cannot both join the new target first and leave the old one last, so leaving becomes a step of its own. */
function linger(
  graph: StepGraph,
  { holder: object, link: { prop } }: Hold,
  target: ResourceInstance,
): Step | undefined {
  const chain = graph.chainOf(object);
  const update = chain?.updates.get(prop);
  const list = chain?.decision.target[prop];
  if (update?.work.kind !== "update" || !object.type.behaviour.release?.[prop]) return undefined;
  if (!Array.isArray(list) || list.includes(nameIn(object, prop, target))) return undefined;
  update.work.lingering.push({ prop, target });
  const release = graph.add(object.record.address, { kind: "release", object, prop, target });
  graph.order.add(update, release, Rank.Hard);
  return release;
}
