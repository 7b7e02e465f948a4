/** Hands each kind of step to the code that does it. */
import type { Step, Work } from "../plan/step.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import { adopt, resume } from "./adopt.ts";
import { create } from "./create.ts";
import { putMark } from "./mark.ts";
import { record } from "./record.ts";
import { release } from "./release.ts";
import { remove } from "./remove.ts";
import type { Result, Run } from "./run.ts";
import { trade } from "./trade.ts";
import { update } from "./update.ts";
import { aroundRestart, closeAfterChanges, openForStaged } from "./window_steps.ts";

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
  return await run.alone(object, async () => await performOn(run, work, object, reporter) ?? "done");
}

function performOn(
  run: Run,
  work: Work,
  object: ResourceInstance,
  reporter: StepReporter,
): Promise<Result | void> | void {
  switch (work.kind) {
    case "resume":
      return resume(run, work.decision, reporter);
    case "mark":
      return putMark(run, object, reporter);
    case "update":
      return update(run, work, object, reporter);
    case "record":
      return record(run, work.decision, object, reporter);
    case "reread":
      return run.reread(object);
    case "open":
      return openForStaged(run, work, object, reporter);
    case "close":
      return closeAfterChanges(run, work, object, reporter);
    case "suspend":
    case "restore":
      return aroundRestart(run, work, reporter);
    case "release":
      return release(run, work, reporter);
    case "trade":
      return trade(run, work, object, reporter);
    case "delete":
    case "forget":
      return remove(run, object, work.kind, reporter);
  }
}
