/** What a reader of the plan should know, and its changes do not show. */
import { placeOf } from "../../model/declaration.ts";
import { isUnused } from "../../runtime/instance.ts";
import { formatProblem } from "../../util/errors.ts";
import { some } from "../../util/suggest.ts";
import type { ExecutionPlan } from "../planner.ts";
import { suggestMoves } from "../renames.ts";
import type { Step } from "../step.ts";

export function listWarnings(plan: ExecutionPlan): string[] {
  const { removed, deferred, selection, graph, steps } = plan;
  const lost = [...removed.keys()].filter((object) =>
    removed.get(object) === "delete" && object.type.behaviour.loses && !isUnused(object)
  );
  const message = "It is declared, but no export reaches it, so it is not deployed.";
  return [
    ...(selection.destroy ? [] : graph.unexported).map((each) => formatProblem({ ...placeOf(each), message })),
    ...plan.warnings,
    ...suggestMoves(plan),
    ...earlyTriggers(steps),
    ...lost.map(({ record, type }) => `${record.address}: ${type.behaviour.loses} will be lost.`),
    ...outages(plan),
    ...deferred.map(({ record }) => `${record.address} (${record.id}) stays for now: something excluded relies on it.`),
  ];
}

function outages({ deletedFirst, steps }: ExecutionPlan): string[] {
  const down = [...deletedFirst].filter((object) => !isUnused(object)).map(({ record }) => record.address);
  const releases = steps.flatMap(({ work }) => work.kind === "release" && deletedFirst.has(work.target) ? [work] : []);
  const traders = [...new Set(steps.filter(({ work }) => work.kind === "trade").map(({ address }) => address))];
  return [
    down.length > 0 && `Expect an outage: ${some(down)} will be deleted before being made again.`,
    ...releases.map(({ object, target }) => `${object.record.address} is without ${target.record.address} meanwhile.`),
    traders.length > 0 && `Expect a short gap: ${some(traders)} let go of what they trade before taking the new.`,
  ].filter((line) => line !== false);
}

/** Staged triggers that change ahead of their window, because something before it depends on them. */
function earlyTriggers(steps: readonly Step[]): string[] {
  if (!steps.some(({ work }) => work.kind === "open")) return [];
  const waitsForWindow = new Set(
    steps.flatMap(({ address, after }) =>
      [...after].filter(({ work }) => work.kind === "open").map((open) => `${open.address} ${address}`)
    ),
  );
  return steps.flatMap(({ address, work }) => {
    if (work.kind !== "open" || work.decision.action !== "update") return [];
    return work.staged.changed.filter(({ node }) => !waitsForWindow.has(`${address} ${node.address}`)).map(({ node }) =>
      `${node.address} changes before the turn of ${address}, and cannot be taken back: ` +
      "something that comes earlier depends on it."
    );
  });
}
