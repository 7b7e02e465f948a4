/**
 * Turns a change set into one graph of steps. Each pass only states rules, and `solve` settles them all together, so
 * no pass depends on another. `docs/architecture.md` explains the ranks.
 */
import type { ResourceInstance } from "../../runtime/instance.ts";
import type { ChangeSet } from "../change_set.ts";
import { gate, newStep, type Step } from "../step.ts";
import { type BaseSteps, baseSteps } from "./chains.ts";
import { orderClashes, orderTrades } from "./clashes.ts";
import { orderEffects, orderTriggers } from "./effects.ts";
import { orderFills } from "./fills.ts";
import { orderHandovers } from "./handovers.ts";
import { orderChains, orderReferences, orderRereads } from "./references.ts";
import { orderRemovals } from "./removals.ts";
import { orderRestarts } from "./restarts.ts";
import { type Fallback, type Rules, solve } from "./rules.ts";
import { orderStaged } from "./staging.ts";
import { orderTurns } from "./turns.ts";

export interface StepOrder {
  readonly steps: readonly Step[];
  /** Replaced objects that are deleted before their replacements exist. */
  readonly deletedFirst: ReadonlySet<ResourceInstance>;
  /** Holders that cannot be repointed in time, each with the object that has to go first. */
  readonly mustReplace: ReadonlyMap<ResourceInstance, ResourceInstance>;
  /** Holders whose clash can only be solved by a swap. */
  readonly mustTrade: ReadonlySet<ResourceInstance>;
}

const PASSES: readonly ((steps: BaseSteps) => Rules)[] = [
  orderChains,
  orderReferences,
  orderFills,
  orderRemovals,
  orderClashes,
  orderTrades,
  orderRestarts,
  orderHandovers,
  orderEffects,
  orderTriggers,
  orderRereads,
  orderStaged,
  orderTurns,
];

/** @param traders The tokens of the objects that an earlier round has found in `mustTrade`. */
export function orderSteps(changes: ChangeSet, traders: ReadonlySet<string>): StepOrder {
  if (changes.isIdle) return onlyRecords(changes);
  const base = baseSteps(changes, traders);
  const rules = PASSES.flatMap((pass) => [...pass(base)].filter((each) => each !== undefined));
  const own = [...base.chains.values().flatMap(({ steps }) => steps), ...base.removals.values()];
  const { steps, fallbacks } = solve(own, rules);
  const of = <K extends Fallback["kind"]>(kind: K): (Fallback & { kind: K })[] =>
    fallbacks.filter((each): each is Fallback & { kind: K } => each.kind === kind);
  return {
    steps: [...steps, ...addReleases(of("release"))],
    deletedFirst: new Set(of("deleteFirst").map(({ object }) => object)),
    mustReplace: new Map(of("replace").map(({ holder, cause }) => [holder, cause])),
    mustTrade: new Set(of("trade").map(({ holder }) => holder)),
  };
}

function onlyRecords({ decisions }: ChangeSet): StepOrder {
  const steps = Array.from(decisions, ([address, decision]) => newStep(address, { kind: "record", decision }));
  return { steps, deletedFirst: new Set(), mustReplace: new Map(), mustTrade: new Set() };
}

/** A release runs as late as it can: after everything else that the delete waits for. */
function addReleases(releases: readonly (Fallback & { kind: "release" })[]): Step[] {
  return [...Map.groupBy(releases, ({ removal }) => removal)].flatMap(([removal, holds]) => {
    const ready = { ...gate(removal.address), after: new Set(removal.after) };
    const steps = holds.map(({ work }) => ({ ...newStep(work.object.record.address, work), after: new Set([ready]) }));
    for (const step of steps) removal.after.add(step);
    return [ready, ...steps];
  });
}
