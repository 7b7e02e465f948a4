/** Objects whose way of access no longer leads to them. Nothing is done to what answers in their place. */
import type { Problem } from "../util/errors.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import type { Inventory } from "../runtime/inventory.ts";
import type { Decisions } from "./decide.ts";
import { deletedParent, type Holds, type Removals } from "./removals.ts";

/** One may be replaced. It may be deleted too, unless that would silently abandon what lies on it. */
export function findMismatches(
  inventory: Inventory,
  { removed }: Removals,
  decisions: Decisions,
  holds: Holds,
): Problem[] {
  const mayGo = (object: ResourceInstance): boolean => {
    const { address } = object.record;
    const isReplaced = decisions.has(address) || inventory.current(address) !== object;
    return isReplaced || !object.live?.outOfReach || !holds.has(object) ||
      Boolean(deletedParent(object, removed, inventory));
  };
  return [...inventory].flatMap((object) => {
    const message = object.live?.mismatch;
    return message && !(removed.has(object) && mayGo(object)) ? { address: object.record.address, message } : [];
  });
}
