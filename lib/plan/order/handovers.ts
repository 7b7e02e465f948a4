/**
 * An object with a footprint may turn out to be the very thing that another resource takes up in the same apply, under
 * another spelling. So its delete waits for those resources, and can then see whether anything is left to delete.
 */
import { Rank } from "./rules.ts";
import type { StepGraph } from "./order.ts";

export function orderHandovers(graph: StepGraph): void {
  const inTheWay = new Set(graph.findings.clashes.filter(({ claim }) => !claim.seized).map(({ holder }) => holder));
  const leaving = [...graph.removals].filter(([object, { work }]) =>
    object.type.behaviour.footprint && work.kind === "delete" && !inTheWay.has(object)
  );
  for (const [provider, removals] of Map.groupBy(leaving, ([{ type }]) => type.provider)) {
    const coming = [...graph.chains.values()].filter(({ decision: { node: { type }, action } }) =>
      type.provider === provider && type.behaviour.footprint && action !== "keep"
    );
    if (coming.length === 0) continue;
    const gate = graph.add(removals[0][1].address, { kind: "gate" });
    for (const { done } of coming) graph.order.add(done, gate, Rank.Handover);
    for (const [, removal] of removals) graph.order.add(gate, removal, Rank.Handover);
  }
}
