/** Waits for a new object to become usable. */
import type { Decision } from "../plan/decision.ts";
import { type ResourceInstance, withOutcome } from "../runtime/instance.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import { stepContext } from "./context.ts";
import type { Run } from "./run.ts";

export async function awaitUsable(
  run: Run,
  decision: Decision,
  object: ResourceInstance,
  reporter: StepReporter,
): Promise<void> {
  object.live = await stepContext(run, object, reporter).until(`${object.record.id} to be ready`);
  run.queueSave(object, finished(decision, withOutcome(object.record, object.live)));
}

/** Marks the record as ready, unless handlers still have to run. Then the chain's last step does. */
export function finished({ handlers }: Decision, record: ResourceInstance["record"]): ResourceInstance["record"] {
  return handlers.length === 0 ? { ...record, status: "ready" } : record;
}
