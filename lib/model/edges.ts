/** Finds the references in a resource's props, and what kind each one is. */
import { messageOf, type Problem } from "../util/errors.ts";
import { type Declaration, declarationOf } from "./declaration.ts";
import { REVISION } from "./evaluate.ts";
import { checkDepth } from "./limits.ts";
import { type Expression, expressionOf, outputRef } from "./ref.ts";
import { linksAt, type LinkTraits } from "./traits.ts";
import { formatPath, mapLeaves, mapValues, type Path, type Props } from "./values.ts";

/** `value` is any other use of an output. `order` is `dependsOn`, or order that a type implies. */
export type EdgeKind = LinkTraits["kind"] | "value" | "order";

export interface Edge {
  readonly target: Declaration;
  readonly kind: EdgeKind;
  /** Empty for `dependsOn`. */
  readonly prop: string;
  readonly output?: string;
  readonly link?: LinkTraits;
  /** It waits only for the target's create. */
  readonly lazy?: boolean;
  /** The output is wrapped in `secret()`. */
  readonly secret?: boolean;
  /** It comes from `needs`, and is dropped if it would close a cycle. */
  readonly implied?: boolean;
}

export interface References {
  /** The props with each resource replaced by a reference to its id, and with borrowed props filled in. */
  readonly props: Props;
  readonly edges: Edge[];
  readonly problems: Problem[];
}

export function findReferences({ type, options }: Declaration, written: Props): References {
  const edges: Edge[] = [];
  const problems: Problem[] = [];
  const complain = (path: Path, message: string): void => void problems.push({ prop: formatPath(path), message });

  const follow = (leaf: unknown, path: Path, lazy: boolean): unknown => {
    const expression = expressionOf(leaf);
    const prop = String(path[0]);
    if (expression?.kind === "lazy") {
      return mapLeaves(force(expression.get, path, complain), (inner, at) => follow(inner, at, true), path);
    }
    const whole = declarationOf(leaf);
    const target = whole ?? (expression?.kind === "output" ? expression.of : undefined);
    const links = target ? linksAt(type.schema, path).filter((link) => whole || standsFor(expression, link)) : [];
    if (!target || (!whole && links.length === 0)) {
      const found = (of: Declaration, output: string, isLazy: boolean, secret: boolean): void =>
        void edges.push({ target: of, kind: "value", prop, output, lazy: isLazy, secret });
      if (expression) visitOutputs(leaf, found, (message) => complain(path, message), lazy);
      return leaf;
    }
    const link = links.find(({ types }) => takes(types, target));
    const forms = type.props.get(prop)?.link?.forms;
    if (link?.kind === "trigger" && target.lookupKey) complain(path, wrongKind(target, []));
    else if (!link && type.props.has(prop)) {
      complain(path, forms ? `${forms} (got ${target.address}).` : wrongKind(target, links));
    }
    const output = link?.kind === "trigger" ? REVISION : link?.by?.[0] ?? "id";
    edges.push({ target, kind: link?.kind ?? "value", prop, output, link, lazy });
    return outputRef(target, output);
  };
  const props = mapValues(written, (tree, key) => {
    const bounded = shallow(tree, (message) => complain([key], message));
    return mapLeaves(bounded, (leaf, path) => follow(leaf, path, false), [key]);
  });

  for (const [prop, { borrows }] of type.props) {
    const edge = borrows && edges.find((each) => each.prop === borrows.link && each.link);
    if (!edge) continue;
    props[prop] = outputRef(edge.target, borrows.output);
    edges.push({ target: edge.target, kind: "value", prop, output: borrows.output, lazy: edge.lazy });
  }
  options.dependsOn?.forEach((item, index) => {
    const expression = expressionOf(item);
    const lazy = expression?.kind === "lazy";
    const target = declarationOf(lazy ? force(expression.get, ["dependsOn", index], complain) : item);
    if (target) edges.push({ target, kind: "order", prop: "", lazy });
    else complain(["dependsOn", index], "Takes a resource.");
  });
  return { props, edges, problems };
}

/** Whether this output identifies its resource in a link, as an id or an ARN may. Any other is a plain value. */
function standsFor(expression: Expression | undefined, { kind, types, by }: LinkTraits): boolean {
  if (expression?.kind !== "output" || kind === "trigger") return false;
  const { key, of } = expression;
  if (of.type.lookup && !of.type.lookup.standsFor) return false;
  return key === "id" || Boolean(by?.includes(key) && takes(types, of));
}

function takes(types: readonly string[], { type }: Declaration): boolean {
  return types.length === 0 || types.includes(type.lookup?.standsFor ?? type.name);
}

function wrongKind({ address, lookupKey }: Declaration, links: readonly LinkTraits[]): string {
  const what = lookupKey ? "a look-up" : "a resource";
  if (links.length === 0) return `Takes a value, but ${address} is ${what}. Name one of its outputs, such as .id.`;
  return `Takes ${links.flatMap(({ types }) => types).join(" or ")}, but was given ${address}.`;
}

/** Returns the tree, or reports it and returns undefined if it is circular or too deep. */
function shallow(tree: unknown, complain: (message: string) => void): unknown {
  try {
    checkDepth(tree);
    return tree;
  } catch (error) {
    complain(messageOf(error));
  }
}

function force(get: () => unknown, path: Path, complain: (path: Path, message: string) => void): unknown {
  try {
    return shallow(get(), (message) => complain(path, message));
  } catch (error) {
    complain(path, `The function given to lazy() threw: ${messageOf(error)}`);
  }
}

/** References are evaluated by recursion, and this many fit on the stack with room to spare. */
const DEEPEST = 500;
const TOO_DEEP = `References nest more than ${DEEPEST} deep, or one contains itself. ` +
  "Combine many in one step, as in all(list).map((values) => values.join()).";

/** Calls `found` for each output that a tree depends on, through `.map()`, `all`, `text`, `secret` and `lazy`. */
export function visitOutputs(
  tree: unknown,
  found: (of: Declaration, output: string, lazy: boolean, secret: boolean) => void,
  complain: (message: string) => void,
  lazy: boolean,
): void {
  let tooDeep = false;
  const visit = (branch: unknown, lazy: boolean, secret: boolean, depth: number): void =>
    void mapLeaves(branch, (leaf) => {
      const whole = declarationOf(leaf);
      if (whole) return complain(wrongKind(whole, []));
      const expression = expressionOf(leaf);
      if (!expression || tooDeep) return;
      if (expression.kind === "output") return found(expression.of, expression.key, lazy, secret);
      const isSecret = secret || expression.kind === "secret";
      if (depth === DEEPEST) tooDeep = true;
      else if (expression.kind !== "lazy") visit(shallow(expression.input, complain), lazy, isSecret, depth + 1);
      else visit(force(expression.get, [], (_, message) => complain(message)), true, isSecret, depth + 1);
    });
  visit(tree, lazy, false, 0);
  if (tooDeep) complain(TOO_DEEP);
}
