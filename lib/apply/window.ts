/** Opens and closes a type's window. What closing it must restore is recorded before it opens. */
import type { Json, Props } from "../model/values.ts";
import { type ResourceInstance, subjectOf, withOutcome } from "../runtime/instance.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import { stepContext } from "./context.ts";
import type { Result, Run } from "./run.ts";

/** @param restarting The id of a machine that the object serves, if its restart is the reason. */
export async function openWindow(
  run: Run,
  object: ResourceInstance,
  props: Props,
  reporter: StepReporter,
  restarting?: string,
): Promise<void> {
  if (run.opened.has(object)) return;
  const window = object.type.behaviour.window!;
  const ctx = stepContext(run, object, reporter);
  const subject = { ...subjectOf(object), props };
  // Keep the duty of an earlier run, which saw the original state. Still open the window: that run may not have.
  const opened = object.record.window ?? { duty: await window.duty(ctx, subject, restarting), restarting };
  await run.save(object, { ...object.record, window: opened });
  run.opened.add(object);
  await window.open(ctx, subject, opened.duty as Json);
}

/** @param props What the object should be. */
export async function closeWindow(
  run: Run,
  object: ResourceInstance,
  props: Props,
  reporter: StepReporter,
): Promise<Result> {
  const { window } = object.type.behaviour;
  if (!window || !object.record.window) return "unchanged";
  run.opened.delete(object);
  const ctx = stepContext(run, object, reporter);
  try {
    await window.close(ctx, { ...subjectOf(object), props }, object.record.window.duty as Json);
  } catch (error) {
    // Reread for the summary, but report the original failure.
    if (window.affects) await run.reread(object).catch(() => {});
    throw error;
  }
  const live = window.affects && await ctx.read();
  await run.save(object, { ...withOutcome(object.record, live ?? {}), window: undefined });
  return "done";
}
