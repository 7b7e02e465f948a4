/** Lists a plan's changes, one for each object. */
import { describeClash } from "../../model/claims.ts";
import { isRevision, REVISION, unknownOutput } from "../../model/evaluate.ts";
import { MASK } from "../../model/redactor.ts";
import type { NamedHandler } from "../../model/resource_type.ts";
import { equal, isUnknown, mapLeaves } from "../../model/values.ts";
import { isUnused, observed, type ResourceInstance } from "../../runtime/instance.ts";
import type { Clash } from "../clashes.ts";
import { cascade, type Decision, makesObject, restarts } from "../decision.ts";
import { hasDrifted } from "../diff.ts";
import type { Change, ValueChange } from "../plan.ts";
import type { ExecutionPlan } from "../planner.ts";
import { whyUnverified } from "../recognize.ts";
import { deletedParent } from "../removals.ts";
import { type Marks, toJson, valueChanges } from "./values.ts";

const MARK_RESTORED: ValueChange = { path: "(ownership mark)", before: false, after: true, drifted: true };

export function listChanges(plan: ExecutionPlan): Change[] {
  const { decisions, removed, gone, inventory, selection, input: { graph, runtime } } = plan;
  const ownClashes = new Map(
    plan.clashes.filter((c) => c.holder === c.decision.current && !c.claim.seized).map((c) => [c.decision, c]),
  );
  const changes = [...decisions.values()].flatMap((each) => changeFor(each, ownClashes.get(each), plan) ?? []);
  for (const [object, action] of [...removed].sort(([a], [b]) => a.record.address < b.record.address ? -1 : 1)) {
    const decision = decisions.get(object.record.address);
    if (decision?.current === object) continue;
    const needs = isUnused(object) ? [] : [decision ? "replace" : "delete"] as const;
    const reason = removalReason(object, plan);
    changes.push({ ...identify(object), action, reason, needs, ...lossOf(object, plan), props: [] });
  }
  for (const object of inventory) {
    const from = object.stored?.address;
    const { address } = object.record;
    // A move changes only state, so it is made even outside the targets.
    if (!from || from === address || decisions.has(address) || removed.has(object)) continue;
    changes.push({ ...identify(object), action: "move", from, needs: [], props: [] });
  }
  for (const object of gone) {
    const { address, id } = object.record;
    const remade = !selection.destroy && graph.nodes.has(address);
    if (!id || remade || inventory.current(address)) continue;
    changes.push({ ...identify(object), action: "forget", reason: "it is gone already", needs: [], props: [] });
  }
  const { redactor } = runtime.environment;
  return changes.map((change) => change.reason ? { ...change, reason: redactor.clean(change.reason) } : change);
}

function identify({ record: { address, type, id } }: ResourceInstance): Pick<Change, "address" | "type" | "id"> {
  return { address, type, id };
}

function lossOf(object: ResourceInstance, { removed, inventory }: ExecutionPlan): Pick<Change, "loses"> {
  const { loses } = object.type.behaviour;
  const isDeleted = removed.get(object) === "delete" || deletedParent(object, removed, inventory);
  return loses && isDeleted && !isUnused(object) ? { loses } : {};
}

function removalReason(
  object: ResourceInstance,
  { removed, decisions, inventory, unprotected }: ExecutionPlan,
): string | undefined {
  if (removed.get(object) === "forget") {
    const parent = deletedParent(object, removed, inventory);
    return parent ? `retained, but it goes with ${parent.record.address}` : "retained, so the object stays";
  }
  if (unprotected.has(object) && !isUnused(object)) return "its protection is lifted first";
  if (object.record.status === "surplus") return "an unfinished create left this extra one";
  return decisions.has(object.record.address) ? "left over from a replacement" : undefined;
}

function changeFor(decision: Decision, clash: Clash | undefined, plan: ExecutionPlan): Change | undefined {
  const { node, action, current, handlers } = decision;
  const from = current?.stored && current.stored.address !== node.address ? current.stored.address : undefined;
  const base = { address: node.address, type: node.type.name, id: current?.record.id, from };
  const inUse = current?.record.status === "ready" || current?.record.adopted;
  const mayReboot = ({ reboots }: NamedHandler): boolean =>
    typeof reboots !== "function" || !current || reboots(observed(current), decision.target);
  const reboots = makesObject(decision)
    ? node.type.behaviour.reboots
    : inUse && restarts(node, handlers.filter(mayReboot));
  const needs = reboots ? ["reboot"] as const : [];

  if (!current || (action === "replace" && isUnused(current))) {
    const reason = current ? `the last attempt failed: ${current.live!.broken}` : decision.reason;
    return { ...base, action: "create", reason, needs, props: propsOfNew(decision, plan) };
  }
  const props = [
    ...propsChanged(decision, plan),
    ...optionsChanged(decision),
    ...decision.markDefect === "missing" ? [MARK_RESTORED] : [],
  ];
  if (action === "replace") {
    const deletedFirst = plan.deletedFirst.has(current);
    const reason = decision.reason ?? (clash && describeClash(clash.claim)) ?? cascade(decision, plan.decisions);
    const order = deletedFirst ? "delete-first" : "create-first";
    return { ...base, action, reason, order, needs: ["replace", ...needs], ...lossOf(current, plan), props };
  }
  if (action === "adopt") return { ...base, action, needs, props };
  if (action === "keep" && props.length === 0) return from ? { ...base, action: "move", needs, props } : undefined;
  const unfinished = current.record.status === "created" || current.record.window || current.record.dirty.length > 0;
  const { redactor } = plan.input.runtime.environment;
  const { stale } = current.live ?? {};
  const contents = Object.entries(plan.contents.get(decision) ?? {})
    .flatMap(([path, { before, after }]) => valueChanges(path, before, after, {}, redactor));
  return {
    ...base,
    action: "update",
    reason: unfinished ? "an earlier run did not finish" : stale?.reason ?? whyUnverified(current.record),
    needs,
    props,
    ...stale?.output && { output: redactor.cleanMessage(stale.output) },
    ...contents.length > 0 && { contents },
  };
}

