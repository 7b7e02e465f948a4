/** Objects that each want what another has, such as two machines that swap addresses, let go first. */
import { ClaimBook } from "../../model/claims.ts";
import { claimsOf, observed, type ResourceInstance } from "../../runtime/instance.ts";
import type { Clash } from "../clashes.ts";
import { Rank } from "./rules.ts";
import type { Step } from "../step.ts";
import type { StepGraph } from "./order.ts";

/** The props through which a holder that stays is in the way. Empty unless it can release them all. */
export function tradedProps(graph: StepGraph, { holder, wanted }: Clash): string[] {
  const { type, record: { address, id, location } } = holder;
  const { differences = [] } = graph.chainOf(holder)?.decision ?? {};
  const blocks = (changes: typeof differences): boolean => {
    const props = { ...observed(holder), ...Object.fromEntries(changes.map(({ key, after }) => [key, after])) };
    const book = new ClaimBook<ResourceInstance>();
    book.set(holder, claimsOf(type, props, { address, id, location, root: graph.findings.root }));
    return book.clashes(wanted).size > 0;
  };
  const releasable = differences.filter(({ key, effect }) => effect === "update" && type.behaviour.release?.[key]);
  if (blocks(releasable)) return [];
  return releasable.filter((needed) => blocks(releasable.filter((each) => each !== needed))).map(({ key }) => key);
}

/** One object of a type lets go at a time, and nothing is taken until all have. */
export function orderTrades(graph: StepGraph, clashes: readonly Clash[]): void {
  for (const trades of Map.groupBy(clashes, ({ holder }) => holder.type).values()) {
    const partners = [...new Set(trades.map(({ holder }) => holder))];
    const steps = new Map<string, Step>();
    for (const clash of trades) {
      const { holder: object } = clash;
      const { decision } = graph.chainOf(object)!;
      for (const prop of tradedProps(graph, clash)) {
        const { address } = object.record;
        steps.getOrInsertComputed(
          `${address} ${prop}`,
          () => graph.add(address, { kind: "trade", decision, prop, partners }),
        );
      }
    }
    const inTurn = [...steps.values()];
    inTurn.forEach((step, index) => graph.order.add(inTurn[index - 1], step, Rank.Hard));
    for (const address of new Set(trades.flatMap((each) => [each.decision.node.address, each.holder.record.address]))) {
      const { first, decision } = graph.chains.get(address)!;
      graph.order.add(inTurn.at(-1), first, Rank.Hard);
      // The gap starts only when all else is ready: that may take minutes, or fail.
      for (const { target, lazy } of decision.node.edges) {
        if (!lazy) graph.order.add(graph.chains.get(target.address)?.done, inTurn[0], Rank.Late);
      }
    }
  }
}
