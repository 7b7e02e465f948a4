/**
 * A trigger that is `staged` changes inside the window of the object that it triggers, and so in that object's turn:
 *
 * ```text
 * open → the trigger's steps → the object's handlers → close
 * ```
 */
import type { ResourceType } from "../../model/define.ts";
import type { Node } from "../../model/node.ts";
import { linksAt } from "../../model/traits.ts";
import type { ResourceInstance } from "../../runtime/instance.ts";
import type { Decision } from "../decision.ts";
import { Rank } from "./rules.ts";
import type { Staged, Step } from "../step.ts";
import type { Findings, StepGraph } from "./order.ts";

/** The staged triggers of an object that this plan changes or deletes. */
export function findStaged({ node, current }: Decision, { decisions, removed, inventory }: Findings): Staged {
  const isStaged = (prop: string, type: string): boolean => stagedTypes(node.type, prop).includes(type);
  const changed = node.edges.flatMap(({ prop, target }) => {
    const decision = isStaged(prop, target.type.name) ? decisions.get(target.address) : undefined;
    return decision && decision.action !== "keep" && parentOf(decision.node) === parentOf(node) ? [decision] : [];
  });
  const deleted = (current?.record.links ?? []).flatMap(({ prop, token }) => {
    const object = inventory.get(token);
    const isDue = object && isStaged(prop, object.type.name) && removed.get(object) === "delete";
    return isDue && !decisions.has(object.record.address) && homeOf(object) === homeOf(current!) ? [object] : [];
  });
  return { changed, deleted };
}

export function orderStaged(graph: StepGraph): void {
  const { chains, order, removals } = graph;
  for (const { decision, opener } of chains.values()) {
    if (opener?.work.kind !== "open") continue;
    const { changed, deleted } = opener.work.staged;
    for (const { node } of changed) order.add(opener, chains.get(node.address)!.first, Rank.Implied);
    for (const object of deleted) order.add(opener, removals.get(object), Rank.Implied);
    // As little as can be is waited for while the window is open.
    const inside = new Set(changed.map(({ node }) => node.address));
    for (const { target, prop } of [decision, ...changed].flatMap(({ node }) => node.edges)) {
      if (prop && !inside.has(target.address)) order.add(chains.get(target.address)?.done, opener, Rank.Late);
    }
  }
}

/** Warns of triggers that change ahead of their window, because something before it depends on them. */
export function stagingWarnings(steps: readonly Step[]): string[] {
  const followed = new Set(
    steps.flatMap(({ address, after }) =>
      [...after].filter(({ work }) => work.kind === "open").map((open) => `${open.address} ${address}`)
    ),
  );
  return steps.flatMap(({ address, work }) =>
    work.kind === "open" && work.decision.action === "update"
      ? work.staged.changed.filter(({ node }) => !followed.has(`${address} ${node.address}`)).map(({ node }) =>
        `${node.address} changes before the turn of ${address}, and cannot be taken back: ` +
        "something that comes earlier depends on it."
      )
      : []
  );
}

export function stagedTypes({ schema, behaviour }: ResourceType, prop: string): string[] {
  return behaviour.window?.staging ? linksAt(schema, [prop, 0]).flatMap(({ staged = [] }) => staged) : [];
}

function parentOf({ edges }: Node): string | undefined {
  return edges.find(({ kind }) => kind === "parent")?.target.address;
}

function homeOf({ record }: ResourceInstance): string | undefined {
  return record.links.find(({ kind }) => kind === "parent")?.token;
}
