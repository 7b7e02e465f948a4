/** From a graph and its records to the steps that apply will walk. */
import type { ResourceInstance } from "../runtime/instance.ts";
import type { PlanInput } from "../runtime/refresh.ts";
import { type ChangeSet, collectChanges } from "./change_set.ts";
import { checkChanges } from "./checks.ts";
import { type Contents, readContents } from "./contents.ts";
import { decide } from "./decide.ts";
import { NOTHING_KNOWN } from "./knowledge.ts";
import { learnFromChanges, learnFromOrder } from "./learn.ts";
import { orderSteps, type StepOrder } from "./order/order.ts";
import { checkCloudProtection, checkHeldData } from "./protection.ts";
import { memoizeReads, withoutDiscarded } from "./reads.ts";
import type { Selection } from "./selection.ts";
import { checkGlobs } from "./targets.ts";

/** A plan as the engine holds it. Users see the plain data that `describe/` makes of it. */
export interface ExecutionPlan extends ChangeSet, StepOrder {
  /** Objects whose protection is turned off for their delete. */
  readonly unprotected: ReadonlySet<ResourceInstance>;
  readonly contents: Contents;
}

/** A later pass can learn something that alters an earlier one. Then all are run again, and no call is made twice. */
export async function makePlan(input: PlanInput, selection: Selection): Promise<ExecutionPlan> {
  checkGlobs(input, selection);
  const reads = memoizeReads(input, selection);
  let known = NOTHING_KNOWN;
  while (true) {
    const basis = withoutDiscarded(await reads.refresh(known.drawnIn), known.discarded);
    const decided = await decide(basis, known, reads);
    const changes = collectChanges(basis, decided);
    let learnt = learnFromChanges(known, changes);
    if (!learnt) {
      checkChanges(changes);
      const order = orderSteps(changes, known.traders);
      learnt = learnFromOrder(known, changes, order);
      if (!learnt) return await finish(changes, order);
    }
    known = learnt;
  }
}

/** The last checks. They need further reads, but alter no decision. */
async function finish(changes: ChangeSet, order: StepOrder): Promise<ExecutionPlan> {
  await checkHeldData(changes);
  const unprotected = await checkCloudProtection(changes);
  return { ...changes, ...order, unprotected, contents: await readContents(changes) };
}
