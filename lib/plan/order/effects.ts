/** Order for things that are run, such as commands: they see the world as this plan's deletes leave it. */
import type { ResourceType } from "../../model/resource_type.ts";
import { canonical, hasUnknown, type Props } from "../../model/values.ts";
import { observed } from "../../runtime/instance.ts";
import { gate, type Step } from "../step.ts";
import type { BaseSteps } from "./chains.ts";
import { before, Rank, type Rules } from "./rules.ts";

/** Stands for a place that only apply can tell, and that may therefore be any. */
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
    // A trigger that it also uses has to last until it has let go.
    const used = new Set(links.filter(({ kind }) => kind === "use").map(({ token }) => token));
    for (const { prop, token } of links.filter(({ kind, token }) => kind === "trigger" && !used.has(token))) {
      const trigger = inventory.get(token);
      // The old half of a replacement may have to last until its users, of which this can be one, have moved.
      const rank = trigger && chains.has(trigger.record.address) ? Rank.Late : Rank.Fill;
      yield before(trigger && removals.get(trigger), create ?? waiters.get(prop), rank);
    }
  }
}
