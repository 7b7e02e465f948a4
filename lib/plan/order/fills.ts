/**
 * Keeps users away from empty targets. When a listener moves from one target group to another, the new group is filled
 * first, and the old one is emptied last.
 */
import type { Hold } from "../removals.ts";
import { gate, type Step } from "../step.ts";
import type { BaseSteps, Chain } from "./chains.ts";
import { findDepartures } from "./departures.ts";
import { before, Rank, type Rules } from "./rules.ts";

export function* orderFills(steps: BaseSteps): Rules {
  yield* fillBeforeUse(steps);
  yield* emptyAfterUse(steps);
}

function* fillBeforeUse({ chains }: BaseSteps): Rules {
  const filled = new Map<string, Step>();
  for (const { decision, done } of chains.values()) {
    for (const { target: { address } } of decision.node.edges.filter(({ link }) => link?.fills)) {
      yield before(done, filled.getOrInsertComputed(address, gate), Rank.Hard);
    }
  }
  if (filled.size === 0) return;
  for (const chain of chains.values()) {
    for (const { target, prop, link } of chain.decision.node.edges) {
      if (link && !link.fills) yield before(filled.get(target.address), moveOf(chain, prop), Rank.Fill);
    }
  }
}

/** The step that points an existing user at another target. */
function moveOf({ decision, create, updates }: Chain, prop: string): Step | undefined {
  if (decision.action === "replace") return create;
  return decision.differences.some(({ key }) => key === prop) ? updates.get(prop) : undefined;
}

function* emptyAfterUse({ changes, removals, releases, chainOf }: BaseSteps): Rules {
  const stepOf = ({ holder, link }: Hold): Step | undefined =>
    removals.get(holder) ?? chainOf(holder)?.updates.get(link.prop);
  for (const { target, users, content } of findDepartures(changes)) {
    const unused = gate(target.record.address);
    for (const hold of users) yield before(stepOf(hold), unused, Rank.Hard);
    for (const hold of content) {
      const release = releases.get(hold);
      yield before(stepOf(hold), release, Rank.Hard);
      yield before(unused, release ?? stepOf(hold), Rank.Empty);
    }
  }
}
