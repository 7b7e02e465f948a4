/** `apply` and `check`, the two operations that write the results of a refresh to state. */
import { Apply } from "../apply/apply.ts";
import { ApplyError, type ApplyEvent, type Summary } from "../apply/events.ts";
import { Journal } from "../apply/journal.ts";
import { mapValues } from "../model/values.ts";
import { makesObject } from "../plan/decision.ts";
import { type CheckReport, findDrift, findUnfinished } from "../plan/drift.ts";
import type { Allowance } from "../plan/guard.ts";
import { declaredPlaces, recheckOwnership, searchEverywhere, summarizeUnrecorded } from "../plan/ownership.ts";
import { JSON_VERSION } from "../plan/plan.ts";
import { checkGlobs, selectTargets } from "../plan/targets.ts";
import { secretOutputs } from "../runtime/instance.ts";
import { areStillEmpty } from "../runtime/intents.ts";
import { refresh, type RefreshResult } from "../runtime/refresh.ts";
import { Runtime } from "../runtime/runtime.ts";
import { siblingsOf } from "../runtime/types.ts";
import { DeniedError } from "../state/bucket/bucket.ts";
import { maskHistory } from "../state/history.ts";
import type { Lease, LockOptions } from "../state/lease.ts";
import { hasObject } from "../state/record.ts";
import { hasSecrets } from "../state/sealing.ts";
import type { Snapshot } from "../state/store.ts";
import { Writer } from "../state/writer.ts";
import { DavitError, interrupted, isDavitError } from "../util/errors.ts";
import { appliedPlan, maskPlans } from "./history.ts";
import type { RunChanges } from "./locking.ts";
import { graphIfAny, loadInput, type PlanOptions, type PreparedPlan } from "./planning.ts";
import type { Setup } from "./setup.ts";

export interface ApplyOptions extends LockOptions {
  /** What may be replaced or deleted although that loses data: `true`, or globs of addresses. */
  readonly allow?: Allowance;
  readonly onEvent?: (event: ApplyEvent) => void;
}

export type CheckOptions = Pick<PlanOptions, "target" | "exclude" | "signal"> & {
  /** For `check`: also looks for unrecorded objects of built-in types that neither the code nor state has. */
  readonly allTypes?: boolean;
};

/** A plan that is applied more than this many milliseconds later searches for duplicates again. */
const SEARCH_AGAIN_AFTER = 2000;

export async function applyPrepared(
  setup: Setup,
  prepared: PreparedPlan,
  lease: Lease,
  options: ApplyOptions,
): Promise<Summary> {
  const { store, locker, vault, redactor } = setup;
  const { plan, execution, snapshot, storedOutputs, ids } = prepared;
  if (!await isCurrent(setup, execution, snapshot, options.signal)) {
    throw new DavitError("The state has changed since this plan was made. Make a new plan.", { kind: "refused" });
  }
  refuseThrowawayState(setup, prepared);
  const runtime = new Runtime(setup.sessions, options.signal ?? new AbortController().signal, true);
  await recheckOwnership(execution, runtime, runtime.environment.clock.now() - prepared.madeAt > SEARCH_AGAIN_AFTER);
  if (needsKey(prepared)) await vault.prepare();
  if (options.signal?.aborted) throw interrupted();

  await setup.origin.remember(lease);
  const writer = new Writer(store, lease, snapshot);
  const apply = new Apply({ ...options, plan: execution, ids, storedOutputs, lease, writer, vault });
  await maskPlans(store, lease, prepared, redactor);
  let outcome: Summary | undefined;
  const runChanges = (): RunChanges => {
    const states = new Map(outcome?.states.map(({ address, state }) => [address, state]));
    return {
      counts: mapValues(Object.groupBy(plan.changes, ({ action }) => action), (changes) => changes.length),
      changes: plan.changes.map(({ address, action }) => ({ address, action, state: states.get(address) })),
      details: appliedPlan(prepared, redactor, outcome),
    };
  };

  return await locker.recorded(lease, lease.holder.command, runChanges, async () => {
    const summary = outcome = await apply.run();
    // Erase on every run, since the one that made a value secret may have been killed. A failed step is reported first.
    if (vault.isUsed) {
      await eraseSecrets(setup, lease).catch((error) => summary.result === "done" && Promise.reject(error));
    }
    if (apply.listenerFailure) throw apply.listenerFailure.error;
    if (summary.result === "done") return summary;
    const problems = summary.failed.map(({ address, error }) => ({ address, message: error }));
    if (summary.result === "interrupted") {
      problems.push({ address: "", message: "Interrupted. The next apply goes on from here." });
    }
    const lostLock = apply.errors.some((error) => isDavitError(error) && error.kind === "locked");
    const kind = summary.result === "interrupted" ? "interrupted" : lostLock ? "locked" : "failed";
    throw new ApplyError(summary, problems, { kind, cause: apply.errors[0] && redactor.cleanError(apply.errors[0]) });
  });
}

