/** An object is deleted after its replacement exists, and after its holders no longer refer to it. */
import { linksAt } from "../../model/traits.ts";
import { observed, type ResourceInstance } from "../../runtime/instance.ts";
import { isBlocking } from "../../state/record.ts";
import type { Hold } from "../removals.ts";
import type { Step } from "../step.ts";
import type { BaseSteps, Chain } from "./chains.ts";
import { before, Rank, type Rule, type Rules } from "./rules.ts";

export function* orderRemovals(steps: BaseSteps): Rules {
  const { chains, removals, changes: { inventory, holds } } = steps;
  for (const [object, removal] of removals) {
    const successor = chains.get(object.record.address);
    yield before(successor?.create, removal, Rank.CreateFirst, { kind: "deleteFirst", object });
    yield before(successor?.done, removal, Rank.FinishFirst);
    for (const { token, kind, prop } of object.record.links) {
      const target = inventory.get(token);
      const chain = target && steps.chainOf(target);
      if (!chain) continue;
      // The delete needs the new access props, so it waits for their source.
      if (object.type.props.get(prop)?.access) yield before(chain.done, removal, Rank.Implied);
      for (const step of kind === "parent" ? evictions(chain) : []) yield before(removal, step, Rank.Implied);
    }
    if (removal.work.kind !== "delete") continue;
    for (const hold of holds.get(object) ?? []) yield lettingGo(steps, hold, object, removal);
  }
}

/** The updates that remove space which children occupy. */
function evictions({ decision: { current, target }, updates }: Chain): Step[] {
  const was = observed(current!);
  return [...updates.values()].filter(({ work }) => work.kind === "update" && work.handler.evicts?.(was, target));
}

function lettingGo(steps: BaseSteps, hold: Hold, target: ResourceInstance, removal: Step): Rule | undefined {
  const { holder, link, link: { prop } } = hold;
  const chain = steps.chainOf(holder);
  const letsGo = steps.releases.get(hold) ?? steps.removals.get(holder) ?? chain?.updates.get(prop) ?? chain?.done;
  if (isBlocking(link)) {
    if (!holder.type.behaviour.release?.[prop]) return orElseReplace(steps, letsGo, removal, holder, target);
    const work = { kind: "release", object: holder, prop, target } as const;
    return before(letsGo, removal, Rank.Release, { kind: "release", removal, work });
  }
  // A triggered step runs after the delete of its trigger, not before.
  if (link.kind === "trigger") {
    if (chain) return undefined;
    const outlasts = linksAt(holder.type.schema, [prop, 0]).some((each) => each.outlasts?.includes(target.type.name));
    return outlasts ? before(removal, letsGo, Rank.Empty) : before(letsGo, removal, Rank.Empty);
  }
  // Effects are undone early. The weaker rank keeps that from making a holder's replacement delete first.
  const isWeak = chain || (target.type.behaviour.effects && steps.chains.has(holder.record.address));
  return before(letsGo, removal, isWeak ? Rank.Empty : Rank.Implied);
}

/** A rule whose fallback is to replace the holder. If the holder is being removed anyway, the rule is hard. */
export function orElseReplace(
  { removals }: BaseSteps,
  first: Step | undefined,
  next: Step,
  holder: ResourceInstance,
  cause: ResourceInstance,
): Rule | undefined {
  if (removals.has(holder)) return before(first, next, Rank.Hard);
  return before(first, next, Rank.Repoint, { kind: "replace", holder, cause });
}
