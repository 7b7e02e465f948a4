/** Hands each kind of step to the code that does it. */
import { diff } from "../plan/diff.ts";
import type { Step } from "../plan/step.ts";
import { type Incarnation, observed } from "../world/incarnation.ts";
import type { Voice } from "../world/world.ts";
import { adopt, create, resume } from "./create.ts";
import { record } from "./record.ts";
import { release, remove } from "./remove.ts";
import type { Result, Run } from "./run.ts";
import { trade } from "./trade.ts";
import { knownOr, update } from "./update.ts";
import { closeWindow, openWindow } from "./window.ts";

/** The object that a step works on, as far as there is one yet. */
export function objectOf(run: Run, { work, address }: Step): Incarnation | undefined {
  return "object" in work ? work.object : run.inventory.current(address);
}

export async function perform(run: Run, step: Step, voice: Voice): Promise<Result> {
  const { work } = step;
  if (work.kind === "gate") return "done";
  if (work.kind === "create") return await create(run, work.decision, voice);
  if (work.kind === "adopt") return await adopt(run, work.decision, voice);
  const object = objectOf(run, step)!;
  return await run.alone(object, async () => {
    switch (work.kind) {
      case "update":
        return await update(run, work, object, voice);
      case "delete":
      case "forget":
        return await remove(run, object, work.kind, voice);
      case "release":
        return await release(run, work, voice);
      case "trade":
        return await trade(run, work, object, voice);
      case "drain":
      case "restore":
        if (!run.inventory.has(object)) return "unchanged";
        await run.renewAccess(object, run.inventory.borrowedBy(object));
        if (work.kind === "restore") return await closeWindow(run, object, observed(object), voice);
        await openWindow(run, object, observed(object), voice, work.member.record.id);
        return "done";
      case "reread":
        await run.reread(object);
        return "done";
      case "resume":
        return await resume(run, work.decision, voice);
      case "close": {
        // The window is closed even if what the object should be can no longer be worked out.
        const desired = await run.desired(work.decision, voice).catch(() => work.decision.desired);
        await run.renewAccess(object, desired);
        const { after, before } = diff(work.decision.node, desired, object, run.inventory.outputs, true);
        return await closeWindow(run, object, knownOr(after, before), voice);
      }
      default:
        return await record(run, work.decision, object, voice);
    }
  });
}
