/** An object goes after its successor has come, and after all that held on to it has let go. */
import { isBlocking } from "../../state/record.ts";
import { observed, type ResourceInstance } from "../../runtime/instance.ts";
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
      // The way to reach it may be changing.
      if (object.type.props.get(prop)?.access) yield before(chain.done, removal, Rank.Implied);
      for (const step of kind === "parent" ? evictions(chain) : []) yield before(removal, step, Rank.Implied);
    }
    if (removal.work.kind !== "delete") continue;
    for (const hold of holds.get(object) ?? []) yield lettingGo(steps, hold, object, removal);
  }
}

/** The steps that take away room in which children live. */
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
  // What a trigger sets off runs after its delete.
  if (link.kind === "trigger") return chain ? undefined : before(letsGo, removal, Rank.Empty);
  // An effect is undone early, and that must not make a holder's replacement delete first.
  const isWeak = chain || (target.type.behaviour.effects && steps.chains.has(holder.record.address));
  return before(letsGo, removal, isWeak ? Rank.Empty : Rank.Implied);
}

/** Where the holder stays and this order cannot be had, the holder has to be replaced. */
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
