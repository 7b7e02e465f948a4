/** Loads state, reads the world and makes a plan. None of it writes anything. */
import { setMaxListeners } from "node:events";
import { placeOf } from "../model/declaration.ts";
import { emptyGraph, type Graph } from "../model/graph.ts";
import type { Node } from "../model/node.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { describe } from "../plan/describe/describe.ts";
import { findMoves } from "../plan/moves.ts";
import { checkPlainIds } from "../plan/named_ids.ts";
import { checkOwnership } from "../plan/ownership.ts";
import { JSON_VERSION, type Plan } from "../plan/plan.ts";
import { type ExecutionPlan, makePlan } from "../plan/planner.ts";
import type { Selection } from "../plan/selection.ts";
import type { Step } from "../plan/step.ts";
import type { PlanInput } from "../runtime/refresh.ts";
import { Runtime } from "../runtime/runtime.ts";
import type { Sessions } from "../runtime/sessions.ts";
import { siblingsOf, typesOf } from "../runtime/types.ts";
import { openOutputs, openRecords, type OutputValues } from "../state/sealing.ts";
import type { Snapshot, Store } from "../state/store.ts";
import { failOn, isDavitError } from "../util/errors.ts";
import { didYouMean, some } from "../util/suggest.ts";
import { titleOf } from "../util/title.ts";
import type { Setup } from "./setup.ts";

export interface PlanOptions extends Selection {
  readonly signal?: AbortSignal;
}

/** A plan with everything needed to apply it. */
export interface PreparedPlan {
  readonly plan: Plan;
  readonly execution: ExecutionPlan;
  readonly snapshot: Snapshot;
  readonly storedOutputs: OutputValues;
  readonly ids: ReadonlyMap<Step, number>;
  readonly madeAt: number;
}

/** @param needsAll Every declared resource will be read, so every provider is needed. */
export async function loadInput(
  setup: Setup,
  graph: Graph,
  stop?: AbortSignal,
  { needsAll = false } = {},
): Promise<PlanInput & { snapshot: Snapshot }> {
  const { store, vault, sessions } = setup;
  const signal = AbortSignal.any(stop ? [stop] : []);
  setMaxListeners(0, signal);
  await sessions.forgetFailures();
  sessions.expected = needsAll ? [...new Set(graph.nodes.values().map(({ type }) => type))] : [];
  if (needsAll && store.database.remote) connectAhead(sessions, graph, signal);
  const snapshot = await store.load();
  sessions.stateId = snapshot.meta.id;
  await setup.origin.confirmWith(graph, snapshot);
  refuseImported(snapshot);
  const records = await openRecords(snapshot.records, vault);
  const types = await typesOf(records, graph, setup.code.types, setup.code.builtins);
  return {
    runtime: new Runtime(sessions, signal, true),
    graph,
    types,
    records,
    moves: findMoves(graph, snapshot.records),
    snapshot,
  };
}

/** Signs in while remote state is loading. A failure is reported later, by the code that needs the connection. */
function connectAhead(sessions: Sessions, { nodes, configs }: Graph, signal: AbortSignal): void {
  const ways = new Map<unknown, Node>();
  for (const node of nodes.values()) ways.set(configs.get(node.address) ?? node.type.provider, node);
  for (const { type, address } of ways.values()) sessions.declared(type, configs.get(address), signal).catch(() => {});
}

/** For work that needs only state. The code, if it loads, only adds newer credentials and options. */
export async function graphIfAny(setup: Setup): Promise<{ graph: Graph; warnings: string[] }> {
  try {
    return { graph: await setup.code.graph(), warnings: [] };
  } catch (error) {
    if (!isDavitError(error)) throw error;
    const [reason] = setup.redactor.clean(error.message).split("\n");
    return { graph: emptyGraph, warnings: [`Working from state alone, as the deployment does not load: ${reason}`] };
  }
}

export async function preparePlan(setup: Setup, options: PlanOptions): Promise<PreparedPlan> {
  const { signal, destroy, target, exclude, replace, requests } = options;
  const selection = { destroy, target, exclude, replace, requests };
  const { store, vault } = setup;
  const { graph, warnings } = destroy ? await graphIfAny(setup) : { graph: await setup.code.graph(), warnings: [] };
  const needsAll = !(destroy || target?.length || exclude?.length || requests);
  const { snapshot, ...input } = await loadInput(setup, graph, signal, { needsAll });
  if (!destroy) refuseUnexported(input);
  const storedOutputs = await openOutputs(snapshot.outputs, vault);
  const execution = await makePlan(input, selection);
  const otherTypes = (): Promise<ResourceType[]> => siblingsOf(input.types.values(), setup.code.builtins);
  const isStale = async (): Promise<boolean> => (await store.meta()).serial !== snapshot.meta.serial;
  const unchecked = await checkPlainIds(execution, otherTypes);
  const unrecorded = await checkOwnership(execution, otherTypes, isStale);
  const { ids, ...description } = describe(execution, storedOutputs);
  const plan: Plan = {
    version: JSON_VERSION,
    name: store.name,
    stage: store.stage,
    state: store.database.label,
    serial: snapshot.meta.serial,
    selection,
    ...description,
    warnings: [
      ...warnings,
      ...await hintAtNeighbours(store, snapshot),
      ...unchecked,
      ...unrecorded,
      ...description.warnings,
    ],
  };
  return { plan, execution, snapshot, storedOutputs, ids, madeAt: setup.sessions.environment.clock.now() };
}

/** A forgotten `export` must not delete an object. */
function refuseUnexported({ graph, records }: PlanInput): void {
  if (graph.unexported.length === 0) return;
  const held = new Set(records.filter(({ id }) => id).map(({ address }) => address));
  failOn(
    graph.unexported.filter(({ address }) => held.has(address) && !graph.nodes.has(address)).map((declaration) => ({
      ...placeOf(declaration),
      message: "It is declared, but no export reaches it, so it would be deleted. Export it, or remove its code.",
    })),
  );
}

/** Refuses records imported from another deployment. Routes, files and commands have no mark that would show this. */
function refuseImported({ records }: Snapshot): void {
  const byOwner = Map.groupBy(records.filter(({ owner }) => owner), ({ owner }) => owner);
  failOn(
    Array.from(byOwner, ([owner, theirs]) => ({
      message: `State holds ${some([...new Set(theirs.map(({ address }) => address))])} from an export of another ` +
        `deployment or stage (${owner}), whose objects this one never touches. Import this stage's own export with ` +
        "--force, or drop those records with `davit state forget ADDRESS…`.",
    })),
    "refused",
  );
}

/** If state is empty and a similar name or stage has some, the user may have mistyped it or forgotten `--stage`. */
export async function hintAtNeighbours(store: Store, { meta }: Pick<Snapshot, "meta">): Promise<string[]> {
  const others = meta.serial === 0 ? await store.neighbours() : [];
  const isNear = (typed: string, meant: string): boolean => typed === meant || didYouMean(typed, [meant]) !== "";
  const likeliest = others.filter(({ name, stage }) =>
    isNear(store.name, name) && (isNear(store.stage, stage) || store.stage === "default")
  );
  if (likeliest.length === 0) return [];
  return [
    `${titleOf(store)} has no state yet, but this database holds ` +
    `${some(likeliest.map(titleOf))}. ` +
    "If you meant one of those, check --stage and the deployment's name, which defaults to its file's.",
  ];
}
