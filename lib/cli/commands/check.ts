import type { Drift } from "../../plan/drift.ts";
import { describeUnrecorded } from "../../plan/ownership.ts";
import { type CliContext, EXIT } from "../command.ts";
import { selectionOf } from "../options.ts";
import { viewOf } from "../render/plan.ts";
import { annotate, type Detail, renderChanges, renderOutput } from "../render/values.ts";
import { whileReading } from "../rollout.ts";
import { count, type Line, styled } from "../text.ts";
import { openForReading } from "./reading.ts";

export async function check(context: CliContext): Promise<number> {
  const { flags, out, signal } = context;
  const site = await openForReading(context);
  const { target, exclude } = selectionOf(context);
  const allTypes = !target?.length && !exclude?.length;
  const report = await whileReading(context, site.check({ target, exclude, signal, allTypes }));
  const { checked, drift, unfinished, unrecorded } = report;
  const lost = unrecorded.filter(({ retained }) => !retained);
  if (flags.has("json")) out.json(report);
  else {
    const findings = [
      ...drift.flatMap((each) => renderDrift(each, viewOf(context))),
      ...unrecorded.map((each) =>
        annotate(styled(each.retained ? "dim" : "red", `? ${each.address ?? each.type}`), describeUnrecorded(each))
      ),
      ...unfinished.map(({ address, what }) => annotate(styled("cyan", `… ${address}`), `unfinished: ${what}`)),
    ];
    const verdict = drift.length > 0
      ? `Drift: ${drift.length} of ${
        count(checked, "object")
      } changed outside Davit. \`davit plan\` shows the way back.`
      : lost.length > 0
      ? `Drift: state does not hold ${count(lost.length, "object")} of this deployment. See \`davit state recover\`.`
      : `No drift in ${count(checked, "object")}.`;
    const advice = unfinished.length > 0 ? ["The next apply finishes what is unfinished."] : [];
    out.print([...findings, ...findings.length > 0 ? [""] : [], styled("bold", verdict), ...advice]);
  }
  return drift.length + lost.length > 0 ? EXIT.pending : EXIT.done;
}

function renderDrift({ address, id, status, reason, output, props }: Drift, detail: Detail): Line[] {
  const headline = {
    changed: annotate(styled("yellow", `~ ${address}`), reason ?? "changed outside Davit"),
    broken: annotate(styled("red", `! ${address}`), `broken: ${reason}`),
    foreign: annotate(styled("red", `! ${address}`), `${reason}`),
    gone: annotate(styled("red", `- ${address}`), `${id} is gone`),
  }[status];
  return [headline, ...renderChanges(props, false, detail), ...renderOutput(output, detail)];
}
