/** `--target` and `--exclude`: which addresses a plan may change, and which it reads. */
import { matcher } from "../model/address.ts";
import type { Edge } from "../model/edges.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { hasLink } from "../model/traits.ts";
import type { PlanInput } from "../runtime/refresh.ts";
import { closure } from "../util/dag.ts";
import { failOn, type Problem } from "../util/errors.ts";
import { didYouMean } from "../util/suggest.ts";
import type { Selection } from "./selection.ts";
import { type Addressed, isTurn } from "./siblings.ts";

export interface Targets {
  changes(address: string): boolean;
  reads(address: string): boolean;
  excludes(address: string): boolean;
}

export const EVERYTHING: Targets = { changes: () => true, reads: () => true, excludes: () => false };

/** A glob that matches nothing is probably a typo, and would silently do less than was asked. */
export function checkGlobs(input: PlanInput, { target, exclude, replace, requests = {} }: Selection): void {
  const check = (globs: Record<string, readonly string[] | undefined>, addresses: () => string[]): void =>
    failOn(
      Object.entries(globs).flatMap(([flag, list = []]) => list.flatMap((glob) => unmatched(flag, glob, addresses()))),
    );
  check({ "--target": target, "--exclude": exclude }, () => allAddresses(input));
  const requested = Object.fromEntries(Object.entries(requests).map(([name, globs]) => [`The ${name} of`, globs]));
  check({ "--replace": replace, ...requested }, () => [...input.graph.nodes.keys()]);
}

function unmatched(flag: string, glob: string, addresses: readonly string[]): Problem[] {
  if (addresses.some(matcher([glob]))) return [];
  const fix = didYouMean(glob, addresses) || " An address reads provider.type.name, and `*` matches anything.";
  return [{ message: `${flag} "${glob}" matches no resource.${fix}` }];
}

function allAddresses({ graph, records, moves }: PlanInput): string[] {
  return [...graph.nodes.keys(), ...records.map(({ address }) => moves.get(address) ?? address)];
}

/**
 * A target includes its dependencies, and an exclusion its dependents. `drawnIn` holds further addresses that have to
 * change with the targets, and `follows` says which references count.
 */
export function selectTargets(
  input: PlanInput,
  { target = [], exclude = [], destroy }: Selection,
  drawnIn: ReadonlySet<string> = new Set(),
  follows: (type: ResourceType, reference: Pick<Edge, "kind" | "prop">) => boolean = () => true,
): Targets {
  if (target.length === 0 && exclude.length === 0) return EVERYTHING;
  const declared = declaredReferences(input).filter((each) => follows(each.from.type, each));
  const recorded = recordedReferences(input).filter((each) => follows(each.from.type, each));
  const addresses = allAddresses(input);
  // A part that only waits for its turn does not depend on the sibling ahead of it.
  const dependents = neighbours(
    [...declared, ...recorded].filter(({ kind, from, to }) => !isTurn(kind, from, to)),
    "to",
  );
  const excluded = closure(addresses.filter(matcher(exclude)), dependents);
  const reach = (start: Iterable<string>, next: (address: string) => string[]): Set<string> =>
    closure(start, (address) => next(address).filter((each) => !excluded.has(each)));

  const chosen = target.length === 0 ? addresses : [...addresses.filter(matcher(target)), ...drawnIn];
  const changed = reach(chosen.filter((each) => !excluded.has(each)), neighbours(destroy ? [] : declared, "from"));
  // A machine that restarts is taken out of service first, also where only it is targeted.
  const memberships = recorded.filter(({ from, prop }) => hasLink(from.type.schema, prop, "serves"));
  const read = reach(reach(changed, neighbours(memberships, "to")), neighbours([...declared, ...recorded], "from"));
  return { changes: (a) => changed.has(a), reads: (a) => read.has(a), excludes: (a) => excluded.has(a) };
}

interface Reference extends Pick<Edge, "kind" | "prop"> {
  readonly from: Addressed;
  readonly to: Addressed;
}

function declaredReferences({ graph }: PlanInput): Reference[] {
  return [...graph.nodes.values()].flatMap((from) =>
    from.edges.map(({ kind, prop, target }) => ({ kind, prop, from, to: target }))
  );
}

function recordedReferences({ records, moves, types }: PlanInput): Reference[] {
  const byToken = new Map(
    records.map((
      { token, address, type },
    ) => [token, { address: moves.get(address) ?? address, type: types.get(type)! }]),
  );
  return records.flatMap((record) =>
    record.links.filter(({ token }) => byToken.has(token))
      .map(({ kind, prop, token }) => ({ kind, prop, from: byToken.get(record.token)!, to: byToken.get(token)! }))
  );
}

/** For an address at one end of the references, those at the other. */
function neighbours(references: readonly Reference[], end: "from" | "to"): (address: string) => string[] {
  const byAddress = Map.groupBy(references, (each) => each[end].address);
  return (address) => (byAddress.get(address) ?? []).map((each) => each[end === "from" ? "to" : "from"].address);
}
