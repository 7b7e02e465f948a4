/** Display hints for a change: the address behind each id, and which values are defaults or durations. */
import type { Edge } from "../../model/edges.ts";
import type { Node } from "../../model/node.ts";
import type { ResourceType } from "../../model/resource_type.ts";
import { keysAt, takesDuration } from "../../model/traits.ts";
import { hasUnknown, isPlainObject, isUnknown, type Json, type Path, pick, type Props } from "../../model/values.ts";
import { outputOf } from "../../runtime/instance.ts";
import type { Decision } from "../decision.ts";
import type { Change, Hints } from "../plan.ts";
import type { ExecutionPlan } from "../planner.ts";

export function hintsFor({ address, props }: Change, plan: ExecutionPlan): Hints | undefined {
  const decision = props.length > 0 ? plan.decisions.get(address) : undefined;
  if (!decision) return undefined;
  const { node, differences, desired } = decision;
  const shown = new Set(props.map(({ path }) => path.split(".", 1)[0]));
  const durations = new Set<string>();
  const defaults = new Map<string, Json>();
  for (const key of shown.difference(desired.secret)) {
    const before = differences.find((each) => each.key === key)?.before;
    for (const side of [before, desired.props[key]]) {
      for (const place of durationsIn(node.type, { [key]: side })) durations.add(place);
    }
    for (const [path, object] of branches(desired.props[key], [key])) {
      if (!isPlainObject(object)) continue;
      for (const name of filledIn(node, path, object)) defaults.set(placeIn([...path, name]), object[name] as Json);
    }
  }

  const names = namesIn(decision, shown, plan);
  if (names.size + durations.size + defaults.size === 0) return undefined;
  return { names: Object.fromEntries(names), durations: [...durations], defaults: Object.fromEntries(defaults) };
}

/** The places in these props that hold milliseconds. */
export function durationsIn({ schema }: ResourceType, props: Props): string[] {
  const found = branches(props, []).filter(([path, value]) => typeof value === "number" && takesDuration(schema, path));
  return [...new Set(found.map(([path]) => placeIn(path)))];
}

/** A value and all that is inside it. */
function* branches(value: unknown, path: Path): Generator<[Path, unknown]> {
  yield [path, value];
  if (Array.isArray(value)) {
    for (const item of value) yield* branches(item, [...path, 0]);
  } else if (isPlainObject(value)) {
    for (const [key, item] of Object.entries(value)) yield* branches(item, [...path, key]);
  }
}

/** The keys that the schema filled in. None if it dropped a written key, since a new key may be its translation. */
function filledIn({ type, props }: Node, path: Path, object: Props): string[] {
  const written = writtenAt(props, path);
  if (written.length === 0 || !written.every(isPlainObject)) return [];
  const keys = new Set(written.flatMap((each) => Object.keys(pick(each, () => true))));
  if (keys.values().some((key) => object[key] === undefined)) return [];
  return keysAt(type.schema, path).filter((key) =>
    !keys.has(key) && object[key] !== undefined && !hasUnknown(object[key])
  );
}

/** The values written at a path, across all list items. It stops at a reference. */
function writtenAt(tree: unknown, path: Path): unknown[] {
  if (tree === undefined) return [];
  if (path.length > 0 && Array.isArray(tree)) return tree.flatMap((item) => writtenAt(item, path.slice(1)));
  return path.length > 0 && isPlainObject(tree) ? writtenAt(tree[String(path[0])], path.slice(1)) : [tree];
}

/** Drops list indexes, since a set does not keep its items in the written order. */
function placeIn(path: Path): string {
  return path.filter((key) => typeof key !== "number").join(".");
}

/** The address behind each id that these props link to, before or after. An unknown id is keyed by its source. */
function namesIn(
  { node, current }: Decision,
  props: ReadonlySet<string>,
  { inventory, outputs }: ExecutionPlan,
): Map<string, string> {
  const names = new Map<string, string>();
  const isLink = ({ prop, kind }: Pick<Edge, "prop" | "kind">): boolean =>
    props.has(prop) && (kind === "parent" || kind === "use" || kind === "access");
  for (const { token, by = "id" } of current?.record.links.filter(isLink) ?? []) {
    const target = inventory.get(token);
    const id = target && outputOf(target, by);
    if (typeof id?.value === "string" && !id.secret) names.set(id.value, target!.record.address);
  }
  for (const { target: { address }, output = "id" } of node.edges.filter(isLink)) {
    const { value, secret } = outputs(address, output);
    if (!secret && value !== undefined) names.set(isUnknown(value) ? value.source : String(value), address);
  }
  return names;
}
