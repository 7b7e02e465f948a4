/** Plans with no cloud, no credentials and no state. */
import { placeOf } from "../model/declaration.ts";
import type { Graph } from "../model/graph.ts";
import type { Node } from "../model/node.ts";
import { hasUnknown, Imagined, type Props } from "../model/values.ts";
import { describe } from "../plan/describe/describe.ts";
import { findMoves } from "../plan/moves.ts";
import { evaluateOutputs } from "../plan/outputs.ts";
import type { Plan } from "../plan/plan.ts";
import { makePlan } from "../plan/planner.ts";
import { lookupsOfExports } from "../plan/reads.ts";
import { desiredProps } from "../runtime/desired.ts";
import { type ResourceInstance, withSecrets } from "../runtime/instance.ts";
import { Inventory } from "../runtime/inventory.ts";
import { Lookups } from "../runtime/lookups.ts";
import { type Desired, linksOf, newRecord } from "../runtime/recording.ts";
import { Runtime } from "../runtime/runtime.ts";
import type { OpenOptions } from "../site/options.ts";
import { setUp } from "../site/setup.ts";
import { IN_MEMORY } from "../state/database.ts";
import type { StateRecord } from "../state/record.ts";
import { attemptAll } from "../util/errors.ts";
import { checkGiven, type GivenLookups } from "./given_lookups.ts";
import { Offline } from "./offline.ts";

export interface PreviewOptions extends Pick<OpenOptions, "stage" | "vars"> {
  /** The deployment that is taken to be deployed. Default: none, or the same one if `fromVars` is given. */
  readonly from?: object;
  /** The variables that it was deployed with. Default: `vars`. */
  readonly fromVars?: OpenOptions["vars"];
  /** What look-ups and `outputsOf` find. What is left out is unknown. */
  readonly lookups?: GivenLookups;
}

export type Preview = Pick<Plan, "changes" | "outputs" | "steps" | "warnings">;

/**
 * The plan of a deployment's first apply, or of the step from another version to this one. It calls nothing, so all
 * that a cloud would choose is unknown, and it rejects wherever the code alone makes a real plan fail.
 */
export async function preview(module: object, options: PreviewOptions = {}): Promise<Preview> {
  const { stage, vars, fromVars, from = fromVars && module, lookups = {} } = options;
  const offline = new Offline(lookups);
  const load = async (code: object, vars: OpenOptions["vars"]): Promise<[Graph, Runtime]> => {
    const setup = setUp(code, { stage, vars, state: IN_MEMORY, env: {} }, { builtins: {}, declared: [] });
    return [offline.graph(await setup.code.graph()), new Runtime(setup.sessions, new AbortController().signal)];
  };
  const [earlier, earlierWorld] = await load(from ?? {}, from && (fromVars ?? vars));
  const deployed = await asDeployed(earlier, earlierWorld);
  const [graph, runtime] = await load(module, vars);
  checkGiven(lookups, [earlier, graph]);

  const records = Array.from(deployed, ({ record }) => record);
  const types = new Map([...deployed, ...graph.nodes.values()].map(({ type }) => [type.name, type]));
  const execution = await makePlan({ runtime, graph, types, records, moves: findMoves(graph, records) }, {});
  const stored = evaluateOutputs(earlier, deployed.outputs, runtime.environment.redactor);
  const { changes, outputs, steps, warnings } = describe(execution, stored);
  return { changes: changes.map(({ id: _, ...change }) => change), outputs, steps, warnings };
}

/** The records that an apply would leave. Each value that a cloud would choose is an unknown, equal only to itself. */
async function asDeployed(graph: Graph, runtime: Runtime): Promise<Inventory> {
  const inventory = new Inventory();
  const objects = new Map<Node, ResourceInstance>();
  const blank: Desired = { props: {}, given: new Set(), secret: new Set(), masks: new Set() };
  // Create all the records before filling any in, since a `lazy` reference points forward.
  for (const node of graph.nodes.values()) {
    const session = await runtime.sessions.declared(node.type, graph.configs.get(node.address), runtime.signal);
    const record = { ...newRecord(node, blank, session, inventory, 0), ...chosenFor(node, blank) };
    objects.set(node, { type: node.type, session, record: { ...record, status: "ready" } });
    inventory.add(objects.get(node)!);
  }
  const lookups = new Lookups(runtime, graph, new Map());
  const fill = async (node: Node): Promise<void> => {
    await lookups.answer(node.lookups, inventory.outputs, inventory.answers);
    const object = objects.get(node)!;
    const desired = await desiredProps(node, {
      outputs: inventory.outputs,
      inventory,
      runtime,
      session: object.session!,
      anew: true,
    });
    const filled = { props: desired.props, given: [...desired.given], links: linksOf(node, inventory, () => true) };
    const record = { ...object.record, ...filled, ...chosenFor(node, desired) };
    object.record = withSecrets(node.type, record, desired.secret, desired.masks);
  };
  const looksAhead = graph.nodes.values().some(({ edges }) => edges.some(({ lazy }) => lazy));
  for (const layer of looksAhead ? [...graph.layers, ...graph.layers] : graph.layers) {
    await attemptAll([...layer], fill, ({ declaration }) => placeOf(declaration));
  }
  await lookups.answer(lookupsOfExports(graph, {}), inventory.outputs, inventory.answers);
  return inventory;
}

function chosenFor({ address, type }: Node, { props, given }: Desired): Pick<StateRecord, "id" | "outputs"> {
  const chosen = (key: string): unknown => new Imagined(`${address}.${key} as deployed`);
  const outputs: Props = {};
  for (const [key, { echo }] of type.outputs) {
    outputs[key] = echo && given.has(key) && !hasUnknown(props[key]) ? props[key] : chosen(key);
  }
  // A made-up string would fail the checks of the props that take an id, which all let an unknown through.
  return { id: chosen("id") as string, outputs };
}
