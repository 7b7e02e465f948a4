/** Makes the plain data of a plan out of its execution plan. */
import { liesIn } from "../../model/provider.ts";
import { canonical, hasUnknown } from "../../model/values.ts";
import type { Session } from "../../runtime/sessions.ts";
import type { OutputValues } from "../../state/sealing.ts";
import { layers } from "../../util/dag.ts";
import { evaluateOutputs, outputChanges } from "../outputs.ts";
import type { Plan, PlannedStep } from "../plan.ts";
import type { ExecutionPlan } from "../planner.ts";
import { describeStep, isVisible, type Step } from "../step.ts";
import { listChanges } from "./changes.ts";
import { hintsFor } from "./hints.ts";
import { withSources } from "./sources.ts";
import { listWarnings } from "./warnings.ts";

type Description = Pick<Plan, "locations" | "changes" | "outputs" | "steps" | "warnings">;

/** `ids` holds the number of each step that is listed. */
export function describe(plan: ExecutionPlan, stored: OutputValues): Description & { ids: ReadonlyMap<Step, number> } {
  const { steps, ids } = listSteps(plan.steps);
  const { redactor } = plan.input.runtime.environment;
  return {
    locations: locationsOf(plan),
    changes: listChanges(plan).map((change) => {
      const hints = hintsFor(change, plan);
      const node = plan.graph.nodes.get(change.address);
      return {
        ...change,
        ...node?.lookups.length && { props: withSources(change.props, node.props) },
        ...hints && { hints },
      };
    }),
    outputs: withSources(outputChanges(stored, outputsAfter(plan, stored), redactor), plan.graph.outputs),
    steps,
    warnings: listWarnings(plan),
    ids,
  };
}

function outputsAfter(plan: ExecutionPlan, stored: OutputValues): OutputValues {
  const { input: { graph, runtime }, selection, limitedTo, outputs } = plan;
  const partial = Boolean(limitedTo || selection.target?.length || selection.exclude?.length);
  if (selection.destroy) return partial ? stored : {};
  const foreseen = Object.entries(evaluateOutputs(graph, outputs, runtime.environment.redactor));
  // In a narrowed plan, an unknown output may come from a resource outside it. Keep the stored value.
  return Object.fromEntries(
    foreseen.map(([name, output]) => [name, partial && hasUnknown(output.value) ? stored[name] : output]),
  );
}

/** The visible steps, and those through which one of them waits for another. */
function listSteps(all: readonly Step[]): { steps: PlannedStep[]; ids: Map<Step, number> } {
  const ids = new Map<Step, number>();
  if (!all.some(isVisible)) return { steps: [], ids };
  const inOrder = layers(all, ({ after }) => after).layers.flat();
  const awaited = new Set<Step>();
  for (const step of inOrder.toReversed()) {
    if (isVisible(step) || awaited.has(step)) {
      for (const earlier of step.after) awaited.add(earlier);
    }
  }
  const steps: PlannedStep[] = [];
  for (const step of inOrder) {
    const after = [...new Set([...step.after].flatMap((earlier) => ids.get(earlier) ?? []))].sort((a, b) => a - b);
    if (isVisible(step) || (awaited.has(step) && after.length > 1)) {
      const does = isVisible(step) ? describeStep(step) : undefined;
      ids.set(step, steps.push({ id: steps.length, address: step.address, does, after }) - 1);
    } else if (after.length === 1) ids.set(step, after[0]);
  }
  return { steps, ids };
}

function locationsOf({ decisions, inventory }: ExecutionPlan): Plan["locations"] {
  const sessions = new Set<Session | undefined>([...decisions.values(), ...inventory].map(({ session }) => session));
  const places = [...sessions].flatMap((session) =>
    session && Object.keys(session.location).length > 0
      ? [{ provider: session.provider, location: session.location }]
      : []
  );
  const distinct = [...new Map(places.map((place) => [canonical(place), place])).values()];
  // Leave out a global location, such as an account, if one inside it is listed.
  return distinct.filter((place) =>
    !distinct.some((other) =>
      other !== place && other.provider === place.provider && liesIn(other.location, place.location)
    )
  );
}
