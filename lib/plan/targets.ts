/** `--target` and `--exclude`: which addresses a plan may change, and which it reads. */
import { matcher } from "../model/address.ts";
import { closure } from "../util/dag.ts";
import type { ResourceType } from "../model/define.ts";
import { failOn } from "../util/errors.ts";
import type { Graph } from "../model/graph.ts";
import type { EdgeKind } from "../model/edges.ts";
import { didYouMean } from "../util/suggest.ts";
import { hasLink } from "../model/traits.ts";
import type { StateRecord } from "../state/record.ts";
import type { Selection } from "./selection.ts";
import { isTurn, type Party, partyOf } from "./order/turns.ts";

export interface Targets {
  changes(address: string): boolean;
  reads(address: string): boolean;
  excludes(address: string): boolean;
}

const EVERYTHING: Targets = { changes: () => true, reads: () => true, excludes: () => false };

/** A glob that matches nothing is a typing error, and would otherwise do less than was asked without a word. */
export function checkGlobs(globs: Readonly<Record<string, readonly string[] | undefined>>, addresses: string[]): void {
  failOn(
    Object.entries(globs).flatMap(([flag, list = []]) =>
      list.filter((glob) => !addresses.some(matcher([glob])))
        .map((glob) => {
          const fix = didYouMean(glob, addresses) || " An address reads provider.type.name, and `*` matches anything.";
          return { message: `${flag} "${glob}" matches no resource.${fix}` };
        })
    ),
  );
}

/** @param drawnIn Addresses that have to change along with the targets. */
export function selectTargets(
  { target = [], exclude = [], destroy }: Selection,
  graph: Graph,
  records: readonly StateRecord[],
  drawnIn: ReadonlySet<string>,
  types?: ReadonlyMap<string, ResourceType>,
): Targets {
  if (target.length === 0 && exclude.length === 0) return EVERYTHING;
  const addresses = [...graph.nodes.keys(), ...records.map(({ address }) => address)];
  const [declared, recorded, dependents] = [new Needs(), new Needs(), new Needs()];
  const add = (needs: Needs, from: Party, to: Party, kind: EdgeKind): void => {
    needs.add(from.address, to.address);
    // A part that only waits for its turn does not depend on the sibling ahead of it.
    if (!isTurn(kind, from, to)) dependents.add(to.address, from.address);
  };
  for (const node of graph.nodes.values()) {
    for (const { kind, target } of node.edges) add(declared, partyOf(node), partyOf(target), kind);
  }
  const byToken = new Map(records.map((record) => [record.token, record]));
  const memberships = new Needs();
  for (const record of records) {
    for (const { kind, token, prop } of record.links) {
      const target = byToken.get(token);
      if (!target) continue;
      add(recorded, record, target, kind);
      const schema = types?.get(record.type)?.schema;
      if (schema && hasLink(schema, prop, "serves")) memberships.add(target.address, record.address);
    }
  }

  const excluded = closure(addresses.filter(matcher(exclude)), dependents.of);
  const included = (list: readonly string[]): string[] => list.filter((address) => !excluded.has(address));
  const chosen = target.length === 0 ? addresses : [...addresses.filter(matcher(target)), ...drawnIn];
  const changed = closure(included(chosen), (address) => destroy ? [] : included(declared.of(address)));
  // A machine that restarts is drained, also where only it is targeted.
  const served = closure(changed, (address) => included(memberships.of(address)));
  const read = closure(served, (address) => included([...declared.of(address), ...recorded.of(address)]));
  return { changes: (a) => changed.has(a), reads: (a) => read.has(a), excludes: (a) => excluded.has(a) };
}

class Needs {
  readonly #lists = new Map<string, string[]>();
  readonly of = (address: string): string[] => this.#lists.get(address) ?? [];

  add(from: string, to: string): void {
    this.#lists.getOrInsertComputed(from, () => []).push(to);
  }
}
