/** Finishes recovered records. Their links follow what the objects point at, which after a crash need not be what the code says. */
import type { Node } from "../model/node.ts";
import { hasUnknown, mapValues, someLeaf } from "../model/values.ts";
import { observed, outputOf, type ResourceInstance, withSecrets } from "../runtime/instance.ts";
import type { Inventory } from "../runtime/inventory.ts";
import { type Desired, linksOf } from "../runtime/recording.ts";
import type { Link } from "../state/record.ts";

/** What cannot be read back is taken to be as declared. */
export function complete(object: ResourceInstance, node: Node, desired: Desired, inventory: Inventory): void {
  const { record, type, live } = object;
  const props = mapValues(
    { ...record.props, ...desired.props },
    (value, key) =>
      hasUnknown(value) || (key in live!.props && !type.props.get(key)?.inert) ? record.props[key] : value,
  );
  const links = linksAsFound(object, node, inventory);
  const given = [...desired.given].sort();
  object.record = withSecrets(type, { ...record, props, links, given }, desired.secret, desired.masks);
}

/** The declared links. During a replacement, each points at whichever object the live prop names. */
function linksAsFound(object: ResourceInstance, node: Node, inventory: Inventory): Link[] {
  return linksOf(node, inventory, () => true).map((link) => {
    const halves = inventory.at(inventory.get(link.token)!.record.address);
    return { ...link, token: halves.find((half) => names(object, link, half))?.record.token ?? link.token };
  });
}

/**
 * A record from an older export may link to an object that has since been replaced. Moves such links to the replacement
 * if the live prop names it, and returns the objects that changed.
 */
export function relink(inventory: Inventory, superseded: readonly ResourceInstance[]): ResourceInstance[] {
  const successors = new Map(superseded.map(({ record }) => [record.token, inventory.current(record.address)!]));
  return [...inventory].filter((object) => {
    const { record } = object;
    const moved = record.links.filter((link) =>
      successors.has(link.token) && names(object, link, successors.get(link.token)!)
    );
    if (moved.length === 0) return false;
    object.record = {
      ...record,
      props: { ...record.props, ...Object.fromEntries(moved.map(({ prop }) => [prop, observed(object)[prop]])) },
      links: record.links.map((link) =>
        moved.includes(link) ? { ...link, token: successors.get(link.token)!.record.token } : link
      ),
    };
    return true;
  });
}

/** Whether the prop of a link holds the target's id now. */
function names(object: ResourceInstance, { prop, by = "id" }: Link, target: ResourceInstance): boolean {
  return someLeaf(observed(object)[prop], (leaf) => leaf === outputOf(target, by).value);
}
