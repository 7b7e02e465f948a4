/** Each function returns what a round of planning has learnt, or undefined if it learnt nothing new. */
import { isBlocking } from "../state/record.ts";
import { closure } from "../util/dag.ts";
import { DavitError } from "../util/errors.ts";
import type { ChangeSet } from "./change_set.ts";
import { type Knowledge, NOTHING_KNOWN } from "./knowledge.ts";
import type { StepOrder } from "./order/order.ts";
import { relies } from "./removals.ts";
import { EVERYTHING } from "./targets.ts";

const MOST_WRONG_GUESSES = 100;

export function learnFromChanges(known: Knowledge, changes: ChangeSet): Knowledge | undefined {
  const next = { ...known, previous: changes.decisions, wrongGuesses: 0 };
  if (changes.discarded.length > 0) return { ...next, discarded: new Set([...known.discarded, ...changes.discarded]) };
  if (changes.guessedWrong) {
    if (known.wrongGuesses < MOST_WRONG_GUESSES) return { ...next, wrongGuesses: known.wrongGuesses + 1 };
    throw new DavitError("Values that pass through lazy() keep changing each other. Break the loop between them.");
  }

  const affected = new Map(known.affected);
  for (const { address, outputs } of changes.affected) {
    if (outputs.every((output) => affected.get(address)?.has(output))) continue;
    affected.set(address, new Set([...affected.get(address) ?? [], ...outputs]));
  }
  if (affected.entries().some(([address, outputs]) => outputs !== known.affected.get(address))) {
    return { ...next, affected };
  }

  // Wider targets mean a new refresh, so everything else is learnt again.
  const outsiders = findOutsiders(changes);
  if (outsiders.length > 0) return { ...NOTHING_KNOWN, drawnIn: new Set([...known.drawnIn, ...outsiders]) };
}

export function learnFromOrder(known: Knowledge, changes: ChangeSet, order: StepOrder): Knowledge | undefined {
  const { mustReplace, mustTrade } = order;
  if (mustReplace.size === 0 && mustTrade.size === 0) return undefined;
  const forced = new Map(known.forced);
  for (const [holder, cause] of withTheirHolders(mustReplace, changes)) {
    const reason = cause === holder ? "another resource takes its place" : `${cause.record.address} has to go first`;
    forced.set(holder.record.address, `because ${reason}`);
  }
  const traders = new Set([...known.traders, ...mustTrade.values().map(({ record }) => record.token)]);
  return { ...known, previous: changes.decisions, wrongGuesses: 0, forced, traders };
}

/** The addresses outside the targets that have to change too. A request such as a rollback never has any. */
function findOutsiders(changes: ChangeSet): string[] {
  const { removed, holds, clashes, targets, limitedTo } = changes;
  if (limitedTo || targets === EVERYTHING) return [];
  const deleted = [...removed.keys()].filter((object) => removed.get(object) === "delete");
  const withChildren = closure(
    deleted,
    (object) => (holds.get(object) ?? []).filter(({ link }) => link.kind === "parent").map(({ holder }) => holder),
  );
  const dependents = [...withChildren].flatMap((object) => holds.get(object)?.filter(relies) ?? []);
  return [...[...dependents, ...clashes].map(({ holder }) => holder.record.address), ...removedTriggers(changes)]
    .filter((address) => !targets.changes(address) && !targets.excludes(address));
}

/** The addresses of triggers that were removed from the code. A narrowed plan must delete them too. */
function removedTriggers({ decisions, inventory, graph }: ChangeSet): string[] {
  return [...decisions.values()]
    .flatMap(({ current }) => current?.record.links.filter(({ kind }) => kind === "trigger") ?? [])
    .flatMap(({ token }) => inventory.get(token)?.record.address ?? [])
    .filter((address) => !graph.nodes.has(address));
}

/** Adds the holders that must be replaced in turn, because they keep their link and cannot release it. */
function withTheirHolders(
  first: StepOrder["mustReplace"],
  { holds, removed, decisions }: ChangeSet,
): StepOrder["mustReplace"] {
  const all = new Map(first);
  for (const object of all.keys()) {
    for (const { holder, link } of holds.get(object) ?? []) {
      if (all.has(holder) || removed.has(holder) || holder.type.behaviour.release?.[link.prop]) continue;
      const edges = decisions.get(holder.record.address)?.node.edges ?? [];
      const stays = edges.some(({ prop, target }) => prop === link.prop && target.address === object.record.address);
      if (stays && isBlocking(link)) all.set(holder, object);
    }
  }
  return all;
}
