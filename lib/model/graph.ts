/** Collects the graph of resources that a module's exports reach. It calls no API. */
import { findCycle, formatCycle, layers } from "../util/dag.ts";
import { failOn, type Problem } from "../util/errors.ts";
import type { Claim } from "./claims.ts";
import { type Declaration, declarationOf, keyOf, placeOf } from "./declaration.ts";
import type { Lookup } from "./definition.ts";
import { type Edge, visitOutputs } from "./edges.ts";
import { addressBehind } from "./evaluate.ts";
import type { ProviderConfig } from "./inputs.ts";
import { DEEPEST, MOST_VALUES, TOO_DEEP, TOO_MANY } from "./limits.ts";
import { findLookupCycle, inheritEdges, type LookupNodes } from "./lookup_edges.ts";
import { buildNode, type Node, nothingKnown, wholeDeclarationOf } from "./node.ts";
import { parseProps } from "./parse.ts";
import { isProviderConfig } from "./provider.ts";
import { expressionOf } from "./ref.ts";
import { typeOf } from "./resource_type.ts";
import { hasUnknown, isPlainObject, mapValues, type Props } from "./values.ts";

export interface Graph {
  /** By address. Each comes after all that it refers to, `lazy` references aside. */
  readonly nodes: ReadonlyMap<string, Node>;
  /** The same nodes, grouped so that those of one layer do not depend on each other. */
  readonly layers: readonly (readonly Node[])[];
  readonly lookups: LookupNodes;
  /** The look-ups that are exported, or that an output refers to. */
  readonly exportedLookups: readonly Declaration[];
  /** The exports that are not resources. They may hold references. */
  readonly outputs: Props;
  /** Each node's provider configuration, by key: its own, or else its parent's. */
  readonly configs: ReadonlyMap<string, ProviderConfig>;
  /** Declared, but reached by no export. */
  readonly unexported: readonly Declaration[];
}

export const emptyGraph: Graph = {
  nodes: new Map(),
  layers: [],
  lookups: new Map(),
  exportedLookups: [],
  outputs: {},
  configs: new Map(),
  unexported: [],
};

/** Leaves `unexported` empty, for `findUnexported` to fill in. */
export function collect(exports: Props): Graph {
  const problems: Problem[] = [];
  const reached = new Set<Declaration>();
  const outputs = mapValues(exports, (value, name) => {
    const complain = (message: string): void => void problems.push({ address: `export ${name}`, message });
    const walk = { reached, complain, path: new Set(), values: 0 };
    const data = sift(value, walk);
    if (walk.values > MOST_VALUES) complain(TOO_MANY);
    return data;
  });

  const exportedLookups = [...reached].filter(({ lookupKey }) => lookupKey);

  const nodes = new Map<string, Node>();
  const lookups = new Map<string, Node>();
  const outlines = new Map<Node, Props>();
  const scopes = new Set<readonly Declaration[]>();
  for (const declaration of reached) {
    const { scopeMembers } = declaration;
    if (scopeMembers && !scopes.has(scopeMembers)) {
      scopes.add(scopeMembers);
      for (const member of scopeMembers) reached.add(member);
    }
    const { node, outline } = buildNode(declaration, problems);
    for (const { target } of allEdges(node)) reached.add(target);
    const twin = nodes.get(node.address);
    if (declaration.lookupKey) lookups.set(declaration.lookupKey, node);
    else if (twin) {
      const message = `The name is taken by the one at ${placeOf(twin.declaration).site}. Give each its own name.`;
      problems.push({ ...placeOf(declaration), message });
    } else {
      nodes.set(node.address, node);
      if (node.type.behaviour.needs || node.type.behaviour.provides) outlines.set(node, outline);
    }
  }

  inheritEdges(nodes.values(), lookups);
  problems.push(...findLookupCycle(lookups));
  const dependencies = (node: Node): Node[] =>
    node.edges.filter(({ lazy }) => !lazy).map(({ target }) => nodes.get(target.address)!);
  const order = layers(nodes.values(), dependencies);
  const cycle = findCycle(order.stuck, dependencies);
  if (cycle.length > 0) {
    const path = formatCycle(cycle.map(({ address }) => address));
    problems.push({ ...placeOf(cycle[0].declaration), message: `These depend on each other: ${path}. Remove one.` });
  }
  failOn(problems);

  const ordered = new Map<string, Node>();
  for (const layer of order.layers) for (const node of layer) ordered.set(node.address, node);
  const all = [...lookups.values(), ...ordered.values()];
  const nodeOf: NodeOf = (declaration) => (declaration.lookupKey ? lookups : nodes).get(keyOf(declaration));
  addImpliedEdges(outlines, nodes);
  markOutputs(all, nodeOf, outputs);
  return {
    nodes: ordered,
    layers: order.layers,
    lookups,
    exportedLookups,
    outputs: Object.fromEntries(Object.entries(outputs).filter(([, value]) => value !== undefined)),
    configs: inheritConfigs(all, nodeOf),
    unexported: [],
  };
}

type NodeOf = (declaration: Declaration) => Node | undefined;

function allEdges({ edges, lookups }: Node): readonly Edge[] {
  return lookups.length > 0 ? [...edges, ...lookups] : edges;
}

