/**
 * Machines that serve together restart one at a time:
 *
 * ```text
 * suspend a → restart a → restore a → suspend b → restart b → restore b
 * ```
 *
 * A *membership* is an object that puts a machine into service, through a link that `serves`. Its window takes the
 * machine out, and closing it waits until the machine is healthy again.
 */
import { wholeOf } from "../../model/address.ts";
import { closure } from "../../util/dag.ts";
import { hasLink } from "../../model/traits.ts";
import { observed, type ResourceInstance } from "../../runtime/instance.ts";
import { Rank } from "./rules.ts";
import type { Chain, Step } from "../step.ts";
import type { StepGraph } from "./order.ts";

interface Restart {
  readonly chain: Chain;
  /** Each with the object that it has in service. */
  readonly memberships: ReadonlyMap<ResourceInstance, ResourceInstance>;
  /** Restarts that have one of these in common take turns. */
  readonly fleets: readonly unknown[];
}

export function orderRestarts(graph: StepGraph): void {
  const chains = [...graph.chains.values()].filter((chain) => chain.restart || isDown(chain));
  if (chains.length === 0) return;
  const siblings = Map.groupBy(graph.findings.inventory, ({ record }) => wholeOf(record.address));
  const restarts = chains.map((chain) => restartOf(graph, chain, siblings));

  const lastTurn = new Map<unknown, Step>();
  const takeTurn = ({ fleets }: Restart, start: Step | undefined, ends: readonly Step[], address: string): void => {
    const end = graph.add(address, { kind: "gate" });
    for (const step of ends) graph.order.add(step, end, Rank.Hard);
    for (const fleet of fleets) {
      for (const step of [start, end]) graph.order.add(lastTurn.get(fleet), step, Rank.Turn);
      lastTurn.set(fleet, end);
    }
  };

  const restartInTurn = (restart: Restart): void => {
    const { restart: steps, done } = restart.chain;
    takeTurn(restart, steps?.ready, [done, ...suspendAround(graph, restart)], done.address);
  };

  // What an earlier run left out of service comes back before anything else goes. Its new change may be the cure.
  const resumed = new Set(restarts.filter(isResumed));
  resumed.forEach(restartInTurn);
  const restored = new Set(resumed.values().flatMap(({ memberships }) => memberships.keys()));
  for (const restart of restarts) {
    for (const object of restart.memberships.keys().filter((each) => each.record.window && !restored.has(each))) {
      restored.add(object);
      const restore = addRestore(graph, object);
      takeTurn(restart, restore, [restore], restore.address);
    }
  }
  restarts.filter((restart) => !resumed.has(restart)).forEach(restartInTurn);

  // A membership's own change may take a machine out too.
  for (const { memberships, fleets } of restarts) {
    for (const object of memberships.keys()) {
      const change = graph.removals.get(object) ?? graph.chainOf(object)?.first;
      for (const fleet of fleets) graph.order.add(lastTurn.get(fleet), change, Rank.Late);
    }
  }
}

/** An earlier run stopped the machine and did not start it again. */
function isDown({ create, decision: { node, current } }: Chain): boolean {
  return !create && current?.record.window !== undefined && Boolean(node.type.behaviour.window?.reboots);
}

function isResumed({ chain, memberships }: Restart): boolean {
  return isDown(chain) ||
    memberships.entries().some(([{ record: { window } }, { record: { id } }]) =>
      window && (window.restarting ?? id) === id
    );
}

function restartOf(graph: StepGraph, chain: Chain, siblings: ReadonlyMap<string, ResourceInstance[]>): Restart {
  const { inventory, holds } = graph.findings;
  const { node, current } = chain.decision;
  // What restarts may stand for a machine that it lives on.
  const homes = node.edges.filter(({ link }) => link?.vanishes)
    .flatMap(({ target }) => graph.chains.get(target.address)?.create ? [] : inventory.current(target.address) ?? []);
  const machine = closure(
    current && !chain.create ? [current, ...homes] : homes,
    ({ record }) => record.links.flatMap(({ vanishes, token }) => vanishes && inventory.get(token) || []),
  );

  const memberships = new Map<ResourceInstance, ResourceInstance>();
  const reached = closure(machine, (object) => {
    const holders = (holds.get(object) ?? []).filter(({ holder, link }) =>
      hasLink(holder.type.schema, link.prop, "serves")
    );
    for (const { holder } of holders) {
      if (holder.type.behaviour.window && holder.session) memberships.set(holder, object);
    }
    return holders.map(({ holder }) => holder);
  });
  const wholes = new Set(Array.from(reached, ({ record }) => wholeOf(record.address)));
  const filled = [...wholes].flatMap((whole) => siblings.get(whole)!).flatMap(filledBy);
  return { chain, memberships, fleets: [...wholes, ...filled] };
}

/** The ids of the groups that an object is content of. They need not be resources of this deployment. */
function filledBy(object: ResourceInstance): unknown[] {
  const keys = [...object.type.props.keys()].filter((key) => hasLink(object.type.schema, key, "fills"));
  return keys.flatMap((key) => observed(object)[key] ?? []);
}

/** Returns the steps that put the machine back. */
function suspendAround(graph: StepGraph, { chain, memberships }: Restart): Step[] {
  return Array.from(memberships, ([object, member]) => {
    const suspend = graph.add(object.record.address, { kind: "suspend", object, member });
    const restore = addRestore(graph, object);
    graph.order.add(chain.restart?.ready, suspend, Rank.Hard);
    graph.order.add(suspend, chain.restart?.first ?? chain.first, Rank.Hard);
    graph.order.add(chain.done, restore, Rank.Hard);
    // The machine may come back at another address.
    graph.order.add(graph.chainOf(member)?.done, restore, Rank.Turn);
    return restore;
  });
}

function addRestore(graph: StepGraph, object: ResourceInstance): Step {
  return graph.add(object.record.address, { kind: "restore", object });
}
