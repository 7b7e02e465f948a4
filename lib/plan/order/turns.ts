/** The parts of one resource take turns in their windows. One that an earlier run left open has the first turn. */
import { wholeOf } from "../../model/address.ts";
import type { Node } from "../../model/node.ts";
import { closure } from "../../util/dag.ts";
import { isTurn, siblingKey } from "../siblings.ts";
import { gate } from "../step.ts";
import type { BaseSteps, Chain } from "./chains.ts";
import { before, Rank, type Rules } from "./rules.ts";

export function* orderTurns(steps: BaseSteps): Rules {
  const { chains } = steps;
  for (const chain of chains.values().filter(({ done }) => done.address !== wholeOf(done.address))) {
    const waiter = isLeftOpen(chain) ? chain.done : chain.first;
    for (const { done } of turnsAhead(steps, chain.decision.node)) yield before(done, waiter, Rank.Hard);
  }
  const windowed = chains.values().filter(({ close }) => close);
  for (const siblings of Map.groupBy(windowed, ({ decision }) => siblingKey(decision.node)).values()) {
    if (!siblings.some(isLeftOpen)) continue;
    const closed = gate(wholeOf(siblings[0].done.address));
    for (const chain of siblings) {
      yield isLeftOpen(chain) ? before(chain.close, closed, Rank.Hard) : before(closed, chain.opener, Rank.Implied);
    }
  }
}

/** An earlier run opened the object's window and did not close it. */
export function isLeftOpen({ create, decision }: Chain): boolean {
  return !create && decision.current?.record.window !== undefined;
}

/** The chains whose turn comes before this part's. A sibling outside the plan is skipped for those ahead of it. */
function turnsAhead({ chains, changes: { graph } }: BaseSteps, node: Node): Chain[] {
  const ahead = (each: Node): Node[] =>
    each !== node && chains.has(each.address) ? [] : each.edges
      .filter(({ kind, target }) => isTurn(kind, each, target))
      .map(({ target }) => graph.nodes.get(target.address)!);
  return [...closure(ahead(node), ahead)].flatMap(({ address }) => chains.get(address) ?? []);
}
