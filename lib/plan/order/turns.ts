/** The parts of one resource take turns in their windows. One that an earlier run left open has the first turn. */
import { wholeOf } from "../../model/address.ts";
import { closure } from "../../util/dag.ts";
import type { Node } from "../../model/node.ts";
import type { EdgeKind } from "../../model/edges.ts";
import { Rank } from "./rules.ts";
import type { Chain } from "../step.ts";
import type { StepGraph } from "./order.ts";

function isOverdue({ create, decision }: Chain): boolean {
  return !create && decision.current?.record.window !== undefined;
}

export interface Party {
  readonly address: string;
  readonly type: string;
}

/** The same for the parts of one resource that are of one type. */
function familyOf({ address, type }: Party): string {
  return `${wholeOf(address)} ${type}`;
}

export function partyOf({ address, type }: Pick<Node, "address" | "type">): Party {
  return { address, type: type.name };
}

/** Whether an edge only makes one part wait for a sibling of its own type, so that they take turns. */
export function isTurn(kind: EdgeKind, from: Party, to: Party): boolean {
  return kind === "order" && familyOf(from) === familyOf(to);
}

/** The chains whose turn comes before this part's. One outside the plan passes its place on to those ahead of it. */
function turnsAhead({ chains, findings: { graph } }: StepGraph, node: Node): Chain[] {
  const ahead = (each: Node): Node[] =>
    each !== node && chains.has(each.address) ? [] : each.edges
      .filter(({ kind, target }) => isTurn(kind, partyOf(each), partyOf(target)))
      .map(({ target }) => graph.nodes.get(target.address)!);
  return [...closure(ahead(node), ahead)].flatMap(({ address }) => chains.get(address) ?? []);
}

export function orderWindows(graph: StepGraph): void {
  for (const chain of graph.chains.values().filter(({ done }) => done.address !== wholeOf(done.address))) {
    const waiter = isOverdue(chain) ? chain.done : chain.first;
    for (const { done } of turnsAhead(graph, chain.decision.node)) graph.order.add(done, waiter, Rank.Hard);
  }
  const windowed = graph.chains.values().filter(({ close }) => close);
  for (const family of Map.groupBy(windowed, ({ decision }) => familyOf(partyOf(decision.node))).values()) {
    const overdue = family.filter(isOverdue);
    if (overdue.length === 0) continue;
    const closed = graph.add(wholeOf(overdue[0].done.address), { kind: "gate" });
    for (const chain of family) {
      if (isOverdue(chain)) graph.order.add(chain.close, closed, Rank.Hard);
      else graph.order.add(closed, chain.opener, Rank.Implied);
    }
  }
}
