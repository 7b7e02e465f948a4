/** Takes an object out of state, or a reference out of an object. */
import { isUncertain } from "../calls/call.ts";
import type { StepContext } from "../model/definition.ts";
import { type Props, someLeaf } from "../model/values.ts";
import type { Work } from "../plan/step.ts";
import { nameIn, observed, type ResourceInstance, subjectOf } from "../runtime/instance.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import { stepContext } from "./context.ts";
import { markRetained } from "./mark.ts";
import { MOST_TRIES, type Result, type Run } from "./run.ts";
import { closeWindow } from "./window.ts";

export async function remove(
  run: Run,
  object: ResourceInstance,
  action: "delete" | "forget",
  reporter: StepReporter,
): Promise<Result> {
  const { type } = object;
  if (isSpared(run, object)) return "unchanged";
  if (!run.hasTwin(object)) {
    await run.renewAccess(object, run.inventory.borrowedBy(object));
    if (action === "forget" || !type.behaviour.window?.endsWithObject) {
      await closeWindow(run, object, observed(object), reporter);
    }
    if (action === "delete") await destroy(run, object, reporter);
    else await markRetained(run, object, reporter);
  }
  await run.drop(object);
  return "done";
}

/** Its replacement has turned out to be needless, or still may. */
function isSpared({ plan: { decisions, deletedFirst }, inventory }: Run, object: ResourceInstance): boolean {
  const { address } = object.record;
  return Boolean(decisions.get(address)?.tentative) && !deletedFirst.has(object) &&
    inventory.current(address) === object;
}

async function destroy(run: Run, object: ResourceInstance, reporter: StepReporter): Promise<void> {
  const parentIsGoing = run.inventory.isOutOfReach(object) ||
    run.inventory.vanishesWith(object).some((parent) =>
      run.plan.removed.get(parent) === "delete" && !isSpared(run, parent)
    );
  // Another record may stand for the very same things, under another spelling.
  if (!parentIsGoing && (await run.footprints.overlap(object, "staying")).twin) return;
  const current = run.inventory.current(object.record.address);
  const successor = current !== object && current?.type === object.type ? subjectOf(current) : undefined;
  const ctx = { ...stepContext(run, object, reporter), parentIsGoing, successor };
  const unprotected = run.plan.unprotected.has(object) ? await liftProtection(ctx, object) : {};
  for (let tries = 1;; tries++) {
    try {
      // What is attached now matters more than what was applied.
      return await object.type.behaviour.delete?.(ctx, {
        ...subjectOf(object),
        props: { ...observed(object), ...unprotected },
      });
    } catch (error) {
      if (!isUncertain(error) || tries === MOST_TRIES || !object.type.behaviour.read) throw error;
      const live = await ctx.read();
      if (!live) return;
      object.live = live;
    }
  }
}

/** Returns the props that it has set. Nothing is recorded: a run that ends here leaves the same plan to the next. */
async function liftProtection(ctx: StepContext<Props, Props, unknown>, object: ResourceInstance): Promise<Props> {
  const { off } = object.type.behaviour.protection!;
  const before = observed(object);
  const update = {
    ...subjectOf(object),
    before,
    planned: before,
    props: { ...before, ...off },
    changed: (key: string) => key in off,
  };
  for (const handler of object.type.handlers) if (handler.keys.some(update.changed)) await handler.run(ctx, update);
  return off;
}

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

/** A prop once it has let go of an id: a list without the items that name it, or else nothing. */
function without(value: unknown, id: unknown): unknown {
  return Array.isArray(value) ? value.filter((item) => !someLeaf(item, (leaf) => leaf === id)) : undefined;
}
