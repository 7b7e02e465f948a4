/** Refuses a plan that would touch another owner's object, or make one of ours a second time. */
import type { Graph } from "../model/graph.ts";
import { asLabel } from "../model/mark.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { readCandidate } from "../runtime/adoption.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import {
  findUnrecorded,
  isRetained,
  otherOwner,
  type Place,
  placeKey,
  placesBeside,
  type Unrecorded,
} from "../runtime/ownership.ts";
import type { PlanInput, RefreshResult } from "../runtime/refresh.ts";
import type { ReadCache, Runtime } from "../runtime/runtime.ts";
import { closure } from "../util/dag.ts";
import { failOn, type Problem } from "../util/errors.ts";
import { type Decision, makesObject } from "./decision.ts";
import { diff } from "./diff.ts";
import { findOccupants } from "./occupants.ts";
import { searchOtherTypes } from "./other_types.ts";
import type { ExecutionPlan } from "./planner.ts";
import { isVisible } from "./step.ts";

/** An object that is marked with this deployment's name and stage, but is not in state. */
export interface UnrecordedObject {
  readonly type: string;
  readonly id: string;
  /** The address in its mark. Marks written by 0.1.0 have none. */
  readonly address?: string;
  /** It left state through `retain`. */
  readonly retained?: true;
}

const WAYS_OUT = "If they are this deployment's, point --state at the state that holds them, import a newer export, " +
  "or rebuild their records with `davit state recover`. If they are another project's, give this one a name of its " +
  'own: deployment({ name: "…" }). To disown an object, remove its mark: the tags or labels that start with "davit".';

/** Returns a function from the `address` in a mark to the declared address, following `movedFrom`. */
export function declaredAddresses(graph: Graph): (field: string | undefined) => string | undefined {
  let index: Map<string | undefined, string> | undefined;
  const spellings = (name: string, address: string): [string, string][] => [[name, address], [asLabel(name), address]];
  return (field) =>
    (index ??= new Map(
      [...graph.nodes.values()].flatMap(({ address, formerly }) =>
        [address, ...formerly].flatMap((name) => spellings(name, address))
      ),
    )).get(field);
}

export function summarizeUnrecorded(found: readonly Unrecorded[], graph: Graph): UnrecordedObject[] {
  const addressOf = declaredAddresses(graph);
  return found.map((each) => ({
    type: each.type.name,
    id: each.id,
    address: addressOf(each.mark.address) ?? each.mark.address,
    ...isRetained(each) && { retained: true },
  }));
}

export function describeUnrecorded({ id, retained }: UnrecordedObject): string {
  return retained
    ? `${id} was retained, and is no longer managed. Adopt it, delete it, or remove its mark.`
    : `${id} carries this deployment's mark, but state does not hold it.`;
}

/** The places of the declared resources whose types can list their objects. */
export async function declaredPlaces(
  { graph, runtime }: PlanInput,
  includes: (address: string) => boolean,
): Promise<Place[]> {
  const nodes = [...graph.nodes.values()].filter(({ type, address }) => type.behaviour.list && includes(address));
  return await Promise.all(nodes.map(async ({ type, address }) => ({
    type,
    session: await runtime.sessions.declared(type, graph.configs.get(address), runtime.signal),
  })));
}

function placesOf(objects: readonly ResourceInstance[]): Place[] {
  return objects.flatMap(({ type, session }) => session ? [{ type, session }] : []);
}

/** Looks in these places, in those of all the records that were read, and for `otherTypes` in the same locations. */
export function searchEverywhere(
  runtime: Runtime,
  { inventory, gone, cache }: Omit<RefreshResult, "lookups">,
  more: readonly Place[],
  otherTypes: readonly ResourceType[] = [],
): Promise<Unrecorded[]> {
  const used = [...placesOf([...inventory, ...gone]), ...more];
  const thorough = [...used, ...placesBeside(runtime, used, otherTypes)];
  return findUnrecorded(runtime, { thorough, present: [...inventory], gone, cache });
}

