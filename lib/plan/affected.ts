/** Outputs that change because another object does, as an instance's address does with its elastic IP. */
import type { ResourceInstance } from "../runtime/instance.ts";
import type { Inventory } from "../runtime/inventory.ts";
import { type Decision, type Decisions, makesObject } from "./decision.ts";
import type { Removals } from "./removals.ts";

export interface AffectedOutputs {
  /** The create, update or delete that causes it. */
  readonly source: Decision | ResourceInstance;
  readonly address: string;
  readonly outputs: readonly string[];
}

export function findAffectedOutputs(
  decisions: Decisions,
  { removed }: Removals,
  inventory: Inventory,
): AffectedOutputs[] {
  const found: AffectedOutputs[] = [];
  const add = (source: Decision | ResourceInstance, address?: string, outputs?: readonly string[]): void => {
    if (address && outputs && decisions.has(address)) found.push({ source, address, outputs });
  };
  const addRecorded = (source: Decision | ResourceInstance, { record }: ResourceInstance): void => {
    for (const { token, affects } of record.links) add(source, inventory.get(token)?.record.address, affects);
  };
  for (const decision of decisions.values()) {
    const { node, current, differences } = decision;
    const touches = differences.some(({ key }) =>
      [...node.edges, ...current?.record.links ?? []].some(({ prop }) => prop === key)
    );
    if (!touches && !makesObject(decision) && current?.record.status !== "created") continue;
    for (const { target, link } of node.edges) add(decision, target.address, link?.affects);
    if (current) addRecorded(decision, current);
  }
  for (const [object, action] of removed) if (action === "delete") addRecorded(object, object);
  return found;
}
