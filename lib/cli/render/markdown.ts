/** A plan as a comment on a pull request. Text from users or clouds goes in code spans, so it cannot become markup. */
import type { Plan } from "../../plan/plan.ts";
import { count, hanging, harmless, type Line, paint } from "../text.ts";
import { describePlace, headlineOf, renderByScope, renderOutputs, tallyOf, type View } from "./plan.ts";

/** GitHub takes 65,536 characters, and a workflow may add a few of its own. */
const LONGEST = 60_000;

export function renderMarkdown(plan: Plan, view: View): string {
  const warnings = plan.warnings.flatMap((warning) => hanging("", warning));
  const page = (warnings: readonly Line[], body: readonly Line[], footnote?: string): string =>
    [
      `### Davit plan for ${code(plan.name)}`,
      code(describePlace(plan, view)),
      `**${tallyOf(plan)}**`,
      ...warnings.length > 0 ? ["Warnings:", fence("text", warnings)] : [],
      ...body.length > 0 ? [fence("diff", body)] : [],
      ...footnote ? [footnote] : [],
    ].join("\n\n") + "\n";

  const full = page(warnings, [...renderByScope(plan.changes, view).flat(), ...renderOutputs(plan, view)]);
  if (view.whole || full.length <= LONGEST) return full;
  // Changes that need permission come first, so that they are the last to be cut.
  const headlines = plan.changes.toSorted((a, b) => b.needs.length - a.needs.length).map(headlineOf);
  const listed = within(headlines, LONGEST * 0.7);
  const warned = within(warnings, LONGEST * 0.2);
  const cut = [
    "the values",
    ...listed.length < headlines.length ? [count(headlines.length - listed.length, "change")] : [],
    ...warned.length < warnings.length ? ["some warnings"] : [],
  ];
  return page(warned, listed, `Left out to fit a comment: ${cut.join(", ")}. \`--verbose\` shows all.`);
}

function within(lines: readonly Line[], room: number): Line[] {
  return lines.filter((line) => (room -= paint(line).length + 1) >= 0);
}

/** More backticks than the text has in a row. */
function ticksFor(text: string, least: number): string {
  return "`".repeat(text.matchAll(/`+/g).reduce((most, [run]) => Math.max(most, run.length + 1), least));
}

function code(text: string): string {
  const ticks = ticksFor(text, 1);
  const space = text.includes("`") ? " " : "";
  return ticks + space + harmless(text) + space + ticks;
}

function fence(language: string, lines: readonly Line[]): string {
  const text = lines.map((line) => paint(line)).join("\n");
  const ticks = ticksFor(text, 3);
  return `${ticks}${language}\n${text}\n${ticks}`;
}
