/** Hands each kind of step to the code that does it. */
import { equal, type Props, sorted } from "../model/values.ts";
import type { Decision } from "../plan/decision.ts";
import { diff } from "../plan/diff.ts";
import { stagedTypes } from "../plan/staging.ts";
import type { Step } from "../plan/step.ts";
import { type Incarnation, observed, subjectOf } from "../world/incarnation.ts";
import type { Voice } from "../world/world.ts";
import { stepContext } from "./context.ts";
import { adopt, create, resume } from "./create.ts";
import { putMark } from "./mark.ts";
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
      case "suspend":
      case "restore":
        if (!run.inventory.has(object)) return "unchanged";
        await run.renewAccess(object, run.inventory.borrowedBy(object));
        if (work.kind === "restore") return await closeWindow(run, object, observed(object), voice);
        await openWindow(run, object, observed(object), voice, work.member.record.id);
        return "done";
      case "reread":
        await run.reread(object);
        return "done";
      case "mark":
        await putMark(run, object, voice);
        return "done";
      case "resume":
        return await resume(run, work.decision, voice);
      case "open": {
        const props = await windowProps(run, work.decision, object, voice);
        await openWindow(run, object, props, voice);
        await object.type.does.window!.staging!.checkpoint(stepContext(run, object, voice), {
          ...subjectOf(object),
          props,
        });
        return "done";
      }
      case "close": {
        const props = await windowProps(run, work.decision, object, voice);
        const { changed } = work.staged;
        if (!hasTakenUp(object, props)) await Promise.all(changed.map((each) => doubt(run, each)));
        return await closeWindow(run, object, props, voice);
      }
      default:
        return await record(run, work.decision, object, voice);
    }
  });
}

/** What the object should be. A window is closed even if that can no longer be worked out. */
async function windowProps(run: Run, decision: Decision, object: Incarnation, voice: Voice): Promise<Props> {
  const desired = await run.desired(decision, voice).catch(() => decision.desired);
  await run.renewAccess(object, desired);
  const { after, before } = diff(decision.node, desired, object, run.inventory.outputs, true);
  return knownOr(after, before);
}

/** Whether the object's handlers have run for its staged triggers as they are now. */
function hasTakenUp({ type, record }: Incarnation, props: Props): boolean {
  return type.props.keys().every((key) => stagedTypes(type, key).length === 0 || equal(record.props[key], props[key]));
}

/** A staged change may have been taken back, so the next plan finds it unfinished and not changed outside Davit. */
async function doubt(run: Run, { current, differences }: Decision): Promise<void> {
  if (!current || !run.inventory.has(current) || current.record.revision === current.stored?.revision) return;
  const keys = differences.filter(({ effect }) => effect === "update").map(({ key }) => key);
  await run.save(current, { ...current.record, dirty: sorted([...current.record.dirty, ...keys]) });
}
