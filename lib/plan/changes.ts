/** Lists a blueprint's changes, one for each object. */
import { describeClash } from "../model/claims.ts";
import type { NamedHandler } from "../model/define.ts";
import { isRevision, REVISION, unknownOutput } from "../model/evaluate.ts";
import { isUnknown, mapLeaves } from "../model/values.ts";
import { type Incarnation, observed } from "../world/incarnation.ts";
import type { Clash } from "./clashes.ts";
import { type Decision, makesObject, restarts } from "./decision.ts";
import { isScrap, takerOf } from "./doom.ts";
import type { Change, ValueChange } from "./plan.ts";
import type { Blueprint } from "./planner.ts";
import { type Marks, valueChanges } from "./values.ts";

const MARK_RESTORED: ValueChange = { path: "(ownership mark)", before: false, after: true, drifted: true };

export function listChanges(blueprint: Blueprint): Change[] {
  const { decisions, doomed, gone, inventory, selection, survey: { graph, world } } = blueprint;
  const ownClashes = new Map(
    blueprint.clashes.filter((c) => c.holder === c.decision.current && !c.claim.seized).map((c) => [c.decision, c]),
  );
  const changes = [...decisions.values()].flatMap((each) => changeFor(each, ownClashes.get(each), blueprint) ?? []);
  for (const [object, action] of [...doomed].sort(([a], [b]) => a.record.address < b.record.address ? -1 : 1)) {
    const decision = decisions.get(object.record.address);
    if (decision?.current === object) continue;
    const needs = isScrap(object) ? [] : [decision ? "replace" : "delete"] as const;
    const reason = removalReason(object, blueprint);
    changes.push({ ...identify(object), action, reason, needs, ...lossOf(object, blueprint), props: [] });
  }
  for (const object of inventory) {
    const [from, { address }] = [object.stored?.address, object.record];
    // A move costs nothing, so it is made outside the scope too.
    if (!from || from === address || decisions.has(address) || doomed.has(object)) continue;
    changes.push({ ...identify(object), action: "move", from, needs: [], props: [] });
  }
  for (const object of gone) {
    const { address, id } = object.record;
    const remade = !selection.destroy && graph.nodes.has(address);
    if (!id || remade || inventory.current(address)) continue;
    changes.push({ ...identify(object), action: "forget", reason: "it is gone already", needs: [], props: [] });
  }
  const { redactor } = world.surroundings;
  return changes.map((change) => change.reason ? { ...change, reason: redactor.clean(change.reason) } : change);
}

function identify({ record: { address, type, id } }: Incarnation): Pick<Change, "address" | "type" | "id"> {
  return { address, type, id };
}

function lossOf(object: Incarnation, { doomed, inventory }: Blueprint): Pick<Change, "loses"> {
  const { loses } = object.type.does;
  const isDeleted = doomed.get(object) === "delete" || takerOf(object, doomed, inventory);
  return loses && isDeleted && !isScrap(object) ? { loses } : {};
}

function removalReason(object: Incarnation, { doomed, decisions, inventory, lifted }: Blueprint): string | undefined {
  if (doomed.get(object) === "forget") {
    const taker = takerOf(object, doomed, inventory);
    return taker ? `retained, but it goes with ${taker.record.address}` : "retained, so the object stays";
  }
  if (lifted.has(object) && !isScrap(object)) return "its protection is lifted first";
  if (object.record.status === "surplus") return "an unfinished create left this extra one";
  return decisions.has(object.record.address) ? "left over from a replacement" : undefined;
}

