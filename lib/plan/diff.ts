/** The three-way diff of one object: declared, last applied, live. Plan and apply both use it. */
import type { Outputs } from "../model/evaluate.ts";
import { ignores, type Node } from "../model/node.ts";
import type { NamedHandler } from "../model/resource_type.ts";
import { equal, hasUnknown, isUnknown, type Props } from "../model/values.ts";
import { observed, type ResourceInstance, TOKEN } from "../runtime/instance.ts";
import type { Desired } from "../runtime/recording.ts";

export interface Difference {
  readonly key: string;
  readonly before: unknown;
  readonly after: unknown;
  /** False if an unknown may yet turn out to equal the current value. */
  readonly certain: boolean;
  /** The object was changed outside Davit. */
  readonly drifted: boolean;
  /** `record` changes state only. */
  readonly effect: "record" | "update" | "replace";
  /** Why the change cannot be made at all. */
  readonly refusal?: string;
}

export interface Diff {
  readonly differences: readonly Difference[];
  readonly before: Props;
  /** What the object should be. Props that the user leaves alone have the values that they have now. */
  readonly after: Props;
  /** The props that the user leaves alone. */
  readonly unmanaged: ReadonlySet<string>;
}

/** @param justMade The object is still being set up, so `accepts` is not called. */
export function diff(node: Node, desired: Desired, object: ResourceInstance, outputs: Outputs, justMade = false): Diff {
  const { record } = object;
  const before = observed(object);
  const after = { ...desired.props };
  const unmanaged = new Set<string>();
  const differences: Difference[] = [];
  const stillBeingMade = record.status === "created" && !record.adopted;

  for (const [key, { inert, chosen, handler, link }] of node.type.props) {
    const retargeted = !inert && record.links.some(({ prop }) => prop === key) &&
      isRetargeted(node, object, key, outputs);
    const isParent = link?.kind === "parent";
    const ignored = desired.held?.has(key) || (ignores(node, key) && !stillBeingMade && !(retargeted && isParent));
    if (ignored || !(desired.given.has(key) || (record.given.includes(key) && !chosen))) {
      if (inert && !ignored) continue;
      unmanaged.add(key);
      after[key] = before[key];
      continue;
    }
    const was = inert ? (object.stored ?? record).props[key] : before[key];
    const inDoubt = (record.dirty.includes(key) || record.unverified?.includes(key)) &&
      !(object.live && key in object.live.props);
    if (equal(was, after[key]) && !retargeted && !inDoubt) continue;

    // A child that was only detached from its parent is attached again. A different parent forces a replacement.
    const newParent = isParent && record.props[key] !== undefined &&
      (retargeted || !equal(record.props[key], after[key]));
    differences.push({
      key,
      before: was,
      after: after[key],
      certain: retargeted || !hasUnknown(after[key]),
      drifted: !inert && hasDrifted(object, key),
      effect: inert ? "record" : handler && !newParent ? "update" : "replace",
    });
  }
  const judged = justMade ? differences : differences.map((each) => judge(node, each, differences, before, after));
  return { differences: judged, before, after, unmanaged };
}

/** Whether a prop that the user manages is no longer as Davit left it. */
export function hasDrifted({ record, live }: ResourceInstance, key: string): boolean {
  return live !== undefined && key in live.props && record.given.includes(key) && !record.dirty.includes(key) &&
    !equal(live.props[key], record.props[key]);
}

/** Whether the prop now refers to a different object. Tokens are compared, since a replacement may keep the id. */
function isRetargeted({ edges }: Node, { record }: ResourceInstance, key: string, outputs: Outputs): boolean {
  const isOwn = ({ prop, kind }: { prop: string; kind: string }): boolean =>
    prop === key && (kind === "parent" || kind === "use");
  const had = record.links.filter((link) => isOwn(link) && !link.pending).map(({ token }): unknown => token);
  if (had.length === 0) return false;
  const has = new Set(edges.filter(isOwn).map(({ target }) => outputs(target.address, TOKEN).value));
  return had.some((token) => !has.has(token)) && has.difference(new Set([...had, undefined])).size > 0;
}

function judge(
  node: Node,
  difference: Difference,
  all: readonly Difference[],
  before: Props,
  after: Props,
): Difference {
  const { handler } = node.type.props.get(difference.key)!;
  if (difference.effect !== "update" || !handler?.accepts) return difference;
  const own = all.filter(({ key }) => handler.keys.includes(key));
  // `accepts` cannot judge an unknown, so assume a replacement.
  if (own.some((each) => isUnknown(each.after))) {
    return handler.neverReplaces ? difference : { ...difference, effect: "replace", certain: false };
  }
  const verdict = handler.accepts(before, after);
  if (verdict === "update") return difference;
  return verdict === "replace" ? { ...difference, effect: "replace" } : { ...difference, refusal: verdict.refuse };
}

/** The handlers that own these props, in the order in which they run. */
export function handlersFor({ type }: Node, keys: readonly string[]): NamedHandler[] {
  return type.handlers.filter((handler) => handler.keys.some((key) => keys.includes(key)));
}

/** The props that handlers must set after `create`. */
export function owedAfterCreate({ type }: Node, { props, given }: Desired): string[] {
  return [...type.props]
    .filter(([key, { atCreate, fallback }]) => !atCreate && given.has(key) && !equal(props[key], fallback()))
    .map(([key]) => key);
}