/** The state of a walk through one export. */
interface Walk {
  readonly reached: Set<Declaration>;
  readonly complain: (text: string) => void;
  /** The lists and objects around the current value. */
  readonly path: Set<unknown>;
  /** How many it has met. */
  values: number;
}

/** Collects the resources in an export into `reached`, and returns the remaining data, if any. */
function sift(value: unknown, walk: Walk): unknown {
  const { reached, complain, path } = walk;
  walk.values++;
  if (walk.values > MOST_VALUES) return undefined;
  const declaration = declarationOf(value);
  if (declaration) return void reached.add(declaration);
  if (expressionOf(value)) {
    visitOutputs(value, (of) => reached.add(of), complain, false);
    return value;
  }
  if (value instanceof Promise) return complain("This is a promise, so its resources cannot be seen. Await it.");
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object") return typeof value === "function" || typeof value === "symbol" ? undefined : value;
  if (value === null) return null;
  if (value instanceof Date || value instanceof URL) return value.toJSON();
  if (path.has(value) || isProviderConfig(value) || typeOf(value) || "_zod" in value) return undefined;

  if (path.size === DEEPEST) return complain(TOO_DEEP);
  const isList = Array.isArray(value) || value instanceof Set;
  const entries = isList || value instanceof Map ? [...value.entries()] : Object.entries(value);
  path.add(value);
  const data = entries.map(([key, item]) => [key, sift(item, walk)])
    .filter(([, item]) => item !== undefined);
  path.delete(value);
  // A class instance is searched for resources, but its fields do not become outputs.
  if (data.length === 0 && entries.length > 0 || !(isList || value instanceof Map || isPlainObject(value))) return;
  return isList ? data.map(([, item]) => item) : Object.fromEntries(data);
}

/** Calls a type's function on props that may be unknown. If it throws while some are, the answer is empty. */
export function despiteUnknowns<T>(props: Props, ask: () => readonly T[] | undefined): readonly T[] {
  try {
    return ask() ?? [];
  } catch (error) {
    if (hasUnknown(props)) return [];
    throw error;
  }
}

/**
 * Notes which outputs are used. One that is wrapped in `secret()` anywhere becomes secret on its own resource too, or
 * the step that makes it would log it and store it in the clear.
 */
function markOutputs(nodes: readonly Node[], nodeOf: NodeOf, exported: Props): void {
  const mark = (target: Declaration, output: string, isSecret?: boolean): void => {
    const node = (target.lookupKey || isSecret) && nodeOf(target);
    if (!node) return;
    if (target.lookupKey) node.usedOutputs = new Set(node.usedOutputs).add(output);
    if (isSecret && node.type.outputs.has(output)) node.secretOutputs = new Set(node.secretOutputs).add(output);
  };
  for (const node of nodes) {
    for (const { target, output = "", secret } of allEdges(node)) mark(target, output, secret);
  }
  visitOutputs(exported, (of, output, _lazy, secret) => mark(of, output, secret), () => {}, false);
}

/** @param outlines The props, as far as they are known, of the nodes that need or provide something. */
function addImpliedEdges(outlines: ReadonlyMap<Node, Props>, nodes: ReadonlyMap<string, Node>): void {
  const providers = new Map<string, Node[]>();
  const lookup: Lookup = (id) => {
    const node = nodes.get(addressBehind(id) ?? "");
    return node && (outlines.get(node) ?? parseProps(node.type, node.props, nothingKnown).props);
  };
  const keys = (props: Props, ask?: (props: Props, lookup: Lookup) => readonly Claim[]): string[] =>
    ask ? despiteUnknowns(props, () => ask(props, lookup)).map(({ key }) => key) : [];

  for (const [node, props] of outlines) {
    for (const key of keys(props, node.type.behaviour.provides)) {
      providers.getOrInsertComputed(key, () => []).push(node);
    }
  }
  for (const [node, props] of outlines) {
    for (const [prop, needs] of Object.entries(node.type.behaviour.needs ?? {})) {
      for (const provider of keys(props, needs).flatMap((key) => providers.get(key) ?? [])) {
        if (provider === node) continue;
        node.edges = node.edges.concat({ target: provider.declaration, kind: "order", prop, implied: true });
      }
    }
  }
}

function inheritConfigs(nodes: readonly Node[], nodeOf: NodeOf): Map<string, ProviderConfig> {
  const configs = new Map<string, ProviderConfig>();
  if (!nodes.some(({ options }) => options.provider)) return configs;
  const found = new Map<Node, ProviderConfig | undefined>();
  const source = (node: Node): Node | undefined => {
    const parents = allEdges(node).filter(({ kind, link }) => kind === "parent" && !link?.anywhere);
    const from = [wholeDeclarationOf(node.declaration), ...parents.map(({ target }) => target)]
      .find((each) => each?.type.provider.name === node.type.provider.name);
    return from && nodeOf(from);
  };
  for (const node of nodes) {
    // Parents are visited first, so the walk is short, except from a part to the resource that declared it.
    const seen = new Set<Node>();
    let at: Node | undefined = node;
    for (; at && !at.options.provider && !found.has(at) && !seen.has(at); at = source(at)) seen.add(at);
    const config = at && (at.options.provider ?? found.get(at));
    found.set(node, config);
    if (config) configs.set(keyOf(node.declaration), config);
  }
  return configs;
}
