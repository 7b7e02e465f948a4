/** Orders things that are run, such as commands, after the deletes that they should observe. */
import type { ResourceType } from "../../model/resource_type.ts";
import { canonical, hasUnknown, type Props } from "../../model/values.ts";
import { observed } from "../../runtime/instance.ts";
import { gate, type Step } from "../step.ts";
import type { BaseSteps } from "./chains.ts";
import { before, Rank, type Rules } from "./rules.ts";

/** A place that is unknown until apply, and so may be any. */
const ANYWHERE = "";

/** What was removed from the code is undone before anything of its type runs in the same place. */
export function* orderEffects({ chains, removals }: BaseSteps): Rules {
  const undone = new Map<string, Step>();
  for (const [object, removal] of removals) {
    const { type, record: { address } } = object;
    const props = observed(object);
    if (removal.work.kind !== "delete" || chains.has(address) || !type.behaviour.effects?.isUndone(props)) continue;
    for (const place of [placeOfEffects(type, props), ANYWHERE]) {
      yield before(removal, undone.getOrInsertComputed(type.name + place, () => gate(address)), Rank.Hard);
    }
  }
  if (undone.size === 0) return;
  for (const { decision: { node: { type }, target }, create, updates } of chains.values()) {
    if (!type.behaviour.effects) continue;
    const [firstUpdate] = updates.values();
    yield before(undone.get(type.name + placeOfEffects(type, target)), create ?? firstUpdate, Rank.Implied);
  }
}

function placeOfEffects({ behaviour }: ResourceType, props: Props): string {
  const place = behaviour.effects!.place(props);
  return hasUnknown(place) ? ANYWHERE : canonical(place);
}

/** The delete of a trigger is a change to it, so what it triggers runs after that. */
export function* orderTriggers({ chains, removals, changes: { inventory } }: BaseSteps): Rules {
  if (removals.size === 0) return;
  for (const { decision: { current }, create, waiters } of chains.values()) {
    const links = current?.record.links ?? [];
    // If it also uses the trigger, the delete has to wait for it instead.
    const used = new Set(links.filter(({ kind }) => kind === "use").map(({ token }) => token));
    for (const { prop, token } of links.filter(({ kind, token }) => kind === "trigger" && !used.has(token))) {
      const trigger = inventory.get(token);
      // The old object of a replacement may have to outlast its users, and this can be one, so that rule is weaker.
      const rank = trigger && chains.has(trigger.record.address) ? Rank.Late : Rank.Fill;
      yield before(trigger && removals.get(trigger), create ?? waiters.get(prop), rank);
    }
  }
}