/** In CI, the next job starts without this one's files, so the only record of the new objects would be lost. */
function refuseThrowawayState({ stateIsThrowaway }: Setup, { snapshot, execution }: PreparedPlan): void {
  const inCloud = execution.decisions.values().find((each) =>
    makesObject(each) && Object.keys(each.session.location).length > 0
  );
  if (!stateIsThrowaway || snapshot.meta.serial > 0 || !inCloud) return;
  throw new DavitError(
    `CI is set, and ${inCloud.node.address} would be recorded in a new .davit/state.db, which the next job will not ` +
      "have. Say where state is kept with --state PATH_OR_URL or DAVIT_STATE, even if it is that file.",
    { kind: "refused" },
  );
}

/** Removes the copies that were stored in the clear before a value became secret. */
async function eraseSecrets({ store, redactor }: Setup, lease: Lease): Promise<void> {
  for (const write of await maskHistory(store, redactor)) await lease.commit([write]);
  await store.scrub();
}

/** Whether the results of a refresh still hold. The caller holds the lock. */
async function isCurrent(
  setup: Setup,
  { inventory, gone }: RefreshResult,
  { meta }: Snapshot,
  signal?: AbortSignal,
): Promise<boolean> {
  if ((await setup.store.meta()).serial !== meta.serial) return false;
  const runtime = new Runtime(setup.sessions, signal ?? new AbortController().signal);
  return await areStillEmpty(runtime, [...inventory, ...gone]);
}

function needsKey({ plan, execution }: PreparedPlan): boolean {
  return plan.outputs.some(({ secret }) => secret) ||
    execution.decisions.values().some(({ node, desired, session, current }) =>
      desired.secret.size > 0 || (current && hasSecrets(current.record)) || session.settings.secret ||
      secretOutputs(node.type, []).length > 0
    );
}

export async function check(setup: Setup, options: CheckOptions): Promise<CheckReport> {
  const { store, locker, vault } = setup;
  const { graph } = await graphIfAny(setup);
  // Moves are left to a plan, which shows them.
  const input = { ...await loadInput(setup, graph, options.signal), moves: new Map() };
  const { snapshot } = input;
  const { target, exclude } = options;
  checkGlobs(input, { target, exclude });
  const { reads } = selectTargets(input, { target, exclude });
  const refreshed = await refresh(input, reads);
  const otherTypes = options.allTypes ? await siblingsOf(input.types.values(), setup.code.builtins) : [];
  const found = await searchEverywhere(input.runtime, refreshed, await declaredPlaces(input, reads), otherTypes);
  // If an apply has run since the state was loaded, its new objects are not lost ones.
  const isStale = found.length > 0 && (await store.meta()).serial !== snapshot.meta.serial;
  const { inventory, gone } = refreshed;
  const report = {
    version: JSON_VERSION,
    checked: [...inventory, ...gone].filter(({ record, session }) => session && hasObject(record)).length,
    drift: findDrift(refreshed, input),
    unfinished: findUnfinished(refreshed),
    unrecorded: isStale ? [] : summarizeUnrecorded(found, graph),
  };

  const settled = [...inventory].filter(({ stored, record }) => stored?.status !== record.status);
  const empty = gone.filter(({ stored }) => stored && !hasObject(stored));
  if (settled.length + empty.length === 0) return report;
  await locker.locked("check", options, async (lease) => {
    // If another run has written meanwhile, it has settled them.
    if (!await isCurrent(setup, refreshed, snapshot, options.signal)) return;
    const journal = new Journal(new Writer(store, lease, snapshot), vault, inventory);
    await Promise.all([...settled.map((o) => journal.put(o, o.record)), ...empty.map((o) => journal.remove(o))]);
  }).catch((error) => {
    // If the state is locked or read-only, the intents are left for another run.
    if (!isDavitError(error) || !(error.kind === "locked" || error.cause instanceof DeniedError)) throw error;
  });
  return report;
}
