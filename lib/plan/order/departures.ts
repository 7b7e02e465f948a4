/**
 * Finds the targets that lose users in this plan, and the content that must stay in them until the users have moved.
 */
import { nameIn, type ResourceInstance } from "../../runtime/instance.ts";
import { type ChangeSet, keeperOf } from "../change_set.ts";
import type { Hold } from "../removals.ts";
import type { Work } from "../step.ts";

interface Departure {
  readonly target: ResourceInstance;
  /** `users` are the links that move away from the target, and `content` the links that fill it. */
  readonly users: readonly Hold[];
  readonly content: readonly Hold[];
}

export function findDepartures(changes: ChangeSet): Departure[] {
  return [...changes.holds].flatMap(([target, holds]) => {
    const content = holds.filter(({ link }) => link.fills);
    if (content.length === 0) return [];
    const users = holds.filter((hold) => {
      const { fills, kind } = hold.link;
      return !fills && (kind === "use" || kind === "parent") &&
        (changes.removed.has(hold.holder) || isUpdated(changes, hold));
    });
    return users.length > 0 ? [{ target, users, content }] : [];
  });
}

/** A handler cannot both join the new target early and leave the old one late, so leaving gets a step of its own. */
export function findLingering(changes: ChangeSet): Map<Hold, Work & { kind: "release" }> {
  const lingering = new Map<Hold, Work & { kind: "release" }>();
  for (const { target, content } of findDepartures(changes)) {
    for (const hold of content.filter((each) => isUpdated(changes, each))) {
      const { holder: object, link: { prop } } = hold;
      const list = keeperOf(changes, object)!.target[prop];
      const leaves = Array.isArray(list) && !list.includes(nameIn(object, prop, target));
      if (leaves && object.type.behaviour.release?.[prop]) {
        lingering.set(hold, { kind: "release", object, prop, target });
      }
    }
  }
  return lingering;
}

function isUpdated(changes: ChangeSet, { holder, link }: Hold): boolean {
  return keeperOf(changes, holder)?.handlers.some(({ keys }) => keys.includes(link.prop)) ?? false;
}
