/** Takes over an object that exists. */
import { type Decision, restarts } from "../plan/decision.ts";
import { diff, handlersFor } from "../plan/diff.ts";
import { describeOccupant } from "../plan/occupants.ts";
import { findAdoptee, isIdentified } from "../runtime/adoption.ts";
import { type Desired, newRecord } from "../runtime/recording.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import { DavitError } from "../util/errors.ts";
import { putMark } from "./mark.ts";
import { awaitUsable } from "./ready.ts";
import type { Result, Run } from "./run.ts";
import { update } from "./update.ts";

export async function adopt(run: Run, decision: Decision, reporter: StepReporter): Promise<Result> {
  const object = decision.current!;
  // Rebuild the links, since their targets may not have existed at plan time.
  const { links, generation } = newRecord(decision.node, decision.desired, decision.session, run.inventory, 0);
  await run.save(object, { ...object.record, links, generation });
  return await resume(run, decision, reporter);
}

/** Finishes a create or an adoption whose id is recorded. */
export async function resume(run: Run, decision: Decision, reporter: StepReporter): Promise<Result> {
  const object = decision.current!;
  await run.renewAccess(object, await run.desired(decision, reporter));
  if (object.record.adopted) await putMark(run, object, reporter);
  if (object.live?.pending) await awaitUsable(run, decision, object, reporter);
  return "done";
}

/**
 * Adopts the object that blocks a create, if the code says `adopt: true` and the plan could not look for it (as on a
 * machine that did not exist yet). Otherwise it fails.
 */
export async function adoptOccupant(
  run: Run,
  decision: Decision,
  desired: Desired,
  id: string,
  reporter: StepReporter,
): Promise<Result> {
  const { node, session } = decision;
  const mayAdopt = node.options.adopt === true && !isIdentified(node, decision.desired);
  const object = mayAdopt && await findAdoptee(node, desired, session, run.runtime, run.inventory);
  if (object) {
    const { differences } = diff(node, desired, object, run.inventory.outputs);
    const handlers = handlersFor(node, differences.map(({ key }) => key));
    const isGentle = differences.every(({ effect, refusal }) => effect !== "replace" && !refusal) &&
      !restarts(node, handlers) && !handlers.some(({ inWindow }) => inWindow);
    if (isGentle) {
      const adoption: Decision = { ...decision, action: "adopt", current: object, desired, differences, handlers };
      await adopt(run, adoption, reporter);
      for (const handler of handlers) {
        await update(run, { kind: "update", decision: adoption, handler, lingering: [] }, object, reporter);
      }
      run.made.add(object);
      return "done";
    }
  }
  throw new DavitError(describeOccupant(id, decision));
}
