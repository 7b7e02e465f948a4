/** Refuses a plan, whole, that would lose an object which the code or its cloud protects. */
import { matcher } from "../model/address.ts";
import { placeOf } from "../model/declaration.ts";
import { ignores } from "../model/node.ts";
import { parseProps } from "../model/parse.ts";
import { canonical, equal, pick, type Props } from "../model/values.ts";
import { isUnused, observed, optionOf, type ResourceInstance, subjectOf } from "../runtime/instance.ts";
import { attemptAll, failOn, type Problem } from "../util/errors.ts";
import type { ChangeSet } from "./change_set.ts";
import { cascade, type Decision } from "./decision.ts";
import { deletedParent } from "./removals.ts";
import { suggestMoves } from "./renames.ts";

/** The option `protect`. */
export function checkProtectOption(changes: ChangeSet): void {
  const { removed, deferred, graph } = changes;
  const problems = [...removed.keys(), ...deferred]
    .filter((object) => removed.has(object) || changes.decisions.has(object.record.address))
    .filter((object) => optionOf(object, graph, "protect"))
    .map((object) => {
      const fix = graph.nodes.has(object.record.address)
        ? "Remove `protect` to allow that."
        : "Declare it again without `protect`, apply, and then remove it.";
      return refusal(object, changes, "It is protected", fix);
    });
  // A refused plan is not shown, so its rename hints go into the error.
  if (problems.length > 0) problems.push(...suggestMoves(changes).map((message) => ({ message })));
  failOn(problems, "refused");
}

/** A type's `holdsData`. `--allow-replace` is not enough, since pipelines pass it as a matter of course. */
export async function checkHeldData({ decisions, selection, cache, input: { runtime } }: ChangeSet): Promise<void> {
  const isAsked = matcher(selection.replace ?? []);
  const candidates = [...decisions.values()].filter(({ node, action, current }) =>
    action === "replace" && node.type.behaviour.holdsData && !isAsked(node.address) && !isUnused(current!)
  );
  const reasons = new Map<Decision, string>();
  await attemptAll(candidates, async (decision) => {
    const object = decision.current!;
    const ctx = runtime.context(object.session!, undefined, cache);
    const why = await object.type.behaviour.holdsData!(ctx, { ...subjectOf(object), props: observed(object) });
    if (why) reasons.set(decision, why);
  }, ({ node }) => placeOf(node.declaration));

  const problems = candidates.filter((each) => reasons.has(each)).map((decision) => {
    const { node, differences, reason } = decision;
    const keys = differences.filter(({ effect }) => effect === "replace").map(({ key }) => key);
    const cause = reason ?? cascade(decision, decisions) ?? `${keys.join(" and ")} cannot change in place`;
    return {
      ...placeOf(node.declaration),
      message: `${reasons.get(decision)}, and this plan would replace it with an empty one ` +
        `(${cause.replace(/\.$/, "")}). If that is meant, pass --replace ${node.address}.`,
    };
  });
  failOn(problems, "refused");
}

/** A type's `protection`. Returns the objects whose protection the code lifts. */
export async function checkCloudProtection(
  changes: ChangeSet,
): Promise<Set<ResourceInstance>> {
  const { cache, input: { runtime } } = changes;
  const candidates = [...changes.removed.keys()].filter((object) =>
    object.type.behaviour.protection && object.live && changes.removed.get(object) === "delete"
  );
  const read = runtime.reader(cache);
  const reasons = new Map<ResourceInstance, string>();
  await attemptAll(candidates, async (object) => {
    const { off, reason } = object.type.behaviour.protection!;
    // A refresh leaves out props that the code does not set, but somebody may have set these by hand.
    const wanted = pick(off, (key) => Boolean(object.type.props.get(key)!.handler) && !(key in object.live!.props));
    const live = Object.keys(wanted).length > 0 ? await read({ ...object, wanted }) : object.live;
    const props = { ...observed(object), ...live?.props, ...object.settings };
    const why = live &&
      await reason(
        runtime.context(object.session!, undefined, cache),
        { ...subjectOf(object), props },
        deletedChildren(object, changes).map(subjectOf),
      );
    if (why) reasons.set(object, why);
  }, ({ record: { address } }) => ({ address }));

  const held = candidates.filter((object) => reasons.has(object) && !isLifted(object, changes));
  const problems = held.map((object) => {
    const edit = Object.entries(object.type.behaviour.protection!.off).map(([key, off]) => `${key}: ${canonical(off)}`);
    const fix = changes.graph.nodes.has(object.record.address)
      ? `Set \`${edit.join(", ")}\` to allow that.`
      : `Declare it again with \`${edit.join(", ")}\`, apply, and then remove it.`;
    return refusal(object, changes, reasons.get(object)!, fix);
  });
  failOn(problems, "refused");
  return new Set(reasons.keys());
}

function deletedChildren({ record: { token } }: ResourceInstance, { removed }: ChangeSet): ResourceInstance[] {
  return [...removed.keys()].filter((other) =>
    removed.get(other) === "delete" && other.record.links.some((link) => link.kind === "parent" && link.token === token)
  );
}

/** Whether the code turns the protection off. A default does not count: someone may have turned it on by hand. */
function isLifted(object: ResourceInstance, { graph, inventory }: ChangeSet): boolean {
  const { type, record } = object;
  const off: Props = type.behaviour.protection!.off;
  const keys = Object.keys(off);
  if (isUnused(object) && keys.every((key) => type.props.get(key)!.handler && record.given.includes(key))) return true;
  const node = graph.nodes.get(record.address);
  // With the code gone, a setting that was applied still holds.
  if (!node) return keys.every((key) => type.props.get(key)!.setting && equal(record.props[key], off[key]));
  const { props, given } = parseProps(type, pick(node.props, (key) => keys.includes(key)), inventory.outputs);
  return keys.every((key) =>
    equal(props[key], off[key]) && !ignores(node, key) && (given.has(key) || record.given.includes(key))
  );
}

function refusal(object: ResourceInstance, changes: ChangeSet, reason: string, fix: string): Problem {
  const { graph, decisions, removed, inventory } = changes;
  const { address } = object.record;
  const isDeleted = removed.get(object) === "delete" || deletedParent(object, removed, inventory);
  const verb = decisions.has(address) ? "replace" : isDeleted ? "delete" : "forget";
  const node = graph.nodes.get(address);
  return {
    ...node ? placeOf(node.declaration) : { address },
    message: `${reason}, and this plan would ${verb} it. ${fix}`,
  };
}
