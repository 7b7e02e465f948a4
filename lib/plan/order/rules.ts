/** Builds one acyclic graph out of rules that may contradict each other. The weaker rule yields. */
import { components, findCycle, formatCycle, layers } from "../../util/dag.ts";
import { DavitError } from "../../util/errors.ts";

/** Strongest first. */
export enum Rank {
  /** No safe order breaks it. */
  Hard,
  /** A holder is repointed before its old target is deleted. Failing that, the holder is replaced. */
  Repoint,
  /** Machines that serve together restart one at a time. */
  Turn,
  /** Deletes in the reverse order of creation, and order that types imply. */
  Implied,
  /** A new object exists before the old one goes. */
  CreateFirst,
  /** It is even fully set up by then. */
  FinishFirst,
  /** A holder lets go before its target is deleted. Failing that, it releases the target in a step of its own. */
  Release,
  /** Users move to a target once it is filled. */
  Fill,
  /** The target that they leave is emptied after that, and what does not block a delete is repointed before it. */
  Empty,
  /** Nothing is made, or deleted to make room, for a dependency that may yet fail. */
  Late,
  /** What may turn out to be the same thing under another spelling is there before the old record goes. */
  Handover,
}

export interface Ordered<T> {
  readonly address: string;
  readonly after: Set<T>;
}

interface Rule<T> {
  readonly first: T;
  readonly then: T;
  readonly rank: Rank;
  readonly otherwise?: () => void;
}

export class Order<T extends Ordered<T>> {
  readonly #rules: Rule<T>[] = [];

  /** @param otherwise Runs if the rule has to yield, once all the others are settled. */
  add(first: T | undefined, then: T | undefined, rank: Rank, otherwise?: () => void): void {
    if (first && then && first !== then) this.#rules.push({ first, then, rank, otherwise });
  }

  /** Fills in `after`. */
  solve(steps: readonly T[]): void {
    for (const { first, then } of this.#rules) then.after.add(first);
    const { stuck } = layers(steps, ({ after }) => after);
    if (stuck.length === 0) return;

    // Only rules on a cycle are in question. They are tried again rank by rank, and those that close one yield.
    const tangle = components(stuck, ({ after }) => after);
    const contested = this.#rules.filter(({ first, then }) =>
      tangle.has(then) && tangle.get(first) === tangle.get(then)
    );
    for (const { first, then } of contested) then.after.delete(first);
    const kept: Rule<T>[] = [];
    const yielded: Rule<T>[] = [];
    for (const [rank, rules] of [...Map.groupBy(contested, ({ rank }) => rank)].sort(([a], [b]) => a - b)) {
      const waits = new Map<T, T[]>();
      for (const { first, then } of [...kept, ...rules]) waits.getOrInsertComputed(then, () => []).push(first);
      const waitsFor = (step: T): T[] => waits.get(step) ?? [];
      const component = components(waits.keys(), waitsFor);
      for (const rule of rules) (component.get(rule.first) === component.get(rule.then) ? yielded : kept).push(rule);
      if (rank === Rank.Hard && yielded.length > 0) throw noOrder(findCycle([...waits.keys()], waitsFor));
    }
    for (const { first, then } of kept) then.after.add(first);
    for (const { otherwise } of yielded) otherwise?.();
  }
}

function noOrder<T>(cycle: readonly Ordered<T>[]): DavitError {
  const addresses = cycle.map(({ address }) => address).filter((address, i, all) => address !== all[i - 1]);
  return new DavitError(
    `There is no safe order for these changes, as each waits for the next: ${formatCycle(addresses)}. ` +
      "Make them in two applies. Resources can name each other only through a prop that changes in place.",
  );
}