/**
 * Returns warnings about the unrecorded objects that do not block the plan.
 *
 * @param otherTypes The built-in types of the providers in use.
 * @param isStale Whether another run has written since the state was loaded. Its new objects are then not lost ones,
 * and this plan cannot be applied anyway.
 */
export async function checkOwnership(
  plan: ExecutionPlan,
  otherTypes: () => Promise<ResourceType[]>,
  isStale: () => Promise<boolean>,
): Promise<string[]> {
  refuseForeign(objectsOf(plan), plan);
  const { unrecorded, refusals, warnings } = await findDuplicates(plan, plan.input.runtime, plan.cache, otherTypes);
  // An unrecorded object of ours also takes its name. Its refusal gives better advice, so it comes first.
  const occupants = refusals.length > 0 ? [] : await findOccupants(plan);
  if (unrecorded.length + occupants.length === 0 || await isStale()) return warnings;
  failOn(refusals, "refused");
  failOn(occupants);
  const advice = unrecorded.some(({ retained }) => !retained) ? ["`davit state recover` rebuilds lost records."] : [];
  return [
    ...warnings,
    ...unrecorded.map((each) => `${each.address ?? each.type}: ${describeUnrecorded(each)}`),
    ...advice,
  ];
}

/**
 * Marks can change while a plan waits for approval, and this state's lock does not prevent that. Objects to be deleted
 * are always read again, however new the plan is.
 */
export async function recheckOwnership(plan: ExecutionPlan, runtime: Runtime, hasWaited: boolean): Promise<void> {
  const { steps, removed } = plan;
  const addresses = new Set(hasWaited ? steps.filter(isVisible).map(({ address }) => address) : []);
  const cache: ReadCache = new Map();
  const read = runtime.reader(cache);
  const touched = objectsOf(plan).filter((object) =>
    object.live?.mark && (removed.has(object) || addresses.has(object.record.address))
  );
  for (const object of touched) runtime.track(object);
  const current = await Promise.all(touched.map(async (object) => ({ ...object, live: await read(object) })));
  refuseForeign(current, plan);
  const makes = hasWaited && plan.decisions.values().some(makesObject);
  if (makes) failOn((await findDuplicates(plan, runtime, cache)).refusals, "refused");
}

/** The objects in state, and those that the plan adopts. */
function objectsOf({ inventory, decisions }: ExecutionPlan): ResourceInstance[] {
  return [
    ...inventory,
    ...[...decisions.values()].flatMap(({ action, current }) => action === "adopt" ? [current!] : []),
  ];
}

/** Anything that depends on another owner's object is in doubt too, so the whole plan is refused. */
function refuseForeign(objects: readonly ResourceInstance[], { inventory, input: { runtime } }: ExecutionPlan): void {
  const foreign = objects.filter((object) => otherOwner(object, runtime));
  const problems = foreign.map((object): Problem => {
    const { address, id } = object.record;
    const mark = `${id} carries the mark of ${otherOwner(object, runtime)}`;
    if (!inventory.has(object)) return { address, message: `${mark}, so it cannot be adopted. ${WAYS_OUT}` };
    // An object with no mark of its own, such as a route, belongs to the owner of its parent.
    const unmarked = [...inventory].filter(({ type }) => !type.behaviour.list);
    const family = closure(
      [object],
      (parent) =>
        unmarked.filter(({ record }) =>
          record.links.some(({ kind, token }) => kind === "parent" && token === parent.record.token)
        ),
    );
    const addresses = [...new Set([object, ...family].map(({ record }) => record.address))].join(" ");
    return {
      address,
      message: `${mark}, so nothing is changed. Check --stage and the deployment's name, ` +
        `or let go of it with \`davit state forget ${addresses}\`.`,
    };
  });
  failOn(problems, "refused");
}

