/** The steps that only open or close a window. */
import type { StagedChange, Subject } from "../model/subject.ts";
import { equal, hasUnknown, mapValues, type Props, sorted } from "../model/values.ts";
import type { Decision } from "../plan/decision.ts";
import { diff } from "../plan/diff.ts";
import { stagedTypes } from "../plan/staged.ts";
import type { Work } from "../plan/step.ts";
import { observed, type ResourceInstance, subjectOf, withOutcome } from "../runtime/instance.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import { DavitError, messageOf } from "../util/errors.ts";
import { stepContext } from "./context.ts";
import type { Result, Run } from "./run.ts";
import { knownOr } from "./update.ts";
import { closeWindow, openWindow } from "./window.ts";

type WindowWork = Work & { kind: "open" | "close" };

export async function openForStaged(
  run: Run,
  { decision, staged }: WindowWork,
  object: ResourceInstance,
  reporter: StepReporter,
): Promise<void> {
  const props = await windowProps(run, decision, object, reporter);
  await openWindow(run, object, props, reporter);
  const changed = await Promise.all(staged.changed.map(async (each): Promise<StagedChange> => {
    const { props: wanted } = await run.desired(each, reporter).catch(() => each.desired);
    const before = each.current && asObserved(each.current);
    return { before, after: mapValues(each.target, (value, key) => hasUnknown(value) ? wanted[key] : value) };
  }));
  const changes = [...changed, ...staged.deleted.map((each) => ({ before: asObserved(each) }))];
  const ctx = stepContext(run, object, reporter);
  const outputs = await object.type.behaviour.window!.checkpoint!(ctx, { ...subjectOf(object), props }, changes);
  await run.save(object, withOutcome(object.record, { outputs }));
}

export async function closeAfterChanges(
  run: Run,
  { decision, staged }: WindowWork,
  object: ResourceInstance,
  reporter: StepReporter,
): Promise<Result> {
  const props = await windowProps(run, decision, object, reporter);
  if (!hasRunForTriggers(object, props)) {
    await Promise.all(staged.changed.map((each) => markDirty(run, each)));
    // A delete may have been undone too, so its record returns. If it was not, the next plan finds the object gone.
    await Promise.all(
      staged.deleted.filter((each) => !run.inventory.has(each)).map((each) => run.save(each, each.record)),
    );
  }
  return await closeWindow(run, object, props, reporter);
}

/** Takes a machine out of service for its restart, or puts it back, through the window of the object that serves it. */
export async function aroundRestart(
  run: Run,
  work: Work & { kind: "suspend" | "restore" },
  reporter: StepReporter,
): Promise<Result> {
  const { object } = work;
  if (!run.inventory.has(object)) return "unchanged";
  await run.renewAccess(object, run.inventory.borrowedBy(object));
  if (work.kind === "restore") return await closeWindow(run, object, observed(object), reporter);
  // If an earlier run left the machine out of service, restarting it costs no capacity.
  if (!object.record.window) await awaitPeers(run, work, reporter);
  await openWindow(run, object, observed(object), reporter, work.member.record.id);
  return "done";
}

async function awaitPeers(
  run: Run,
  { object, member, siblings }: Work & { kind: "suspend" },
  reporter: StepReporter,
): Promise<void> {
  const ctx = stepContext(run, object, reporter);
  const others = siblings.filter((each) => each !== object && run.inventory.has(each)).map(asObserved);
  try {
    await object.type.behaviour.window!.awaitPeers?.(ctx, asObserved(object), member.record.id!, others);
  } catch (cause) {
    if (ctx.signal.aborted) throw cause;
    throw new DavitError(
      `${messageOf(cause)}\n${member.record.address} was left in service, since one that serves with it is not ` +
        "healthy. Mend that one, or restart it first with --target, and apply again.",
      { cause },
    );
  }
}

function asObserved(object: ResourceInstance): Subject<Props, Props> {
  return { ...subjectOf(object), props: observed(object) };
}

/** The props for the window. If they can no longer be evaluated, the planned ones are used, so that it still closes. */
async function windowProps(
  run: Run,
  decision: Decision,
  object: ResourceInstance,
  reporter: StepReporter,
): Promise<Props> {
  const desired = await run.desired(decision, reporter).catch(() => decision.desired);
  await run.renewAccess(object, desired);
  const { after, before } = diff(decision.node, desired, object, run.inventory.outputs, true);
  return knownOr(after, before);
}

/** Whether the object's handlers have run for its staged triggers as they are now. */
function hasRunForTriggers({ type, record }: ResourceInstance, props: Props): boolean {
  return type.props.keys().every((key) => stagedTypes(type, key).length === 0 || equal(record.props[key], props[key]));
}

/** A staged change may have been undone. Marking it dirty makes the next plan show it as unfinished, not as drift. */
async function markDirty(run: Run, { current, differences }: Decision): Promise<void> {
  if (!current || !run.inventory.has(current) || current.record.revision === current.stored?.revision) return;
  const keys = differences.filter(({ effect }) => effect === "update").map(({ key }) => key);
  await run.save(current, { ...current.record, dirty: sorted([...current.record.dirty, ...keys]) });
}
