/** Refuses a plan whose apply would certainly fail half way. */
import { ClaimBook, describeClash } from "../model/claims.ts";
import { placeOf } from "../model/declaration.ts";
import { formatLocation } from "../model/provider.ts";
import { heldClaims, identityOf, type ResourceInstance } from "../runtime/instance.ts";
import { isBlocking } from "../state/record.ts";
import { failOn, type Problem } from "../util/errors.ts";
import { type ChangeSet, keeperOf } from "./change_set.ts";
import { makesObject } from "./decision.ts";
import { findLookupsOfDeleted } from "./named_ids.ts";
import { checkProtectOption } from "./protection.ts";
import { deletedParent } from "./removals.ts";

export function checkChanges(changes: ChangeSet): void {
  failOn(findMismatches(changes), "refused");
  failOn([
    ...changes.rivalries,
    ...findCrossings(changes),
    ...findDoubleAdoptions(changes),
    ...findLookupsOfDeleted(changes),
  ]);
  checkProtectOption(changes);
  failOn([...findBlockedDeletes(changes), ...findLastingClashes(changes)]);
}

/**
 * Objects whose access props now lead to some other object, which must not be touched. They may still be replaced, or
 * deleted unless that would silently abandon the objects on them.
 */
function findMismatches({ inventory, removed, decisions, holds }: ChangeSet): Problem[] {
  const mayGo = (object: ResourceInstance): boolean => {
    const { address } = object.record;
    const isReplaced = decisions.has(address) || inventory.current(address) !== object;
    const abandonsNothing = !object.live?.outOfReach || !holds.has(object) || deletedParent(object, removed, inventory);
    return removed.has(object) && Boolean(isReplaced || abandonsNothing);
  };
  return [...inventory].filter((object) => object.live?.mismatch && !mayGo(object))
    .map(({ record, live }) => ({ address: record.address, message: live!.mismatch! }));
}

/** References from one location into another, which no cloud would honour. */
function findCrossings({ decisions }: ChangeSet): Problem[] {
  return [...decisions.values()].flatMap(({ node, session }) =>
    node.edges.flatMap(({ kind, link, prop, target }): Problem[] => {
      const other = decisions.get(target.address)?.session;
      if ((kind !== "parent" && kind !== "use") || link?.anywhere || other?.provider !== session.provider) return [];
      if (other === session) return [];
      const spanned = [node.type, target.type].flatMap(({ behaviour }) => behaviour.spans ?? []);
      const parts = Object.keys({ ...session.location, ...other.location }).filter((part) => !spanned.includes(part));
      if (parts.every((part) => other.location[part] === session.location[part])) return [];
      const message = `${target.address} is in ${formatLocation(other.location)}, and this is in ` +
        `${formatLocation(session.location)}. Give both the same provider.`;
      return [{ ...placeOf(node.declaration), prop, message }];
    })
  );
}

/** Adopting an object that already has an address would let either resource delete it. */
function findDoubleAdoptions({ decisions, inventory, input }: ChangeSet): Problem[] {
  const { root } = input.runtime.environment;
  const adoptions = [...decisions.values()].filter(({ action }) => action === "adopt");
  if (adoptions.length === 0) return [];
  const owners = new Map(Array.from(inventory, (object) => [identityOf(object), object.record.address]));
  // An id may have several spellings. Two objects cannot hold one claim, so a clash shows that they are the same.
  const held = new ClaimBook<ResourceInstance>();
  for (const object of inventory) held.set(object, heldClaims(object, root));
  return adoptions.flatMap(({ node, current }) => {
    const [rival] = held.clashes(heldClaims(current!, root)).keys();
    const owner = owners.get(identityOf(current!)) ?? rival?.record.address;
    owners.set(identityOf(current!), node.address);
    const message = `${current!.record.id} already belongs to ${owner}. To rename a resource, use movedFrom.`;
    return owner ? [{ ...placeOf(node.declaration), prop: "options.adopt", message }] : [];
  });
}

/** Deletes that could never succeed, because an object that does not change still uses the target. */
function findBlockedDeletes({ removed, decisions, holds }: ChangeSet): Problem[] {
  return [...removed].filter(([, action]) => action === "delete").flatMap(([object]) =>
    (holds.get(object) ?? []).filter(({ link }) => isBlocking(link)).flatMap(({ holder, link }): Problem[] => {
      const { prop, vanishes } = link;
      const { address } = holder.record;
      const target = object.record.address;
      if (removed.get(holder) === "forget" && !vanishes) {
        return [{ address, prop, message: `It is retained, so ${target} cannot be deleted. Retain that too.` }];
      }
      if (removed.has(holder) || decisions.get(address)?.differences.some(({ key }) => key === prop)) return [];
      const message = `It would still use ${target} (${object.record.id}), which is to be deleted. ` +
        "Point this prop elsewhere and do not ignore it, or keep that resource.";
      return [{ address, prop, message }];
    })
  );
}

/** Clashes with an object that this plan neither deletes nor changes. */
function findLastingClashes(changes: ChangeSet): Problem[] {
  return changes.clashes.flatMap(({ decision, holder, claim }) => {
    const action = changes.removed.get(holder);
    // A create that looks for an occupant takes over only the footprint of a record that is deleted.
    const { footprint, locate } = decision.node.type.behaviour;
    const isSeized = claim.seized && !(footprint && locate && makesObject(decision));
    if (isSeized || action === "delete" || (!action && keeperOf(changes, holder))) return [];
    const why = action ? "is retained. Remove `retain`, or change this one" : "cannot go in this run. Narrow --exclude";
    const message = `It clashes with ${holder.record.address} (${describeClash(claim)}), which ${why}.`;
    return [{ ...placeOf(decision.node.declaration), message }];
  });
}
