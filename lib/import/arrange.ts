/** Puts resources in an order in which each is declared before it is named. */
import { components, layers } from "../util/dag.ts";
import { compareNames, type Reference, type Resource } from "./resources.ts";

/** Resources that stand together, in one call of `scope` or at the top level. */
export interface Block {
  readonly scope: string;
  readonly resources: Resource[];
}

/** Marks as lazy the references that would close a cycle. Scopes that need each other come in several blocks. */
export function arrange(resources: readonly Resource[]): Block[] {
  const sorted = resources.toSorted((a, b) => a.rank - b.rank || compareNames(a.name, b.name));
  breakCycles(sorted);
  const needs = ({ references }: Resource): Resource[] => targetsOf(references.filter(({ isLazy }) => !isLazy));
  const ordered = inOrder(sorted, needs);

  // A top-level resource can go anywhere, so each is a group of its own.
  const wholeScope = (resource: Resource): unknown => resource.scope || resource;
  const scopes = groupsOf(ordered, wholeScope, needs);
  const cycles = components(scopes.members.keys(), scopes.needs);
  const isTangled = (key: unknown): boolean => scopes.needs(key).some((other) => cycles.get(other) === cycles.get(key));
  const tangled = new Set(scopes.members.keys().filter(isTangled));
  const groups = groupsOf(ordered, (each) => tangled.has(wholeScope(each)) ? each : wholeScope(each), needs);

  const blocks: Block[] = [];
  for (const resource of inOrder([...groups.members.keys()], groups.needs).flatMap((key) => groups.members.get(key)!)) {
    if (blocks.at(-1)?.scope !== resource.scope) blocks.push({ scope: resource.scope, resources: [] });
    blocks.at(-1)!.resources.push(resource);
  }
  return blocks;
}

function targetsOf(references: readonly Reference[]): Resource[] {
  return references.map(({ target }) => target);
}

/** Only a prop that a handler sets can wait for its target. */
function breakCycles(resources: readonly Resource[]): void {
  const cycles = components(resources, ({ references }) => targetsOf(references));
  const fixed = ({ type, references }: Resource): Resource[] =>
    targetsOf(references.filter(({ prop }) => !type.props.get(prop)!.handler));
  const position = new Map(inOrder(resources, fixed).map((resource, i) => [resource, i]));
  for (const holder of resources) {
    for (const reference of holder.references) {
      const { target } = reference;
      reference.isLazy = cycles.get(target) === cycles.get(holder) && position.get(target)! > position.get(holder)!;
    }
  }
}

/** A topological order that stays as near the given order as it can. */
function inOrder<T>(items: readonly T[], needs: (item: T) => readonly T[]): T[] {
  const place = new Map(items.map((item, i) => [item, i]));
  const { layers: levels, stuck } = layers(items, needs);
  const all = [...levels.flat(), ...stuck];
  for (const item of all) {
    place.set(item, needs(item).reduce((at, other) => Math.max(at, place.get(other)!), place.get(item)!));
  }
  // The sort is stable, so among equals the layers decide.
  return all.sort((a, b) => place.get(a)! - place.get(b)!);
}

interface Groups {
  readonly members: Map<unknown, Resource[]>;
  needs(key: unknown): unknown[];
}

function groupsOf(
  resources: readonly Resource[],
  keyOf: (resource: Resource) => unknown,
  needs: (resource: Resource) => Resource[],
): Groups {
  const members = Map.groupBy(resources, keyOf);
  return { members, needs: (key) => members.get(key)!.flatMap(needs).map(keyOf).filter((other) => other !== key) };
}
