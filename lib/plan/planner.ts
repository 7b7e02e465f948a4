/** From a graph and its records to the steps that apply will walk. */
import { matcher } from "../model/address.ts";
import { describeClash } from "../model/claims.ts";
import { closure } from "../model/dag.ts";
import { failOn, type Problem } from "../model/errors.ts";
import type { Outputs } from "../model/evaluate.ts";
import { placeOf } from "../model/resource.ts";
import { isBlocking } from "../state/record.ts";
import type { Incarnation } from "../world/incarnation.ts";
import { type Clash, findClashes, findCrossings, findDoubleAdoptions } from "./clashes.ts";
import { Confinement } from "./confinement.ts";
import { Decider, type Decisions } from "./decide.ts";
import { findDisturbances } from "./disturbances.ts";
import { type Doom, findDoomed, findStuck, type Holds, holdsIn, relies } from "./doom.ts";
import { removedTriggers } from "./effects.ts";
import { findMismatches } from "./mismatches.ts";
import type { Selection } from "./options.ts";
import { checkCloudProtection, checkProtectOption } from "./protection.ts";
import { refresh, type Refreshed, type Survey } from "./refresh.ts";
import { checkGlobs, type Scope, scopeOf } from "./scope.ts";
import type { Step } from "./step.ts";
import { type Findings, StepGraph } from "./steps.ts";

/** A plan as the engine holds it. Users see the plain data that `describe.ts` makes of it. */
export interface Blueprint extends Findings, Refreshed {
  readonly survey: Survey;
  readonly selection: Selection;
  readonly scope: Scope;
  readonly confinement?: Confinement;
  readonly steps: readonly Step[];
  /** Old halves that go before their successors exist. */
  readonly early: ReadonlySet<Incarnation>;
  /** Objects whose protection is turned off for their delete. */
  readonly lifted: ReadonlySet<Incarnation>;
  /** Outputs as they will be. */
  readonly outputs: Outputs;
}

export async function makeBlueprint(survey: Survey, selection: Selection): Promise<Blueprint> {
  const { graph, moves } = survey;
  const records = survey.records.map((r) => moves.has(r.address) ? { ...r, address: moves.get(r.address)! } : r);
  const { target, exclude, replace, requests } = selection;
  checkGlobs({ "--target": target, "--exclude": exclude }, [...graph.nodes.keys(), ...records.map((r) => r.address)]);
  const requested = Object.entries(requests ?? {}).map(([request, globs]) => [`The ${request} of`, globs]);
  checkGlobs({ "--replace": replace, ...Object.fromEntries(requested) }, [...graph.nodes.keys()]);

  const confinement = Confinement.of(survey, records, selection);
  // A target's change may turn out to involve others. They are then drawn in, read and planned too.
  const drawnIn = new Set<string>();
  while (true) {
    const scope = confinement?.scope ?? scopeOf(selection, graph, records, drawnIn, survey.types);
    const refreshed = await refresh(survey, scope.reads, matcher(replace ?? []));
    const narrowed = confinement?.narrow(refreshed.inventory) ?? scope;
    const outcome = await planWithin(survey, selection, narrowed, refreshed, confinement);
    if (!Array.isArray(outcome)) return outcome;
    for (const address of outcome) drawnIn.add(address);
  }
}

