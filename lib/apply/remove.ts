/** Takes an object out of state: by deleting it, or by forgetting one that is retained. */
import { isUncertain } from "../calls/call.ts";
import type { StepContext } from "../model/context.ts";
import type { Props } from "../model/values.ts";
import { observed, type ResourceInstance, subjectOf } from "../runtime/instance.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import { stepContext } from "./context.ts";
import { markRetained } from "./mark.ts";
import { MOST_TRIES, type Result, type Run } from "./run.ts";
import { closeWindow } from "./window.ts";

export async function remove(
  run: Run,
  object: ResourceInstance,
  action: "delete" | "forget",
  reporter: StepReporter,
): Promise<Result> {
  if (isSpared(run, object)) return "unchanged";
  if (!run.hasTwin(object)) {
    await run.renewAccess(object, run.inventory.borrowedBy(object));
    if (action === "delete") await destroy(run, object, reporter);
    else {
      await closeWindow(run, object, observed(object), reporter);
      await markRetained(run, object, reporter);
    }
  }
  await run.drop(object);
  return "done";
}

/** Whether the object's tentative replacement was skipped, or still may be. */
export function isSpared({ plan: { decisions, deletedFirst }, inventory }: Run, object: ResourceInstance): boolean {
  const { address } = object.record;
  return Boolean(decisions.get(address)?.tentative) && !deletedFirst.has(object) &&
    inventory.current(address) === object;
}

async function destroy(run: Run, object: ResourceInstance, reporter: StepReporter): Promise<void> {
  const parentIsGoing = run.inventory.isOutOfReach(object) ||
    run.inventory.vanishesWith(object).some((parent) =>
      run.plan.removed.get(parent) === "delete" && !isSpared(run, parent)
    );
  // Skip the delete if a record that stays covers the same things.
  if (!parentIsGoing && (await run.footprints.overlap(object, "staying")).twin) return;
  const current = run.inventory.current(object.record.address);
  const successor = current !== object && current?.type === object.type ? subjectOf(current) : undefined;
  const ctx = { ...stepContext(run, object, reporter), parentIsGoing, successor };
  const unprotected = run.plan.unprotected.has(object) ? await liftProtection(ctx, object) : {};
  for (let tries = 1;; tries++) {
    try {
      // The delete gets the live props, since it has to detach what is attached now.
      return await object.type.behaviour.delete?.(ctx, {
        ...subjectOf(object),
        props: { ...observed(object), ...unprotected },
      });
    } catch (error) {
      if (!isUncertain(error) || tries === MOST_TRIES || !object.type.behaviour.read) throw error;
      const live = await ctx.read();
      if (!live) return;
      object.live = live;
    }
  }
}

/** Returns the props that it set. Nothing is recorded, so an interrupted run leaves the next the same plan. */
async function liftProtection(ctx: StepContext<Props, Props, unknown>, object: ResourceInstance): Promise<Props> {
  const { off } = object.type.behaviour.protection!;
  const before = observed(object);
  const update = {
    ...subjectOf(object),
    before,
    planned: before,
    props: { ...before, ...off },
    changed: (key: string) => key in off,
  };
  for (const handler of object.type.handlers) if (handler.keys.some(update.changed)) await handler.run(ctx, update);
  return off;
}
