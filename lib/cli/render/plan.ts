/** A plan as text. */
import { sep } from "node:path";
import { groupByScope } from "../../model/address.ts";
import type { Location } from "../../model/provider.ts";
import type { Action, Change, Plan } from "../../plan/plan.ts";
import type { CliContext } from "../command.ts";
import { shorten } from "../files.ts";
import { count, hanging, type Line, type Style, styled } from "../text.ts";
import { withHints } from "./labels.ts";
import { annotate, type Detail, renderChanges, renderOutput } from "./values.ts";

export interface View extends Detail {
  readonly cwd: string;
}

export function viewOf({ cwd, flags, program }: CliContext): View {
  return { cwd, whole: flags.has("verbose"), formats: program.formats };
}

/** In the order of the closing line. */
export const ACTIONS: Readonly<Record<Action, { readonly symbol: string; readonly style: Style }>> = {
  create: { symbol: "+", style: "green" },
  adopt: { symbol: "←", style: "cyan" },
  move: { symbol: "→", style: "cyan" },
  update: { symbol: "~", style: "yellow" },
  replace: { symbol: "±", style: "magenta" },
  delete: { symbol: "-", style: "red" },
  forget: { symbol: "/", style: "dim" },
};

export function renderPlan(plan: Plan, view: View): Line[] {
  const { changes, warnings } = plan;
  const blocks: Line[][] = [
    [[styled("bold", plan.name), styled("dim", ` · ${describePlace(plan, view)}`)]],
    ...renderByScope(changes, view),
    renderOutputs(plan, view),
    warnings.flatMap((warning) =>
      hanging(styled("yellow", "Warning: "), warning.replaceAll(`(${view.cwd}${sep}`, "("))
    ),
    [styled("bold", tallyOf(plan))],
  ];
  return blocks.filter((block) => block.length > 0).flatMap((block, i) => i > 0 ? ["", ...block] : block);
}

export function describePlace({ stage, state, locations }: Plan, { cwd }: View): string {
  const places = locations.map(({ provider, location }) => `${provider} ${describeLocation(location)}`);
  return [`stage ${stage}`, shorten(state, cwd), ...places].join(" · ");
}

export function describeLocation(location: Location): string {
  return Object.values(location).filter(Boolean).join(" ");
}

/** One block for each scope. */
export function renderByScope(changes: readonly Change[], detail: Detail): Line[][] {
  return groupByScope(changes).map(([path, members]) => [
    ...path ? [styled("bold", `Scope ${path}:`)] : [],
    ...members.flatMap((change) => renderChange(change, detail)),
  ]);
}

export function renderChange(change: Change, detail: Detail): Line[] {
  const values = [...withHints(change, detail.whole), ...change.contents ?? []];
  return [
    headlineOf(change),
    ...renderChanges(values, change.action === "create", detail),
    ...renderOutput(change.output, detail),
  ];
}

export function headlineOf(change: Change): Line {
  const { symbol, style } = ACTIONS[change.action];
  const remark = remarkOn(change);
  return annotate(styled(style, `${symbol} ${change.address}`), remark ? styled("dim", remark) : undefined);
}

function remarkOn({ action, order, reason, from, id, needs }: Change): string {
  const what = {
    create: "",
    update: "",
    move: "",
    adopt: `adopt ${id}`,
    delete: `delete ${id ?? ""}`.trim(),
    forget: "forget",
    replace: order === "delete-first" ? "replace, old one first" : "replace",
  }[action];
  const why = what && reason ? `${what}${reason.startsWith("because") ? "," : ":"} ${reason}` : what || reason;
  return [from && `moved from ${from}`, why, needs.includes("reboot") && "restarts it"].filter(Boolean).join("; ");
}

export function renderOutputs({ outputs }: Plan, detail: Detail): Line[] {
  if (outputs.length === 0) return [];
  const fresh = outputs.every(({ before }) => before === undefined);
  return [styled("bold", "Changes to outputs:"), ...renderChanges(outputs, fresh, detail)];
}

export function tallyOf({ changes, outputs, selection }: Plan): string {
  const byAction = Object.groupBy(changes, ({ action }) => action);
  const parts = (Object.keys(ACTIONS) as Action[])
    .flatMap((action) => byAction[action] ? `${byAction[action].length} to ${action}` : []);
  if (parts.length > 0) return `Plan: ${parts.join(", ")}.`;
  if (outputs.length > 0) return `Plan: ${count(outputs.length, "output")} to change.`;
  return selection.destroy ? "Nothing to destroy." : "No changes.";
}
