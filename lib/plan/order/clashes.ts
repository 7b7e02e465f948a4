/** A claim is freed before it is taken. Objects that swap claims release them first, if they can. */
import { ClaimBook } from "../../model/claims.ts";
import { claimsOf, observed, type ResourceInstance } from "../../runtime/instance.ts";
import { closure } from "../../util/dag.ts";
import { keeperOf } from "../change_set.ts";
import type { Clash } from "../clashes.ts";
import type { Decision } from "../decision.ts";
import type { Difference } from "../diff.ts";
import { newStep, type Step } from "../step.ts";
import type { BaseSteps } from "./chains.ts";
import { orElseReplace } from "./removals.ts";
import { before, Rank, type Rules } from "./rules.ts";

export function* orderClashes(steps: BaseSteps): Rules {
  const { chains, removals, changes: { clashes, holds } } = steps;
  const postponed = new Set<ResourceInstance>();
  for (const clash of clashes.filter((each) => !isTraded(steps, each))) {
    const { decision, holder, claim } = clash;
    const claimant = chains.get(decision.node.address)!;
    if (claim.seized) {
      yield before(claimant.done, removals.get(holder) ?? steps.chainOf(holder)?.first, Rank.Empty);
      continue;
    }
    const frees = removals.get(holder) ?? steps.chainOf(holder)?.done;
    yield tradableProps(steps, clash).length > 0
      ? before(frees, claimant.first, Rank.Release, { kind: "trade", holder })
      : orElseReplace(steps, frees, claimant.first, holder, decision.current ?? holder);

    const going = closure([holder], (object) => {
      if (!removals.has(object) || postponed.has(object)) return [];
      postponed.add(object);
      return holds.get(object)?.map((hold) => hold.holder) ?? [];
    });
    for (const object of going) yield* onceReady(steps, decision, removals.get(object));
  }
}

/** In a swap, the objects of a type release one at a time, and none takes its new value until all have. */
export function* orderTrades(steps: BaseSteps): Rules {
  const traded = steps.changes.clashes.filter((clash) => isTraded(steps, clash));
  for (const clashes of Map.groupBy(traded, ({ holder }) => holder.type).values()) {
    const byHolder = Map.groupBy(clashes, ({ holder }) => holder);
    const partners = [...byHolder.keys()];
    const trades = [...byHolder].flatMap(([holder, own]) => {
      const { decision } = steps.chainOf(holder)!;
      const props = new Set(own.flatMap((clash) => tradableProps(steps, clash)));
      return Array.from(props, (prop) => newStep(decision.node.address, { kind: "trade", decision, prop, partners }));
    });
    yield* trades.map((step, index) => before(trades[index - 1], step, Rank.Hard));
    const addresses = clashes.flatMap(({ decision, holder }) => [decision.node.address, holder.record.address]);
    for (const address of new Set(addresses)) {
      const { first, decision } = steps.chains.get(address)!;
      yield before(trades.at(-1), first, Rank.Hard);
      yield* onceReady(steps, decision, trades[0]);
    }
  }
}

/** Delays an outage until the dependencies of the step that ends it are done, since they may be slow or fail. */
function onceReady({ chains }: BaseSteps, { node }: Decision, outage: Step | undefined): Rules {
  return node.edges.filter(({ lazy }) => !lazy)
    .map(({ target }) => before(chains.get(target.address)?.done, outage, Rank.Late));
}

function isTraded(steps: BaseSteps, clash: Clash): boolean {
  return steps.traders.has(clash.holder.record.token) && !clash.claim.seized && tradableProps(steps, clash).length > 0;
}

/** The props by which a holder that stays causes the clash. Empty unless it can release them all. */
function tradableProps({ changes }: BaseSteps, { holder, wanted }: Clash): string[] {
  const { type, record: { address, id, location } } = holder;
  const { root } = changes.input.runtime.environment;
  const blocksAfter = (made: readonly Difference[]): boolean => {
    const props = { ...observed(holder), ...Object.fromEntries(made.map(({ key, after }) => [key, after])) };
    const book = new ClaimBook<ResourceInstance>();
    book.set(holder, claimsOf(type, props, { address, id, location, root }));
    return book.clashes(wanted).size > 0;
  };
  const releasable = (keeperOf(changes, holder)?.differences ?? [])
    .filter(({ key, effect }) => effect === "update" && type.behaviour.release?.[key]);
  if (releasable.length === 0 || blocksAfter(releasable)) return [];
  return releasable.filter((one) => blocksAfter(releasable.filter((each) => each !== one))).map(({ key }) => key);
}
