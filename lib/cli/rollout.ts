/** Lock, plan, show, ask, apply: the routine of every command that changes objects. */
import { ApplyError } from "../apply/events.ts";
import { guard } from "../plan/guard.ts";
import type { Plan } from "../plan/plan.ts";
import type { Site } from "../site/site.ts";
import type { CliContext } from "./command.ts";
import { allowanceOf, selectionOf } from "./options.ts";
import type { Rollout } from "./plugin.ts";
import { Progress } from "./progress.ts";
import { renderPlan, viewOf } from "./render/plan.ts";
import { renderSummary } from "./render/summary.ts";
import { renderValues } from "./render/values.ts";
import { styled } from "./text.ts";

/** @param restore Gives a plan that was made earlier, instead of a new one. */
export async function rollOut(
  context: CliContext,
  { selection = selectionOf(context), allow = [], question = "Apply this plan?" }: Rollout,
  restore?: (site: Site) => Promise<Plan>,
): Promise<void> {
  const { flags, system, out, signal } = context;
  const site = await context.open(selection.destroy ? "state" : "code");
  // The lock comes first, so that nobody writes between the plan that was shown and its apply.
  await using _ = flags.has("plan-only") ? undefined : await context.lock();
  const plan = await whileReading(context, restore?.(site) ?? site.plan({ ...selection, signal }));

  const asks = plan.changes.length > 0 && !flags.has("plan-only");
  if (flags.has("json")) out.json({ time: new Date().toISOString(), type: "plan", ...plan }, "event");
  else out.print(renderPlan(plan, viewOf(context)));
  // If the plan went to a file or a program, show it on the terminal too before asking.
  const unseen = flags.has("json") || (!system.stdout.isTerminal && system.stderr.isTerminal);
  if (asks && unseen && system.stdin.isTerminal && !flags.has("yes")) out.note(renderPlan(plan, viewOf(context)));
  if (flags.has("plan-only")) return;

  if (flags.has("yes")) guard(plan, allowanceOf(flags, allow));
  if (asks) await context.confirm(question);
  // A plan with no changes is applied too: it may record outputs, or what depends on what.
  await apply(context, site, plan);
}

/** Shows a status on a terminal while the plan is being made. */
export async function whileReading<T>({ out }: CliContext, work: Promise<T>): Promise<T> {
  out.status([styled("dim", "Reading what is deployed…")]);
  return await work.finally(() => out.status([]));
}

async function apply(context: CliContext, site: Site, plan: Plan): Promise<void> {
  const { flags, out, signal } = context;
  // The user has confirmed by now, or `guard` has checked the flags.
  const allow = { replace: true, delete: true };
  if (flags.has("json")) {
    await site.apply(plan, { signal, allow, onEvent: (event) => out.json(event, "event") });
    return;
  }

  const run = async (): ReturnType<Site["apply"]> => {
    using progress = new Progress(context, plan);
    return await site.apply(plan, { signal, allow, onEvent: (event) => progress.onEvent(event) });
  };
  const summary = await run().catch((error) => {
    if (error instanceof ApplyError) out.print(renderSummary(error.summary, flags.has("verbose")));
    throw error;
  });
  if (plan.changes.length + plan.outputs.length > 0) out.print(renderSummary(summary, flags.has("verbose")));
  const outputs = renderValues(await site.outputs(), viewOf(context), "    ");
  if (outputs.length > 0) out.print(["", styled("bold", "Outputs:"), ...outputs]);
}
