/** Opens and closes a type's window. The duty to close it is on record before it opens. */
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
  // An earlier run's duty stands, since that run saw how things were before. It may not have got as far as opening.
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
    // The summary is to say how the object was left. The failure itself matters more than that.
    if (window.affects) await run.reread(object).catch(() => {});
    throw error;
  }
  const live = window.affects && await ctx.read();
  await run.save(object, { ...withOutcome(object.record, live ?? {}), window: undefined });
  return "done";
}
