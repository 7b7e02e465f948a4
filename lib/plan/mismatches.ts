/** Objects whose way of access no longer leads to them. Nothing is done to what answers in their place. */
import type { Problem } from "../model/errors.ts";
import type { Incarnation } from "../world/incarnation.ts";
import type { Inventory } from "../world/inventory.ts";
import type { Decisions } from "./decide.ts";
import { type Doom, type Holds, takerOf } from "./doom.ts";

/** One may be replaced. It may be deleted too, unless that would silently abandon what lies on it. */
export function findMismatches(inventory: Inventory, { doomed }: Doom, decisions: Decisions, holds: Holds): Problem[] {
  const mayGo = (object: Incarnation): boolean => {
    const { address } = object.record;
    const isReplaced = decisions.has(address) || inventory.current(address) !== object;
    return isReplaced || !object.live?.outOfReach || !holds.has(object) || Boolean(takerOf(object, doomed, inventory));
  };
  return [...inventory].flatMap((object) => {
    const message = object.live?.mismatch;
    return message && !(doomed.has(object) && mayGo(object)) ? { address: object.record.address, message } : [];
  });
}
