/** Builds one acyclic graph out of rules that may contradict each other. The weaker rule gives way. */
import type { ResourceInstance } from "../../runtime/instance.ts";
import { components, findCycle, formatCycle, layers } from "../../util/dag.ts";
import { DavitError } from "../../util/errors.ts";
import type { Step, Work } from "../step.ts";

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
  /** The new object is also fully set up before the old one goes. */
  FinishFirst,
  /** A holder is updated before its target is deleted. Failing that, it releases the target in a step of its own. */
  Release,
  /** Users move to a target once it is filled. */
  Fill,
  /** The old target is emptied after its users move, and non-blocking links are repointed before a delete. */
  Empty,
  /** Nothing is made, or deleted to make room, for a dependency that may yet fail. */
  Late,
  /** A new object that may turn out to be the same thing as an old one exists before the old one is deleted. */
  Handover,
}

/** What to do instead when a rule is dropped. */
export type Fallback =
  | { readonly kind: "deleteFirst"; readonly object: ResourceInstance }
  | { readonly kind: "replace"; readonly holder: ResourceInstance; readonly cause: ResourceInstance }
  | { readonly kind: "trade"; readonly holder: ResourceInstance }
  | { readonly kind: "release"; readonly removal: Step; readonly work: Work & { kind: "release" } };

export interface Rule {
  readonly first: Step;
  readonly next: Step;
  readonly rank: Rank;
  readonly fallback?: Fallback;
}

export type Rules = Iterable<Rule | undefined>;

/** There is no rule where either step is not in the plan. */
export function before(
  first: Step | undefined,
  next: Step | undefined,
  rank: Rank,
  fallback?: Fallback,
): Rule | undefined {
  return first && next && first !== next ? { first, next, rank, fallback } : undefined;
}

/** Fills in `after`. Returns these steps with all others that the rules name, and the fallbacks of dropped rules. */
export function solve(given: readonly Step[], rules: readonly Rule[]): { steps: Step[]; fallbacks: Fallback[] } {
  const all = new Set(given);
  for (const { first, next } of rules) {
    next.after.add(first);
    all.add(first).add(next);
  }
  const steps = [...all];
  const { stuck } = layers(steps, ({ after }) => after);
  if (stuck.length === 0) return { steps, fallbacks: [] };

  // Only rules on a cycle are in question. They are tried again rank by rank, and those that close one are dropped.
  const cycles = components(stuck, ({ after }) => after);
  const contested = rules.filter(({ first, next }) => cycles.has(next) && cycles.get(first) === cycles.get(next));
  for (const { first, next } of contested) next.after.delete(first);
  const kept: Rule[] = [];
  const dropped: Rule[] = [];
  for (const [rank, tried] of [...Map.groupBy(contested, ({ rank }) => rank)].sort(([a], [b]) => a - b)) {
    const waits = Map.groupBy([...kept, ...tried], ({ next }) => next);
    const waitsFor = (step: Step): Step[] => waits.get(step)?.map(({ first }) => first) ?? [];
    const component = components(waits.keys(), waitsFor);
    for (const rule of tried) (component.get(rule.first) === component.get(rule.next) ? dropped : kept).push(rule);
    if (rank === Rank.Hard && dropped.length > 0) throw noOrder(findCycle([...waits.keys()], waitsFor));
  }
  for (const { first, next } of kept) next.after.add(first);
  return { steps, fallbacks: dropped.flatMap(({ fallback }) => fallback ?? []) };
}

function noOrder(cycle: readonly Step[]): DavitError {
  const addresses = cycle.map(({ address }) => address).filter((address, i, all) => address !== all[i - 1]);
  return new DavitError(
    `There is no safe order for these changes, as each waits for the next: ${formatCycle(addresses)}. ` +
      "Make them in two applies. Resources can name each other only through a prop that changes in place.",
  );
}
