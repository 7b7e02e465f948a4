/** Compares what resources claim: with each other, and with what existing objects hold. */
import { type Claim, ClaimBook, describeClash } from "../model/claims.ts";
import { placeOf } from "../model/declaration.ts";
import type { Lookup } from "../model/definition.ts";
import { addressBehind, unknownOutput } from "../model/evaluate.ts";
import { claimsOf, heldClaims, type ResourceInstance } from "../runtime/instance.ts";
import type { Inventory } from "../runtime/inventory.ts";
import type { Problem } from "../util/errors.ts";
import { type Decision, type Decisions, makesObject } from "./decision.ts";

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
): { clashes: Clash[]; rivalries: Problem[] } {
  const held = new ClaimBook<ResourceInstance>();
  if (decisions.values().some(({ action }) => action !== "keep")) {
    for (const object of inventory) held.set(object, heldClaims(object, root));
  }
  const lookup: Lookup = (id) => decisions.get(addressBehind(id) ?? "")?.target;
  const wanted = new ClaimBook<Decision>();
  const clashes: Clash[] = [];
  const rivalries: Problem[] = [];
  for (const decision of decisions.values()) {
    const { node, current, target, session: { location } } = decision;
    if (!node.type.behaviour.claims) continue;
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
      rivalries.push({ ...placeOf(node.declaration), message });
    }
    wanted.set(decision, claims);
    for (const [holder, claim] of decision.action === "keep" ? [] : held.clashes(claims)) {
      if (holder !== own) clashes.push({ decision, holder, claim, wanted: claims });
    }
  }
  return { clashes, rivalries };
}
