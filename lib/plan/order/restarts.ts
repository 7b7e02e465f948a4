/**
 * Machines that serve together restart one at a time:
 *
 * ```text
 * suspend a → restart a → restore a → suspend b → restart b → restore b
 * ```
 *
 * A *membership* is an object that puts a machine into service, through a link that `serves`. Its window takes the
 * machine out once its peers are healthy, and closing it waits until the machine is healthy again. A machine that is
 * to stay stopped could not be put back, so it is not taken out.
 */
import { wholeOf } from "../../model/address.ts";
import { hasLink } from "../../model/traits.ts";
import type { Props } from "../../model/values.ts";
import { observed, type ResourceInstance } from "../../runtime/instance.ts";
import { closure } from "../../util/dag.ts";
import { gate, newStep, type Step } from "../step.ts";
import type { BaseSteps, Chain } from "./chains.ts";
import { before, Rank, type Rules } from "./rules.ts";
import { isLeftOpen } from "./turns.ts";

interface Restart {
  readonly chain: Chain;
  /** Maps each membership to the object that it puts into service. */
  readonly memberships: ReadonlyMap<ResourceInstance, ResourceInstance>;
  /** The parts of the memberships' resources that were read and are not being removed. */
  readonly parts: readonly ResourceInstance[];
  /** Restarts that share a group run one at a time. */
  readonly groups: readonly unknown[];
}

/** The steps during which a machine is out of service. */
interface Turn {
  readonly groups: readonly unknown[];
  readonly start?: Step;
  readonly end: Step;
  readonly rules: Rules;
}

export function* orderRestarts(steps: BaseSteps): Rules {
  const chains = [...steps.chains.values()].filter((chain) => chain.restart || isLeftStopped(chain));
  if (chains.length === 0) return;
  const parts = Map.groupBy(steps.changes.inventory, ({ record }) => wholeOf(record.address));
  const restarts = chains.map((chain) => restartOf(steps, chain, parts));

  // Machines that an earlier run left out of service go first, and restart first, since the new change may be the fix.
  const resumed = restarts.filter(isResumed);
  const turns = [
    ...resumed.map((restart) => restartTurn(steps, restart)),
    ...restoreTurns(restarts, resumed),
    ...restarts.filter((restart) => !isResumed(restart)).sort((a, b) => lossOf(a) - lossOf(b)).map((restart) =>
      restartTurn(steps, restart)
    ),
  ];
  const lastEnd = new Map<unknown, Step>();
  for (const { groups, start, end, rules } of turns) {
    yield* rules;
    for (const group of groups) {
      yield* [start, end].map((step) => before(lastEnd.get(group), step, Rank.Turn));
      lastEnd.set(group, end);
    }
  }

  // A change to a membership may take a machine out of service too, so it waits for the restarts.
  for (const { memberships, groups } of restarts) {
    for (const object of memberships.keys()) {
      const change = steps.removals.get(object) ?? steps.chainOf(object)?.first;
      yield* groups.map((group) => before(lastEnd.get(group), change, Rank.Late));
    }
  }
}

function restartTurn({ chainOf }: BaseSteps, { chain, memberships, parts, groups }: Restart): Turn {
  const { restart, first, done, decision: { node, target } } = chain;
  const end = gate(done.address);
  const staysStopped = node.type.behaviour.window?.staysStopped?.(target);
  const rules = [...staysStopped ? [] : memberships].flatMap(([object, member]) => {
    const siblings = parts.filter(({ type, record }) =>
      type === object.type && wholeOf(record.address) === wholeOf(object.record.address)
    );
    const suspend = newStep(object.record.address, { kind: "suspend", object, member, siblings });
    const restore = newStep(object.record.address, { kind: "restore", object });
    return [
      before(restart?.ready, suspend, Rank.Hard),
      before(suspend, restart?.first ?? first, Rank.Hard),
      before(done, restore, Rank.Hard),
      // The machine may come back at another address.
      before(chainOf(member)?.done, restore, Rank.Turn),
      before(restore, end, Rank.Hard),
    ];
  });
  return { groups, start: restart?.ready, end, rules: [...rules, before(done, end, Rank.Hard)] };
}

/** Closes the memberships that an earlier run left open for a machine that needs no further restart. */
function restoreTurns(restarts: readonly Restart[], resumed: readonly Restart[]): Turn[] {
  const covered = new Set(resumed.flatMap(({ memberships }) => [...memberships.keys()]));
  const open = restarts.flatMap(({ memberships, groups }) =>
    [...memberships.keys()].filter((object) => object.record.window && !covered.has(object))
      .map((object) => [object, groups] as const)
  );
  return Array.from(new Map(open), ([object, groups]) => {
    const restore = newStep(object.record.address, { kind: "restore", object });
    return { groups, start: restore, end: restore, rules: [] };
  });
}

/** Machines that are to start go first, and those that are to stop last, so that they cover for the others. */
function lossOf({ chain: { decision: { node, current, target } } }: Restart): number {
  const isStopped = (props: Props): number => Number(node.type.behaviour.window?.staysStopped?.(props) ?? false);
  return current ? isStopped(target) - isStopped(observed(current)) : 0;
}

function isLeftStopped(chain: Chain): boolean {
  return isLeftOpen(chain) && Boolean(chain.decision.node.type.behaviour.window?.reboots);
}

function isResumed({ chain, memberships }: Restart): boolean {
  const isLeftOut = ([{ record: { window } }, { record: { id } }]: [ResourceInstance, ResourceInstance]): boolean =>
    window !== undefined && (window.restarting ?? id) === id;
  return isLeftStopped(chain) || memberships.entries().some(isLeftOut);
}

function restartOf(steps: BaseSteps, chain: Chain, parts: ReadonlyMap<string, ResourceInstance[]>): Restart {
  const { inventory, holds } = steps.changes;
  const { node, current } = chain.decision;
  // The resource that restarts may be a child of the machine that is in service.
  const parents = node.edges.filter(({ link, target }) => link?.vanishes && !steps.chains.get(target.address)?.create)
    .flatMap(({ target }) => inventory.current(target.address) ?? []);
  const machine = closure(
    current && !chain.create ? [current, ...parents] : parents,
    ({ record }) => record.links.flatMap(({ vanishes, token }) => vanishes && inventory.get(token) || []),
  );

  const serversOf = (object: ResourceInstance): ResourceInstance[] =>
    (holds.get(object) ?? []).filter(({ holder, link }) => hasLink(holder.type.schema, link.prop, "serves"))
      .map(({ holder }) => holder);
  const reached = [...closure(machine, serversOf)];
  const memberships = reached.flatMap((member) =>
    serversOf(member).filter(({ type, session }) => type.behaviour.window && session)
      .map((holder) => [holder, member] as const)
  );
  const wholes = [...new Set(reached.map(({ record }) => wholeOf(record.address)))];
  const all = wholes.flatMap((whole) => parts.get(whole) ?? []);
  return {
    chain,
    memberships: new Map(memberships),
    parts: all.filter((part) => part.session && !steps.removals.has(part)),
    groups: [...new Set([...wholes, ...all.flatMap(filledBy)])],
  };
}

/** The ids of the groups that an object fills. They need not be resources of this deployment. */
function filledBy(object: ResourceInstance): unknown[] {
  const keys = [...object.type.props.keys()].filter((key) => hasLink(object.type.schema, key, "fills"));
  return keys.flatMap((key) => observed(object)[key] ?? []);
}
