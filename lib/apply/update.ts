/** Runs one handler on an object that exists. */
import { isUncertain } from "../calls/call.ts";
import type { Outcome } from "../model/subject.ts";
import { equal, hasUnknown, mapValues, pick, type Props, sorted } from "../model/values.ts";
import { diff, owedAfterCreate } from "../plan/diff.ts";
import type { UpdateWork } from "../plan/step.ts";
import { nameIn, observed, type ResourceInstance, subjectOf, withOutcome, withSecrets } from "../runtime/instance.ts";
import { type Desired, linksOf, maskedAfter, stillUnverified } from "../runtime/recording.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import { DavitError } from "../util/errors.ts";
import { stepContext } from "./context.ts";
import { MOST_TRIES, type Result, type Run } from "./run.ts";
import { openWindow } from "./window.ts";

interface Task {
  readonly keys: readonly string[];
  readonly before: Props;
  readonly planned: Props;
  readonly after: Props;
}

export async function update(
  run: Run,
  work: UpdateWork,
  object: ResourceInstance,
  reporter: StepReporter,
): Promise<Result> {
  const { decision, handler } = work;
  const desired = await run.desired(decision, reporter);
  await run.renewAccess(object, desired);
  let task = taskFor(run, work, object, desired);
  if (task.keys.length === 0 && await rereadUses(run, work, object)) task = taskFor(run, work, object, desired);
  if (task.keys.length === 0) return "unchanged";
  const { keys, after } = task;
  run.checkClaims(decision, after, object);

  // While the handler runs, the record links to both the old and the new targets, and marks its props as dirty.
  const links = linksOf(decision.node, run.inventory, (prop) => keys.includes(prop));
  const { record } = object;
  const isNew = (link: { prop: string; token: string }): boolean =>
    !record.links.some(({ prop, token }) => prop === link.prop && token === link.token);
  // Settings say how to undo an effect. Record them first, so that they can be fixed even if the handler keeps failing.
  const settings = object.type.behaviour.effects ? object.type.settingKeys.map((key) => [key, after[key]]) : [];
  await run.save(object, {
    ...withSecrets(object.type, record, desired.secret, desired.masks),
    props: { ...record.props, ...Object.fromEntries(settings) },
    revision: record.revision + 1,
    given: sorted([...record.given, ...keys]),
    dirty: sorted([...record.dirty, ...keys]),
    unverified: stillUnverified(record, (key) => !keys.includes(key)),
    links: [...record.links, ...links.filter(isNew).map((link) => ({ ...link, pending: true }))],
  });
  if (handler.inWindow) await openWindow(run, object, after, reporter);
  const outcome = await runHandler(run, work, object, task, reporter) ?? {};

  const applied = Object.fromEntries(keys.map((key) => [key, after[key]]));
  const lingers = ({ token }: { token: string }): boolean =>
    work.lingering.some(({ target }) => target.record.token === token);
  if (object.live) object.live = { ...object.live, props: { ...object.live.props, ...applied } };
  if (outcome.id) run.runtime.made(outcome.id);
  const reread = handler.affects && !outcome.outputs && !outcome.id ? await run.runtime.read(object) : undefined;
  await run.save(object, {
    ...withOutcome(object.record, reread ?? outcome),
    ...outcome.id && { at: run.runtime.environment.clock.now() },
    props: { ...object.record.props, ...applied },
    masked: maskedAfter(object.record.masked, desired, (key) => keys.includes(key)),
    dirty: object.record.dirty.filter((key) => !keys.includes(key)),
    links: [...object.record.links.filter((link) => !keys.includes(link.prop) || lingers(link)), ...links],
  });
  return "done";
}

/**
 * A new object can have the name of one that was just deleted, and that delete may have changed the props that name it.
 * Reads those props again, and returns whether there are any.
 */
async function rereadUses(run: Run, { decision, handler }: UpdateWork, object: ResourceInstance): Promise<boolean> {
  const { live } = object;
  if (!live || run.made.has(object)) return false;
  const props = decision.node.edges.filter(({ kind, prop, target }) =>
    kind === "value" && handler.keys.includes(prop) && prop in live.props &&
    run.made.has(run.inventory.current(target.address)!)
  ).map(({ prop }) => prop);
  const now = props.length > 0 ? await run.runtime.read(object) : undefined;
  if (now) object.live = { ...live, props: { ...live.props, ...pick(now.props, (key) => props.includes(key)) } };
  return now !== undefined;
}

/** What is left of the planned change now that its unknowns are known. It is never more than was planned. */
function taskFor(
  run: Run,
  { decision, handler, lingering }: UpdateWork,
  object: ResourceInstance,
  desired: Desired,
): Task {
  const { node } = decision;
  const justMade = run.made.has(object);
  const result = diff(node, desired, object, run.inventory.outputs, justMade);
  const planned = justMade ? owedAfterCreate(node, desired) : decision.differences.map(({ key }) => key);
  const differences = result.differences.filter(({ key }) => handler.keys.includes(key) && planned.includes(key));
  for (const { key, after, effect, refusal } of differences) {
    if (refusal) throw new DavitError(refusal);
    if (hasUnknown(after)) throw new DavitError(`${key} depends on a resource that does not exist yet.`);
    if (effect === "replace") {
      throw new DavitError(`${key} turns out to need a replacement, which the plan did not show. Plan again.`);
    }
  }
  const after = knownOr(result.after, result.before);
  for (const { prop, target } of lingering) {
    // A target that had to be deleted first has been released already.
    const isHeld = object.record.links.some((link) => link.prop === prop && link.token === target.record.token);
    if (isHeld) after[prop] = sorted([...after[prop] as unknown[], nameIn(object, prop, target)]);
  }
  const shown = Object.fromEntries(justMade ? [] : decision.differences.map(({ key, before }) => [key, before]));
  const { before } = result;
  return { keys: differences.map(({ key }) => key), before, planned: { ...before, ...shown }, after };
}

/** Unknown props, which a later step sets, keep their current values. */
export function knownOr(props: Props, fallback: Props): Props {
  return mapValues(props, (value, key) => hasUnknown(value) ? fallback[key] : value);
}

async function runHandler(
  run: Run,
  { handler, lingering }: UpdateWork,
  object: ResourceInstance,
  { keys, before, planned, after }: Task,
  reporter: StepReporter,
): Promise<Outcome<Props> | void> {
  const ctx = stepContext(run, object, reporter);
  for (let tries = 1;; tries++) {
    try {
      return await handler.run(ctx, {
        ...subjectOf(object),
        props: after,
        before,
        planned,
        lingering: lingering.map(({ prop, target }) => nameIn(object, prop, target)),
        changed: (key) => keys.includes(key),
      });
    } catch (error) {
      if (!isUncertain(error) || tries === MOST_TRIES) throw error;
      // Retry only if a read can show how far the handler got.
      const live = await ctx.read();
      if (!live || !keys.every((key) => key in live.props)) throw error;
      object.record = withOutcome(object.record, live);
      before = { ...observed(object), ...live.props };
      if (keys.every((key) => equal(before[key], after[key]))) return { outputs: live.outputs };
    }
  }
}
