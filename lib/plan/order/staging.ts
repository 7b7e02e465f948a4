/**
 * A trigger that is `staged` changes inside the window of the object that it triggers, and so in that object's turn:
 *
 * ```text
 * open → the trigger's steps → the object's handlers → close
 * ```
 */
import type { BaseSteps } from "./chains.ts";
import { before, Rank, type Rules } from "./rules.ts";

export function* orderStaged({ chains, removals }: BaseSteps): Rules {
  for (const { decision, opener } of chains.values()) {
    if (opener?.work.kind !== "open") continue;
    const { changed, deleted } = opener.work.staged;
    for (const { node } of changed) yield before(opener, chains.get(node.address)!.first, Rank.Implied);
    for (const object of deleted) yield before(opener, removals.get(object), Rank.Implied);
    // Dependencies are awaited before the window opens, to keep it short.
    const inside = new Set(changed.map(({ node }) => node.address));
    for (const { target, prop } of [decision, ...changed].flatMap(({ node }) => node.edges)) {
      if (prop && !inside.has(target.address)) yield before(chains.get(target.address)?.done, opener, Rank.Late);
    }
  }
}
