/** All that a plan changes, before it is put in order. */
import type { ResourceInstance } from "../runtime/instance.ts";
import type { Problem } from "../util/errors.ts";
import { type AffectedOutputs, findAffectedOutputs } from "./affected.ts";
import { type Clash, findClashes } from "./clashes.ts";
import type { Decided } from "./decide.ts";
import { type Decision, isIdle, makesObject } from "./decision.ts";
import type { Basis } from "./reads.ts";
import { findRemovals, type Holds, holdsIn, type Removals } from "./removals.ts";

export interface ChangeSet extends Basis, Decided, Removals {
  /** Every object stays as it is. Nothing then has to be put in order, and `holds` is left empty. */
  readonly isIdle: boolean;
  readonly holds: Holds;
  readonly clashes: readonly Clash[];
  /** Declared resources that claim the same thing. */
  readonly rivalries: readonly Problem[];
  readonly affected: readonly AffectedOutputs[];
}

export function collectChanges(basis: Basis, decided: Decided): ChangeSet {
  const { inventory, graph, targets, limitedTo, input } = basis;
  const { decisions } = decided;
  const idle = decisions.values().every(isIdle) &&
    Iterator.from(inventory).every((object) => decisions.get(object.record.address)?.current === object);
  const holds: Holds = idle ? new Map() : holdsIn(inventory);
  const removals: Removals = limitedTo || idle
    ? { removed: new Map(), deferred: [] }
    : findRemovals(inventory, decisions, holds, graph, targets);
  return {
    ...basis,
    ...decided,
    ...removals,
    ...findClashes(decisions, inventory, input.runtime.environment.root),
    isIdle: idle,
    holds,
    affected: idle ? [] : findAffectedOutputs(decisions, removals, inventory),
  };
}

/** The decision that keeps an object, if it stays. */
export function keeperOf({ decisions }: ChangeSet, object: ResourceInstance): Decision | undefined {
  const decision = decisions.get(object.record.address);
  return decision?.current === object && !makesObject(decision) ? decision : undefined;
}