function changeFor(decision: Decision, clash: Clash | undefined, blueprint: Blueprint): Change | undefined {
  const { node, action, current, handlers } = decision;
  const from = current?.stored && current.stored.address !== node.address ? current.stored.address : undefined;
  const base = { address: node.address, type: node.type.name, id: current?.record.id, from };
  const inUse = current?.record.status === "ready" || current?.record.adopted;
  const mayReboot = ({ reboots }: NamedHandler): boolean =>
    typeof reboots !== "function" || !current || reboots(observed(current), decision.target);
  const reboots = makesObject(decision) ? node.type.does.reboots : inUse && restarts(node, handlers.filter(mayReboot));
  const needs = reboots ? ["reboot"] as const : [];

  if (!current || (action === "replace" && isScrap(current))) {
    const reason = current ? `the last attempt failed: ${current.live!.broken}` : decision.reason;
    return { ...base, action: "create", reason, needs, props: propsOfNew(decision, blueprint) };
  }
  const props = [
    ...propsChanged(decision, blueprint),
    ...optionsChanged(decision),
    ...decision.markDefect === "missing" ? [MARK_RESTORED] : [],
  ];
  if (action === "replace") {
    const early = blueprint.early.has(current);
    const reason = decision.reason ?? (clash && describeClash(clash.claim)) ?? cascade(decision, blueprint);
    const order = early ? "delete-first" : "create-first";
    return { ...base, action, reason, order, needs: ["replace", ...needs], ...lossOf(current, blueprint), props };
  }
  if (action === "adopt") return { ...base, action, needs, props };
  if (action === "keep" && props.length === 0) return from ? { ...base, action: "move", needs, props } : undefined;
  const unfinished = current.record.status === "created" || current.record.window || current.record.dirty.length > 0;
  return { ...base, action: "update", reason: unfinished ? "an earlier run did not finish" : undefined, needs, props };
}

/** Names the resource whose replacement is the cause of this one. */
function cascade({ node, differences }: Decision, { decisions }: Blueprint): string | undefined {
  const forcing = differences.filter(({ effect }) => effect === "replace").map(({ key }) => key);
  const cause = node.edges.filter(({ prop, implied }) => !implied && forcing.includes(prop))
    .map(({ target }) => decisions.get(target.address)).find((each) => each && makesObject(each));
  return cause && `because ${cause.node.address} is ${cause.action === "replace" ? "replaced" : "created"}`;
}

function propsOfNew(decision: Decision, blueprint: Blueprint): ValueChange[] {
  const { node, desired, predicted = {} } = decision;
  return [...node.type.props].flatMap(([key, { derived, inert }]) => {
    if (!desired.given.has(key)) {
      return key in predicted
        ? show(blueprint, decision, key, [undefined, predicted[key] ?? unknownOutput(node.address, key)], {})
        : [];
    }
    const marks = desired.secret.has(key) ? { secret: true } as const : {};
    return derived && inert ? [] : show(blueprint, decision, key, [undefined, desired.props[key]], marks);
  });
}

function propsChanged(decision: Decision, blueprint: Blueprint): ValueChange[] {
  const { node, differences, desired, current, action } = decision;
  return differences.flatMap(({ key, before, after, drifted, effect }) => {
    const { derived, inert } = node.type.props.get(key)!;
    if (derived && inert) return [];
    // A new object may resolve a selector anew.
    const value = action === "replace" && !isUnknown(after) ? desired.props[key] : after;
    return show(blueprint, decision, key, [before, value], {
      ...(desired.secret.has(key) || current!.record.secret.props.includes(key)) && { secret: true },
      ...drifted && { drifted: true },
      ...effect === "replace" && { forcesReplacement: true },
    });
  });
}

function show(
  { inventory, survey }: Blueprint,
  { node, current }: Decision,
  key: string,
  [before, after]: [unknown, unknown],
  marks: Marks,
): ValueChange[] {
  // A resource in `triggers` is shown by its address. Only a link tells its `TOKEN#REVISION` from the user's text.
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
  return valueChanges(key, named(before), named(after), marks, survey.world.surroundings.redactor);
}

/** These take effect only once they are recorded, so they must not pass for "no changes". */
function optionsChanged({ node, current }: Decision): ValueChange[] {
  return (["protect", "retain"] as const)
    .map((option) => ({ path: `options.${option}`, before: !!current!.record[option], after: !!node.options[option] }))
    .filter(({ before, after }) => before !== after);
}
