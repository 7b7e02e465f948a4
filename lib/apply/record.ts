/** The last step of each resource: its record is brought in line with the code. Most of the time it already is. */
import { textsOf } from "../model/evaluate.ts";
import { hasUnknown, sorted } from "../model/values.ts";
import type { Decision } from "../plan/decision.ts";
import { diff } from "../plan/diff.ts";
import { type ResourceInstance, withSecrets } from "../runtime/instance.ts";
import { declaredOptions, linksOf, maskedAfter, stillUnverified } from "../runtime/recording.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import type { Result, Run } from "./run.ts";

export async function record(
  run: Run,
  decision: Decision,
  object: ResourceInstance,
  reporter: StepReporter,
): Promise<Result> {
  const { node, session } = decision;
  const desired = await run.desired(decision, reporter);
  await run.renewAccess(object, desired);
  const old = object.record;
  const { differences, unmanaged } = diff(node, desired, object, run.inventory.outputs, true);
  // A value that became known too late for its step, or still awaits a release, is left for the next plan.
  const planned = new Set(decision.handlers.flatMap(({ keys }) => keys));
  const behind = differences.filter(({ key, effect }) =>
    effect !== "record" && (planned.has(key) || !run.made.has(object))
  );
  const isAsBefore = (key: string): boolean =>
    unmanaged.has(key) || hasUnknown(desired.props[key]) || behind.some((each) => each.key === key);

  const props = { ...old.props };
  for (const key of node.type.props.keys()) if (!isAsBefore(key)) props[key] = desired.props[key];
  const stillSecret = old.secret.props.filter(isAsBefore);
  const base = { ...old, secret: { ...old.secret, props: stillSecret, config: session.settings.secret } };
  const hidden = [
    ...textsOf([stillSecret.map((key) => props[key]), old.secret.outputs.map((key) => old.outputs[key])]),
  ];
  const masks = old.masks?.filter((mask) => hidden.some((text) => text.includes(mask)));
  await run.save(object, {
    ...withSecrets(node.type, { ...base, masks }, desired.secret, desired.masks),
    ...declaredOptions(node, session),
    status: "ready",
    props,
    masked: maskedAfter(old.masked, desired, (key) => !isAsBefore(key)),
    given: sorted([...desired.given, ...behind.map(({ key }) => key)]),
    dirty: old.dirty.filter((key) => behind.some((each) => each.key === key)),
    unverified: stillUnverified(old, (key) => behind.some((each) => each.key === key)),
    links: sorted([
      ...old.links.filter(({ prop, kind }) => isAsBefore(prop) && kind !== "order"),
      ...linksOf(node, run.inventory, () => true).filter(({ prop, kind }) => !isAsBefore(prop) || kind === "order"),
    ]),
  });
  return "done";
}
