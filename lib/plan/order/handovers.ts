/**
 * A new resource may turn out to be the same thing as a deleted one, spelt differently. So the delete of an object with
 * a footprint waits for the new resources, and then checks whether anything is left to delete.
 */
import { gate } from "../step.ts";
import type { BaseSteps } from "./chains.ts";
import { before, Rank, type Rules } from "./rules.ts";

export function* orderHandovers({ chains, removals, changes: { clashes } }: BaseSteps): Rules {
  const inTheWay = new Set(clashes.filter(({ claim }) => !claim.seized).map(({ holder }) => holder));
  const leaving = [...removals].filter(([object, { work }]) =>
    object.type.behaviour.footprint && work.kind === "delete" && !inTheWay.has(object)
  );
  for (const [provider, deletes] of Map.groupBy(leaving, ([{ type }]) => type.provider)) {
    const coming = [...chains.values()].filter(({ decision: { node: { type }, action } }) =>
      type.provider === provider && type.behaviour.footprint && action !== "keep"
    );
    if (coming.length === 0) continue;
    const arrived = gate(deletes[0][1].address);
    for (const { done } of coming) yield before(done, arrived, Rank.Handover);
    for (const [, removal] of deletes) yield before(arrived, removal, Rank.Handover);
  }
}
