/** Writes the ownership marks of objects that exist. */
import { deletedParent } from "../plan/removals.ts";
import { type ResourceInstance, subjectOf } from "../runtime/instance.ts";
import { RETAINED } from "../runtime/ownership.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import type { Run } from "./run.ts";

export async function putMark(
  run: Run,
  object: ResourceInstance,
  reporter: StepReporter,
  token = object.record.token,
): Promise<void> {
  await object.type.behaviour.mark?.(run.runtime.context(object.session!, reporter), { ...subjectOf(object), token });
}

/** Marks the object as retained, so that it is never mistaken for one whose record was lost. */
export async function markRetained(run: Run, object: ResourceInstance, reporter: StepReporter): Promise<void> {
  const stays = !deletedParent(object, run.plan.removed, run.inventory) && !object.live?.broken;
  if (stays && object.live?.mark?.owner) await putMark(run, object, reporter, RETAINED);
}
