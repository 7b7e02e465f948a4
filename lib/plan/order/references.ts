/** A step waits for the one before it in its chain, and for what its props refer to. */
import { isTurn } from "../siblings.ts";
import { newStep, type Step } from "../step.ts";
import { type BaseSteps, waiterFor } from "./chains.ts";
import { before, Rank, type Rules } from "./rules.ts";

export function* orderChains({ chains }: BaseSteps): Rules {
  for (const { steps } of chains.values()) {
    for (let i = 1; i < steps.length; i++) yield before(steps[i - 1], steps[i], Rank.Hard);
  }
}

export function* orderReferences({ chains }: BaseSteps): Rules {
  for (const chain of chains.values()) {
    const { decision: { node }, first, waiters, done } = chain;
    for (const { target, kind, prop, output = "id", lazy, implied } of node.edges) {
      const other = chains.get(target.address);
      if (!other || isTurn(kind, node, target)) continue;
      const waiter = waiterFor(chain, prop);
      const source = lazy && !other.decision.changing.has(output) ? other.create : other.done;
      yield before(source, waiter, implied ? Rank.Implied : Rank.Hard);
      if (!lazy && !implied && chain.create && (waiter === done || waiters.has(prop))) {
        yield before(source, first, Rank.Late);
      }
    }
  }
}

/** An output that another object's change affects is read again, before anything uses it. */
export function* orderRereads({ chains, removals, changes }: BaseSteps): Rules {
  const rereads = new Map<string, { step: Step; outputs: Set<string> }>();
  for (const [address, causes] of Map.groupBy(changes.affected, ({ address }) => address)) {
    const step = newStep(address, { kind: "reread" });
    rereads.set(address, { step, outputs: new Set(causes.flatMap(({ outputs }) => outputs)) });
    yield before(chains.get(address)?.done, step, Rank.Hard);
    for (const { source } of causes) {
      yield before("node" in source ? chains.get(source.node.address)?.done : removals.get(source), step, Rank.Hard);
    }
  }
  if (rereads.size === 0) return;
  for (const chain of chains.values()) {
    for (const { target, prop, output = "" } of chain.decision.node.edges) {
      const reread = rereads.get(target.address);
      if (reread?.outputs.has(output)) yield before(reread.step, waiterFor(chain, prop), Rank.Implied);
    }
  }
}