function propsOfNew(decision: Decision, plan: ExecutionPlan): ValueChange[] {
  const { node, desired, predicted = {} } = decision;
  return [...node.type.props].flatMap(([key, { derived, inert }]) => {
    if (!desired.given.has(key)) {
      return key in predicted
        ? show(plan, decision, key, [undefined, predicted[key] ?? unknownOutput(node.address, key)], {})
        : [];
    }
    const marks = desired.secret.has(key) ? secretMarks(key, decision, plan) : {};
    return derived && inert ? [] : show(plan, decision, key, [undefined, desired.props[key]], marks);
  });
}

function propsChanged(decision: Decision, plan: ExecutionPlan): ValueChange[] {
  const { node, differences, desired, current, action } = decision;
  // A failed check makes the prop read as unset. The reason covers that, so the prop is shown only if it was edited.
  const isStale = (key: string): boolean => Boolean(current!.live?.stale) && key in current!.live!.props;
  return differences.flatMap((difference) => {
    const { key, after, effect } = difference;
    const { before, drifted } = isStale(key) ? { before: current!.record.props[key], drifted: false } : difference;
    const { derived, inert } = node.type.props.get(key)!;
    if ((derived && inert) || (isStale(key) && equal(before, after))) return [];
    // A new object may resolve the prop to another value.
    const value = action === "replace" && !isUnknown(after) ? desired.props[key] : after;
    return show(plan, decision, key, [before, value], {
      ...(desired.secret.has(key) || current!.record.secret.props.includes(key)) && secretMarks(key, decision, plan),
      ...drifted && { drifted: true },
      ...effect === "replace" && { forcesReplacement: true },
    });
  });
}

function secretMarks(key: string, { desired, current, action }: Decision, { input }: ExecutionPlan): Marks {
  const after = desired.masked?.[key];
  if (after === undefined) return { secret: true };
  // A value that drifted may hold a secret anywhere, so all of it is masked.
  const before = current && action !== "create"
    ? !hasDrifted(current, key) && current.record.masked?.[key] || MASK
    : undefined;
  const { redactor } = input.runtime.environment;
  return { secret: true, masked: { before: toJson(before, redactor), after: toJson(after, redactor) } };
}

function show(
  { inventory, input }: ExecutionPlan,
  { node, current }: Decision,
  key: string,
  [before, after]: [unknown, unknown],
  marks: Marks,
): ValueChange[] {
  // A resource in `triggers` is shown by its address. The links tell its `TOKEN#REVISION` from a user's string.
  const isTrigger = ({ prop, kind }: { prop: string; kind: string }): boolean => prop === key && kind === "trigger";
  const tokens = new Set([
    ...current?.record.links.filter(isTrigger).map(({ token }) => token) ?? [],
    ...node.edges.filter(isTrigger).map(({ target }) => inventory.current(target.address)?.record.token),
  ]);
  const named = (value: unknown): unknown =>
    mapLeaves(value, (leaf) => {
      if (isUnknown(leaf)) {
        return isRevision(leaf) ? `${leaf.source.slice(0, -REVISION.length - 1)}, as this plan leaves it` : leaf;
      }
      const [token, revision] = typeof leaf === "string" ? leaf.split("#", 2) : [];
      if (!revision || !tokens.has(token)) return leaf;
      return `${inventory.get(token)?.record.address ?? "an earlier object"}, revision ${revision}`;
    });
  return valueChanges(key, named(before), named(after), marks, input.runtime.environment.redactor);
}

/** `protect` and `retain` take effect only once recorded, so changing them must show in the plan. */
function optionsChanged({ node, current }: Decision): ValueChange[] {
  return (["protect", "retain"] as const)
    .map((option) => ({ path: `options.${option}`, before: !!current!.record[option], after: !!node.options[option] }))
    .filter(({ before, after }) => before !== after);
}
