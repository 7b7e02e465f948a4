/** Finds the triggers that are to change inside the window of the object that they trigger. */
import type { Node } from "../model/node.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { linksAt } from "../model/traits.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import type { ChangeSet } from "./change_set.ts";
import type { Decision } from "./decision.ts";
import type { Staged } from "./step.ts";

const NONE: Staged = { changed: [], deleted: [] };

/** The staged triggers of an object that this plan changes, replaces or deletes. They have the object's parent. */
export function findStaged({ node, current }: Decision, { decisions, removed, inventory }: ChangeSet): Staged {
  if (!node.type.behaviour.window?.checkpoint) return NONE;
  const isStaged = (prop: string, type: string): boolean => stagedTypes(node.type, prop).includes(type);
  const changed = node.edges.flatMap(({ prop, target }) => {
    const decision = isStaged(prop, target.type.name) ? decisions.get(target.address) : undefined;
    return decision && decision.action !== "keep" && parentAddress(decision.node) === parentAddress(node)
      ? [decision]
      : [];
  });
  const deleted = (current?.record.links ?? []).flatMap(({ prop, token }) => {
    const object = inventory.get(token);
    const isDue = object && isStaged(prop, object.type.name) && removed.get(object) === "delete";
    return isDue && parentToken(object) === parentToken(current!) ? [object] : [];
  });
  return { changed, deleted };
}

export function stagedTypes({ schema, behaviour }: ResourceType, prop: string): string[] {
  return behaviour.window?.checkpoint ? linksAt(schema, [prop, 0]).flatMap(({ staged = [] }) => staged) : [];
}

function parentAddress({ edges }: Node): string | undefined {
  return edges.find(({ kind }) => kind === "parent")?.target.address;
}

function parentToken({ record }: ResourceInstance): string | undefined {
  return record.links.find(({ kind }) => kind === "parent")?.token;
}
