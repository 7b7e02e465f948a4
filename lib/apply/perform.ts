/** Hands each kind of step to the code that does it. */
import { equal, type Props, sorted } from "../model/values.ts";
import { observed, type ResourceInstance, subjectOf } from "../runtime/instance.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import type { Decision } from "../plan/decision.ts";
import { diff } from "../plan/diff.ts";
import { stagedTypes } from "../plan/staged.ts";
import type { Step } from "../plan/step.ts";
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
export function objectOf(run: Run, { work, address }: Step): ResourceInstance | undefined {
  return "object" in work ? work.object : run.inventory.current(address);
}

export async function perform(run: Run, step: Step, reporter: StepReporter): Promise<Result> {
  const { work } = step;
  if (work.kind === "gate") return "done";
  if (work.kind === "create") return await create(run, work.decision, reporter);
  if (work.kind === "adopt") return await adopt(run, work.decision, reporter);
  const object = objectOf(run, step)!;
  return await run.alone(object, async () => {
    switch (work.kind) {
      case "update":
        return await update(run, work, object, reporter);
      case "delete":
      case "forget":
        return await remove(run, object, work.kind, reporter);
      case "release":
        return await release(run, work, reporter);
      case "trade":
        return await trade(run, work, object, reporter);
      case "suspend":
      case "restore":
        if (!run.inventory.has(object)) return "unchanged";
        await run.renewAccess(object, run.inventory.borrowedBy(object));
        if (work.kind === "restore") return await closeWindow(run, object, observed(object), reporter);
        await openWindow(run, object, observed(object), reporter, work.member.record.id);
        return "done";
      case "reread":
        await run.reread(object);
        return "done";
      case "mark":
        await putMark(run, object, reporter);
        return "done";
      case "resume":
        return await resume(run, work.decision, reporter);
      case "open": {
        const props = await windowProps(run, work.decision, object, reporter);
        await openWindow(run, object, props, reporter);
        await object.type.behaviour.window!.staging!.checkpoint(stepContext(run, object, reporter), {
          ...subjectOf(object),
          props,
        });
        return "done";
      }
      case "close": {
        const props = await windowProps(run, work.decision, object, reporter);
        const { changed } = work.staged;
        if (!hasTakenUp(object, props)) await Promise.all(changed.map((each) => doubt(run, each)));
        return await closeWindow(run, object, props, reporter);
      }
      default:
        return await record(run, work.decision, object, reporter);
    }
  });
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
function hasTakenUp({ type, record }: ResourceInstance, props: Props): boolean {
  return type.props.keys().every((key) => stagedTypes(type, key).length === 0 || equal(record.props[key], props[key]));
}

/** A staged change may have been taken back, so the next plan finds it unfinished and not changed outside Davit. */
async function doubt(run: Run, { current, differences }: Decision): Promise<void> {
  if (!current || !run.inventory.has(current) || current.record.revision === current.stored?.revision) return;
  const keys = differences.filter(({ effect }) => effect === "update").map(({ key }) => key);
  await run.save(current, { ...current.record, dirty: sorted([...current.record.dirty, ...keys]) });
}