interface Duplicates {
  readonly unrecorded: readonly UnrecordedObject[];
  /** Why the plan must not be applied. */
  readonly refusals: readonly Problem[];
  readonly warnings: string[];
}

/** Lists only the types that the plan creates, unless state is empty or the plan destroys. */
async function findDuplicates(
  plan: ExecutionPlan,
  runtime: Runtime,
  cache: ReadCache,
  otherTypes?: () => Promise<ResourceType[]>,
): Promise<Duplicates> {
  const { input, inventory, gone, decisions, targets, selection } = plan;
  const isEmpty = input.records.every(({ status }) => status === "abandoned");
  const makers = [...decisions.values()].filter(makesObject);
  const newlyMarked = [...decisions.values()].filter((each) => makesObject(each) || each.action === "adopt");
  const providers = new Set(newlyMarked.map(({ node }) => node.type.provider));
  const isSearched = (address: string): boolean =>
    targets.changes(address) || providers.has(input.graph.nodes.get(address)!.type.provider);
  // This ignores --target: one object marked with a new state id would block the recovery of the lost ones.
  const declared = isEmpty && (selection.destroy || newlyMarked.length > 0)
    ? [...await declaredPlaces(input, isSearched), ...placesOf([...inventory, ...gone])]
    : [];
  const thorough = [...declared, ...makers.map(({ node, session }) => ({ type: node.type, session }))];
  const more = isEmpty && thorough.length > 0 && otherTypes ? [...input.types.values(), ...await otherTypes()] : [];
  const [ofOwnTypes, { found: ofOtherTypes, warnings }] = await Promise.all([
    selection.destroy
      ? searchEverywhere(runtime, { inventory, gone, cache }, declared)
      : findUnrecorded(runtime, { thorough, present: objectsOf(plan), gone, cache }),
    searchOtherTypes(runtime, thorough, more, cache),
  ]);
  const found = [...ofOwnTypes, ...ofOtherTypes];

  const unrecorded = summarizeUnrecorded(found, input.graph);
  const makersIn = new Map<string, Decision[]>();
  for (const maker of found.length > 0 ? makers : []) {
    makersIn.getOrInsertComputed(placeKey({ type: maker.node.type, session: maker.session }), () => []).push(maker);
  }
  const isInTheWay = async (object: Unrecorded, { address }: UnrecordedObject): Promise<boolean> => {
    const decision = address === undefined ? undefined : decisions.get(address);
    // The old object of a retained resource stays for good, and must not block later replacements.
    if (isRetained(object)) return decision?.action === "create";
    if (isEmpty) return true;
    if (address !== undefined) return decision !== undefined && makesObject(decision);
    const fits = await Promise.all(
      (makersIn.get(placeKey(object)) ?? []).map((each) => couldBe(object, each, plan)),
    );
    return fits.includes(true);
  };
  const inTheWay = await Promise.all(found.map((object, i) => isInTheWay(object, unrecorded[i])));
  const blocking = unrecorded.filter((_, i) => inTheWay[i]);
  const refusals: Problem[] = blocking.map((each) => ({
    address: each.address ?? each.type,
    message: describeUnrecorded(each),
  }));
  if (blocking.some(({ retained }) => !retained)) refusals.push({ message: `Nothing is made twice. ${WAYS_OUT}` });
  return { unrecorded, refusals, warnings };
}

/** For a mark without an address: whether the object could be the one that a resource is about to make. */
async function couldBe({ id }: Unrecorded, decision: Decision, plan: ExecutionPlan): Promise<boolean> {
  const { node, desired, session } = decision;
  const { input: { runtime }, inventory, outputs } = plan;
  const object = await readCandidate({ node, desired, session, inventory }, id, runtime, runtime.reader(plan.cache));
  return object !== undefined &&
    diff(node, desired, object, outputs).differences.every(({ effect }) => effect !== "replace");
}
