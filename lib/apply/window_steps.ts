/** The steps that only open or close a window. */
import { equal, type Props, sorted } from "../model/values.ts";
import { observed, type ResourceInstance, subjectOf } from "../runtime/instance.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import type { Decision } from "../plan/decision.ts";
import { diff } from "../plan/diff.ts";
import { stagedTypes } from "../plan/staged.ts";
import type { Work } from "../plan/step.ts";
import { stepContext } from "./context.ts";
import type { Result, Run } from "./run.ts";
import { knownOr } from "./update.ts";
import { closeWindow, openWindow } from "./window.ts";

export async function openForStaged(
  run: Run,
  decision: Decision,
  object: ResourceInstance,
  reporter: StepReporter,
): Promise<void> {
  const props = await windowProps(run, decision, object, reporter);
  await openWindow(run, object, props, reporter);
  await object.type.behaviour.window!.checkpoint!(stepContext(run, object, reporter), { ...subjectOf(object), props });
}

export async function closeAfterChanges(
  run: Run,
  { decision, staged }: Work & { kind: "open" | "close" },
  object: ResourceInstance,
  reporter: StepReporter,
): Promise<Result> {
  const props = await windowProps(run, decision, object, reporter);
  if (!hasRunForTriggers(object, props)) await Promise.all(staged.changed.map((each) => markDirty(run, each)));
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
  await openWindow(run, object, observed(object), reporter, work.member.record.id);
  return "done";
}

/** What the object should be. A window is closed even if that can no longer be worked out. */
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

/** A staged change may have been taken back, so the next plan finds it unfinished and not changed outside Davit. */
async function markDirty(run: Run, { current, differences }: Decision): Promise<void> {
  if (!current || !run.inventory.has(current) || current.record.revision === current.stored?.revision) return;
  const keys = differences.filter(({ effect }) => effect === "update").map(({ key }) => key);
  await run.save(current, { ...current.record, dirty: sorted([...current.record.dirty, ...keys]) });
}
