/** Detaches an object from a target that is about to be deleted. */
import { someLeaf } from "../model/values.ts";
import type { Work } from "../plan/step.ts";
import { nameIn, observed, subjectOf } from "../runtime/instance.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import { stepContext } from "./context.ts";
import { isSpared } from "./remove.ts";
import type { Result, Run } from "./run.ts";

export async function release(run: Run, work: Work & { kind: "release" }, reporter: StepReporter): Promise<Result> {
  const { object, prop, target } = work;
  const isIt = (link: { prop: string; token: string }): boolean =>
    link.prop === prop && link.token === target.record.token;
  const edges = run.plan.decisions.get(object.record.address)?.node.edges ?? [];
  const stays = isSpared(run, target) &&
    edges.some((edge) => edge.prop === prop && edge.target.address === target.record.address);
  if (stays || !run.inventory.has(object) || !object.record.links.some(isIt)) return "unchanged";
  const { revision, dirty } = object.record;
  await run.save(object, { ...object.record, revision: revision + 1, dirty: [...new Set([...dirty, prop])] });

  const ctx = stepContext(run, object, reporter);
  const name = nameIn(object, prop, target);
  await object.type.behaviour.release![prop]!(ctx, { ...subjectOf(object), props: observed(object) }, [name]);
  const value = without(observed(object)[prop], name);
  if (object.live) object.live = { ...object.live, props: { ...object.live.props, [prop]: value } };
  const { props, links } = object.record;
  await run.save(object, {
    ...object.record,
    props: { ...props, [prop]: value },
    links: links.filter((link) => !isIt(link)),
    dirty,
  });
  return "done";
}

/** A prop's value after releasing an id: a list without the items that contain it, or else undefined. */
function without(value: unknown, id: unknown): unknown {
  return Array.isArray(value) ? value.filter((item) => !someLeaf(item, (leaf) => leaf === id)) : undefined;
}
