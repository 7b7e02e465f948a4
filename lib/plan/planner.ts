/** From a graph and its records to the steps that apply will walk. */
import { matcher } from "../model/address.ts";
import { describeClash } from "../model/claims.ts";
import { closure } from "../util/dag.ts";
import { failOn, type Problem } from "../util/errors.ts";
import type { Outputs } from "../model/evaluate.ts";
import { placeOf } from "../model/resource.ts";
import { isBlocking } from "../state/record.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import { type Clash, findClashes, findCrossings, findDoubleAdoptions } from "./clashes.ts";
import { Confinement } from "./requests.ts";
import { Decider, type Decisions } from "./decide.ts";
import { findAffectedOutputs } from "./affected.ts";
import { findRemovals, findStuck, type Holds, holdsIn, relies, type Removals } from "./removals.ts";
import { removedTriggers } from "./order/effects.ts";
import { findMismatches } from "./mismatches.ts";
import type { Selection } from "./selection.ts";
import { checkCloudProtection, checkProtectOption } from "./protection.ts";
import { type PlanInput, refresh, type RefreshResult } from "../runtime/refresh.ts";
import { checkGlobs, selectTargets, type Targets } from "./targets.ts";
import type { Step } from "./step.ts";
import { type Findings, StepGraph } from "./order/order.ts";

/** A plan as the engine holds it. Users see the plain data that `describe.ts` makes of it. */
export interface ExecutionPlan extends Findings, RefreshResult {
  readonly input: PlanInput;
  readonly selection: Selection;
  readonly targets: Targets;
  readonly confinement?: Confinement;
  readonly steps: readonly Step[];
  /** Old halves that go before their successors exist. */
  readonly deletedFirst: ReadonlySet<ResourceInstance>;
  /** Objects whose protection is turned off for their delete. */
  readonly unprotected: ReadonlySet<ResourceInstance>;
  /** Outputs as they will be. */
  readonly outputs: Outputs;
}

export async function makePlan(input: PlanInput, selection: Selection): Promise<ExecutionPlan> {
  const { graph, moves } = input;
  const records = input.records.map((r) => moves.has(r.address) ? { ...r, address: moves.get(r.address)! } : r);
  const { target, exclude, replace, requests } = selection;
  checkGlobs({ "--target": target, "--exclude": exclude }, [...graph.nodes.keys(), ...records.map((r) => r.address)]);
  const requested = Object.entries(requests ?? {}).map(([request, globs]) => [`The ${request} of`, globs]);
  checkGlobs({ "--replace": replace, ...Object.fromEntries(requested) }, [...graph.nodes.keys()]);

  const confinement = Confinement.of(input, records, selection);
  // A target's change may turn out to involve others. They are then drawn in, read and planned too.
  const drawnIn = new Set<string>();
  while (true) {
    const targets = confinement?.targets ?? selectTargets(selection, graph, records, drawnIn, input.types);
    const refreshed = await refresh(input, targets.reads, matcher(replace ?? []));
    const narrowed = confinement?.narrow(refreshed.inventory) ?? targets;
    const outcome = await planWithin(input, selection, narrowed, refreshed, confinement);
    if (!Array.isArray(outcome)) return outcome;
    for (const address of outcome) drawnIn.add(address);
  }
}

/** Returns the plan, or the addresses outside the scope that it cannot do without. */
async function planWithin(
  input: PlanInput,
  selection: Selection,
  targets: Targets,
  refreshed: RefreshResult,
  confinement: Confinement | undefined,
): Promise<ExecutionPlan | string[]> {
  const { runtime, graph } = input;
  const { inventory } = refreshed;
  const decider = new Decider(runtime, graph, refreshed, targets, selection);
  const holds = holdsIn(inventory);
  let traders = new Set<ResourceInstance>();
  while (true) {
    const decisions: Decisions = selection.destroy ? new Map() : await decider.decide();
    const removals: Removals = confinement
      ? { removed: new Map(), deferred: [] }
      : findRemovals(inventory, decisions, holds, graph, targets);
    const affected = findAffectedOutputs(decisions, removals, inventory);
    const news = affected.filter(({ address, outputs }) =>
      outputs.some((o) => !decider.disturbed.get(address)?.has(o))
    );
    for (const { address, outputs } of news) {
      for (const output of outputs) decider.disturbed.getOrInsertComputed(address, () => new Set()).add(output);
    }
    if (news.length > 0) continue;

    failOn(findMismatches(inventory, removals, decisions, holds), "refused");
    const { clashes, problems } = findClashes(decisions, inventory, runtime.environment.root);
    failOn([
      ...problems,
      ...findCrossings(decisions),
      ...findDoubleAdoptions(decisions, inventory, runtime.environment.root),
    ]);
    const outsiders = [...involved(removals, holds, clashes), ...removedTriggers(decisions, inventory, graph)].filter((
      address,
    ) => !targets.changes(address) && !targets.excludes(address));
    if (outsiders.length > 0 && !confinement) return outsiders;
    checkProtectOption({ ...removals, graph, inventory, decisions });
    failOn([
      ...findStuck(removals, decisions, holds),
      ...clashes.flatMap((clash) => findImmovable(clash, removals, decisions)),
    ]);

    const { root } = runtime.environment;
    const findings = { ...removals, graph, inventory, decisions, holds, clashes, affected, traders, root };
    const { steps, deletedFirst, unmovable, newTraders } = new StepGraph(findings);
    traders = traders.union(newTraders);
    if (unmovable.size === 0 && newTraders.size === 0) {
      const unprotected = await checkCloudProtection(findings, input, refreshed);
      return {
        ...findings,
        ...refreshed,
        input,
        selection,
        targets,
        confinement,
        steps,
        deletedFirst,
        unprotected,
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
function involved({ removed }: Removals, holds: Holds, clashes: readonly Clash[]): string[] {
  const deleted = [...removed].filter(([, action]) => action === "delete").map(([object]) => object);
  const going = closure(
    deleted,
    (object) => (holds.get(object) ?? []).filter(({ link }) => link.kind === "parent").map(({ holder }) => holder),
  );
  const holders = [...going].flatMap((object) => holds.get(object)?.filter(relies) ?? []);
  return [...holders, ...clashes].map(({ holder }) => holder.record.address);
}

/** A holder that has to go first takes along those of its own holders that can neither wait nor let go. */
function spread(
  unmovable: ReadonlyMap<ResourceInstance, ResourceInstance>,
  findings: Findings,
): Map<ResourceInstance, ResourceInstance> {
  const all = new Map(unmovable);
  for (const object of all.keys()) {
    for (const { holder, link } of findings.holds.get(object) ?? []) {
      if (all.has(holder) || findings.removed.has(holder) || holder.type.behaviour.release?.[link.prop]) continue;
      const edges = findings.decisions.get(holder.record.address)?.node.edges ?? [];
      const stays = edges.some(({ prop, target }) => prop === link.prop && target.address === object.record.address);
      if (stays && isBlocking(link)) all.set(holder, object);
    }
  }
  return all;
}

function findImmovable({ decision, holder, claim }: Clash, { removed }: Removals, decisions: Decisions): Problem[] {
  const action = removed.get(holder);
  const own = decisions.get(holder.record.address);
  if (claim.seized || action === "delete" || (!action && own?.current === holder && own.action !== "replace")) {
    return [];
  }
  const why = action ? "is retained. Remove `retain`, or change this one" : "cannot go in this run. Narrow --exclude";
  const message = `It clashes with ${holder.record.address} (${describeClash(claim)}), which ${why}.`;
  return [{ ...placeOf(decision.node.declaration), message }];
}
