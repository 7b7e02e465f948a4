/** The first half of a swap: releases the old value. The object's handler sets the new one afterwards. */
import { textsOf } from "../model/evaluate.ts";
import { difference, sorted } from "../model/values.ts";
import type { Work } from "../plan/step.ts";
import { observed, type ResourceInstance, subjectOf } from "../runtime/instance.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import { stepContext } from "./context.ts";
import type { Result, Run } from "./run.ts";

export async function trade(
  run: Run,
  { decision, prop, partners }: Work & { kind: "trade" },
  object: ResourceInstance,
  reporter: StepReporter,
): Promise<Result> {
  const props = observed(object);
  const wanted = (await run.desired(decision, reporter)).props[prop];
  const held = props[prop];
  const lost = Array.isArray(held) ? difference(held, Array.isArray(wanted) ? wanted : []).removed : [held];
  const { revision, dirty } = object.record;
  await run.save(object, { ...object.record, revision: revision + 1, dirty: sorted([...dirty, prop]) });

  const terms = { wanted, partners: partners.map(({ record }) => record.id!) };
  const release = object.type.behaviour.release![prop]!;
  await release(stepContext(run, object, reporter), { ...subjectOf(object), props }, [...textsOf(lost)], terms);
  const kept = Array.isArray(held) ? difference(lost, held).added : undefined;
  object.live = { ...object.live, props: { ...object.live?.props, [prop]: kept } };
  await run.save(object, { ...object.record, props: { ...object.record.props, [prop]: kept } });
  return "done";
}
