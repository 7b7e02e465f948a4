/** Compares what resources claim: with each other, and with what existing objects hold. */
import { type Claim, ClaimBook, describeClash } from "../model/claims.ts";
import type { Lookup } from "../model/definition.ts";
import type { Problem } from "../util/errors.ts";
import { unknownOutput } from "../model/evaluate.ts";
import { formatLocation } from "../model/provider.ts";
import { placeOf } from "../model/resource.ts";
import { isUnknown } from "../model/values.ts";
import { claimsOf, heldClaims, identityOf, type ResourceInstance } from "../runtime/instance.ts";
import type { Inventory } from "../runtime/inventory.ts";
import type { Decisions } from "./decide.ts";
import { type Decision, makesObject } from "./decision.ts";

/** An existing object that stands in the way of a decision. */
export interface Clash {
  readonly decision: Decision;
  readonly holder: ResourceInstance;
  readonly claim: Claim;
  /** All that the decision claims. */
  readonly wanted: readonly Claim[];
}

export function findClashes(
  decisions: Decisions,
  inventory: Inventory,
  root: string,
): { clashes: Clash[]; problems: Problem[] } {
  const held = new ClaimBook<ResourceInstance>();
  if (decisions.values().some(({ action }) => action !== "keep")) {
    for (const object of inventory) held.set(object, heldClaims(object, root));
  }
  const lookup: Lookup = (id) => isUnknown(id) ? decisions.get(id.source.replace(/\.id$/, ""))?.target : undefined;
  const wanted = new ClaimBook<Decision>();
  const [clashes, problems]: [Clash[], Problem[]] = [[], []];
  for (const decision of decisions.values()) {
    const { node, current, target, session: { location } } = decision;
    const own = makesObject(decision) ? undefined : current;
    const claims = claimsOf(node.type, target, {
      address: node.address,
      id: own?.record.id ?? unknownOutput(node.address, "id"),
      location,
      root,
      lookup,
    });
    if (claims.length === 0) continue;
    for (const [rival, claim] of wanted.clashes(claims)) {
      const message = `It clashes with ${rival.node.address}: ${describeClash(claim)}. Change one of them.`;
      problems.push({ ...placeOf(node.declaration), message });
    }
    wanted.set(decision, claims);
    for (const [holder, claim] of decision.action === "keep" ? [] : held.clashes(claims)) {
      if (holder !== own) clashes.push({ decision, holder, claim, wanted: claims });
    }
  }
  return { clashes, problems };
}

/** References from one location into another, which no cloud would honour. */
export function findCrossings(decisions: Decisions): Problem[] {
  return [...decisions.values()].flatMap(({ node, session }) =>
    node.edges.flatMap(({ kind, link, prop, target }): Problem[] => {
      const other = decisions.get(target.address)?.session;
      if ((kind !== "parent" && kind !== "use") || link?.anywhere || other?.provider !== session.provider) return [];
      const spanned = [node.type, target.type].flatMap(({ behaviour }) => behaviour.spans ?? []);
      const parts = Object.keys({ ...session.location, ...other.location }).filter((part) => !spanned.includes(part));
      if (parts.every((part) => other.location[part] === session.location[part])) return [];
      const message = `${target.address} is in ${formatLocation(other.location)}, and this is in ` +
        `${formatLocation(session.location)}. Give both the same provider.`;
      return [{ ...placeOf(node.declaration), prop, message }];
    })
  );
}

/** One object under two addresses would be deleted with either. */
export function findDoubleAdoptions(decisions: Decisions, inventory: Inventory, root: string): Problem[] {
  const adoptions = [...decisions.values()].filter(({ action }) => action === "adopt");
  if (adoptions.length === 0) return [];
  const owners = new Map(Array.from(inventory, (object) => [identityOf(object), object.record.address]));
  // An id may have several spellings. Two objects cannot hold one claim, so a clash gives it away.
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