/** Returns the plan, or the addresses outside the scope that it cannot do without. */
async function planWithin(
  survey: Survey,
  selection: Selection,
  scope: Scope,
  refreshed: Refreshed,
  confinement: Confinement | undefined,
): Promise<Blueprint | string[]> {
  const { world, graph } = survey;
  const { inventory } = refreshed;
  const decider = new Decider(world, graph, refreshed, scope, selection);
  const holds = holdsIn(inventory);
  let traders = new Set<Incarnation>();
  while (true) {
    const decisions: Decisions = selection.destroy ? new Map() : await decider.decide();
    const doom: Doom = confinement
      ? { doomed: new Map(), deferred: [] }
      : findDoomed(inventory, decisions, holds, graph, scope);
    const disturbances = findDisturbances(decisions, doom, inventory);
    const news = disturbances.filter(({ address, outputs }) =>
      outputs.some((o) => !decider.disturbed.get(address)?.has(o))
    );
    for (const { address, outputs } of news) {
      for (const output of outputs) decider.disturbed.getOrInsertComputed(address, () => new Set()).add(output);
    }
    if (news.length > 0) continue;

    failOn(findMismatches(inventory, doom, decisions, holds), "refused");
    const { clashes, problems } = findClashes(decisions, inventory, world.surroundings.root);
    failOn([
      ...problems,
      ...findCrossings(decisions),
      ...findDoubleAdoptions(decisions, inventory, world.surroundings.root),
    ]);
    const outsiders = [...involved(doom, holds, clashes), ...removedTriggers(decisions, inventory, graph)].filter((
      address,
    ) => !scope.changes(address) && !scope.excludes(address));
    if (outsiders.length > 0 && !confinement) return outsiders;
    checkProtectOption({ ...doom, graph, inventory, decisions });
    failOn([
      ...findStuck(doom, decisions, holds),
      ...clashes.flatMap((clash) => findImmovable(clash, doom, decisions)),
    ]);

    const { root } = world.surroundings;
    const findings = { ...doom, graph, inventory, decisions, holds, clashes, disturbances, traders, root };
    const { steps, early, unmovable, newTraders } = new StepGraph(findings);
    traders = traders.union(newTraders);
    if (unmovable.size === 0 && newTraders.size === 0) {
      const lifted = await checkCloudProtection(findings, survey, refreshed);
      return {
        ...findings,
        ...refreshed,
        survey,
        selection,
        scope,
        confinement,
        steps,
        early,
        lifted,
        outputs: decider.outputs,
      };
    }
    for (const [holder, cause] of spread(unmovable, findings)) {
      const reason = cause === holder ? "another resource takes its place" : `${cause.record.address} has to go first`;
      decider.forced.set(holder.record.address, `because ${reason}`);
    }
  }
}

/** The addresses that a change reaches: whoever relies on what goes, their children, and whoever is in the way. */
function involved({ doomed }: Doom, holds: Holds, clashes: readonly Clash[]): string[] {
  const deleted = [...doomed].filter(([, fate]) => fate === "delete").map(([object]) => object);
  const going = closure(
    deleted,
    (object) => (holds.get(object) ?? []).filter(({ link }) => link.kind === "parent").map(({ holder }) => holder),
  );
  const holders = [...going].flatMap((object) => holds.get(object)?.filter(relies) ?? []);
  return [...holders, ...clashes].map(({ holder }) => holder.record.address);
}

/** A holder that has to go first takes along those of its own holders that can neither wait nor let go. */
function spread(unmovable: ReadonlyMap<Incarnation, Incarnation>, findings: Findings): Map<Incarnation, Incarnation> {
  const all = new Map(unmovable);
  for (const object of all.keys()) {
    for (const { holder, link } of findings.holds.get(object) ?? []) {
      if (all.has(holder) || findings.doomed.has(holder) || holder.type.does.release?.[link.prop]) continue;
      const edges = findings.decisions.get(holder.record.address)?.node.edges ?? [];
      const stays = edges.some(({ prop, target }) => prop === link.prop && target.address === object.record.address);
      if (stays && isBlocking(link)) all.set(holder, object);
    }
  }
  return all;
}

function findImmovable({ decision, holder, claim }: Clash, { doomed }: Doom, decisions: Decisions): Problem[] {
  const fate = doomed.get(holder);
  const own = decisions.get(holder.record.address);
  if (claim.seized || fate === "delete" || (!fate && own?.current === holder && own.action !== "replace")) return [];
  const why = fate ? "is retained. Remove `retain`, or change this one" : "cannot go in this run. Narrow --exclude";
  const message = `It clashes with ${holder.record.address} (${describeClash(claim)}), which ${why}.`;
  return [{ ...placeOf(decision.node.declaration), message }];
}
