/** The reads that planning needs. Each is made once, however many rounds a plan takes. */
import { matcher } from "../model/address.ts";
import type { Edge } from "../model/edges.ts";
import type { Graph } from "../model/graph.ts";
import type { Node } from "../model/node.ts";
import { canonical, type Props } from "../model/values.ts";
import { findAdoptee } from "../runtime/adoption.ts";
import { type DesiredInput, desiredProps } from "../runtime/desired.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import { Inventory } from "../runtime/inventory.ts";
import type { Desired } from "../runtime/recording.ts";
import { type PlanInput, refresh, type RefreshResult } from "../runtime/refresh.ts";
import type { Session } from "../runtime/sessions.ts";
import { findLimitingRequest, narrowToRequest, targetsOfRequest } from "./requests.ts";
import type { Selection } from "./selection.ts";
import { selectTargets, type Targets } from "./targets.ts";

/** What a round of planning starts from: the code, what the user has selected, and the objects as they are. */
export interface Basis extends RefreshResult {
  readonly input: PlanInput;
  readonly graph: Graph;
  readonly selection: Selection;
  readonly targets: Targets;
  /** A request, such as "rollback", to which the whole plan is limited. */
  readonly limitedTo?: string;
  readonly warnings: readonly string[];
}

export interface Reads {
  refresh(drawnIn: ReadonlySet<string>): Promise<Basis>;
  session(node: Node): Promise<Session>;
  /** The node's props, evaluated and resolved. */
  desired(node: Node, session: Session, basis: Basis, question: DesiredQuestion): Promise<Desired>;
  adoptee(node: Node, session: Session, basis: Basis, desired: Desired): Promise<ResourceInstance | undefined>;
  /** What a create will choose for the props that are left out. */
  prediction(node: Node, session: Session, basis: Basis, desired: Desired): Promise<Props | undefined>;
}

type DesiredQuestion = Pick<DesiredInput, "outputs" | "current" | "anew" | "request">;

export function memoizeReads(input: PlanInput, selection: Selection): Reads {
  const { runtime, graph } = input;
  const bases = new WeakMap<ReadonlySet<string>, Promise<Basis>>();
  const resolved = new Map<string, Promise<unknown>>();
  const adoptees = new Map<Node, Promise<ResourceInstance | undefined>>();
  const predictions = new Map<string, Promise<Props | undefined>>();
  return {
    refresh: (drawnIn) => bases.getOrInsertComputed(drawnIn, () => readBasis(input, selection, drawnIn)),
    session: ({ type, address }) => runtime.sessions.declared(type, graph.configs.get(address), runtime.signal),
    desired: (node, session, { inventory, cache }, question) =>
      desiredProps(node, { ...question, runtime, session, cache, inventory, resolved }),
    adoptee: (node, session, { inventory }, desired) =>
      adoptees.getOrInsertComputed(node, () => findAdoptee(node, desired, session, runtime, inventory)),
    async prediction({ type: { behaviour }, address, options }, session, { cache }, { props, secret }) {
      if (!behaviour.predict) return undefined;
      const ctx = runtime.context(session, undefined, cache);
      const intent = { props, isSecret: (key: string) => secret.has(key) };
      const ask = async (): Promise<Props> => await behaviour.predict!(ctx, intent, Boolean(options.adopt));
      return await predictions.getOrInsertComputed(canonical([address, props]), ask);
    },
  };
}

async function readBasis(input: PlanInput, selection: Selection, drawnIn: ReadonlySet<string>): Promise<Basis> {
  const { graph } = input;
  const request = findLimitingRequest(graph, selection);
  const targets = request ? targetsOfRequest(input, selection, request) : selectTargets(input, selection, drawnIn);
  const changing = selection.destroy || request
    ? []
    : [...graph.nodes.values()].filter(({ address }) => targets.changes(address));
  const upcoming = [...changing.flatMap(({ lookups }) => lookups), ...lookupsOfExports(graph, selection)];
  const refreshed = await refresh(input, targets.reads, matcher(selection.replace ?? []), upcoming);
  const basis = { ...refreshed, input, graph, selection, targets, warnings: [] };
  if (!request) return basis;
  return { ...basis, ...narrowToRequest(request, targets, graph, refreshed.inventory), limitedTo: request.name };
}

/** A plan that is narrowed in any way leaves the outputs that come from look-ups as they are. */
export function lookupsOfExports(
  graph: Graph,
  { destroy, target, exclude, requests = {} }: Selection,
): Pick<Edge, "target">[] {
  const isNarrowed = destroy || target?.length || exclude?.length || Object.keys(requests).length > 0;
  return isNarrowed ? [] : graph.exportedLookups.map((target) => ({ target }));
}

/** The same basis, in which the objects with these tokens are surplus. */
export function withoutDiscarded(basis: Basis, tokens: ReadonlySet<string>): Basis {
  if (tokens.size === 0) return basis;
  const objects = Array.from(
    basis.inventory,
    (object): ResourceInstance =>
      tokens.has(object.record.token) ? { ...object, record: { ...object.record, status: "surplus" } } : object,
  );
  return { ...basis, inventory: new Inventory(objects, basis.inventory.answers) };
}
