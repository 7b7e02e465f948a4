/** Decides, resource by resource, what has to happen. */
import { matcher } from "../model/address.ts";
import { placeOf } from "../model/declaration.ts";
import { type Evaluated, type Outputs, unknownOutput } from "../model/evaluate.ts";
import { type Node, nothingKnown } from "../model/node.ts";
import { formatLocation } from "../model/provider.ts";
import { equal } from "../model/values.ts";
import { heldProps } from "../runtime/desired.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import type { Answers } from "../runtime/inventory.ts";
import { markDefect } from "../runtime/ownership.ts";
import { trimmed } from "../util/empty.ts";
import { attemptAll, DavitError, failOn } from "../util/errors.ts";
import { changingOutputs, type Decision, type Decisions, makesObject, plannedOutput, restarts } from "./decision.ts";
import { type Diff, diff, type Difference, handlersFor, owedAfterCreate } from "./diff.ts";
import type { Knowledge } from "./knowledge.ts";
import { type Basis, lookupsOfExports, type Reads } from "./reads.ts";

export interface Decided {
  /** In the order of the graph. */
  readonly decisions: Decisions;
  /** Outputs as they will be after the plan. */
  readonly outputs: Outputs;
  /** The results of the look-ups that these decisions and the exports need. */
  readonly answers: Answers;
  /** A `lazy` reference assumed a value for an output that turned out differently. */
  readonly guessedWrong: boolean;
  /** The tokens of half-made replacements that were given up. */
  readonly discarded: readonly string[];
}

/** What the decision on one resource can see. */
interface View {
  readonly basis: Basis;
  readonly reads: Reads;
  readonly outputs: Outputs;
  decisionOn(address: string): Decision | undefined;
  /** Why the resource must be replaced regardless of its diff, if it must. */
  forcedBy(address: string): string | undefined;
  requestFor(address: string): string | undefined;
  wasDeleted(address: string): boolean;
}

export async function decide(basis: Basis, known: Knowledge, reads: Reads): Promise<Decided> {
  const { graph, targets, inventory, selection, gone, lookups } = basis;
  const answers: Answers = new Map();
  const decisions = new Map<string, Decision>();
  const decisionOn = (address: string): Decision | undefined => decisions.get(address) ?? known.previous.get(address);
  const outputs: Outputs = (address, key) => {
    if (graph.lookups.has(address)) return answers.get(address)?.output(key) ?? nothingKnown(address, key);
    const decision = decisionOn(address);
    const output = decision ? plannedOutput(decision, key) : inventory.outputs(address, key);
    return known.affected.get(address)?.has(key) ? { ...output, value: unknownOutput(address, key) } : output;
  };

  const guesses: [address: string, key: string, guess: Evaluated][] = [];
  const isReplaceAsked = matcher(selection.replace ?? []);
  const requests = Object.entries(selection.requests ?? {}).map(([name, globs]) => ({ name, covers: matcher(globs) }));
  const deleted = new Set(gone.filter(({ record }) => record.status === "ready").map(({ record }) => record.address));
  const view: View = {
    basis,
    reads,
    decisionOn,
    outputs(address, key): Evaluated {
      const output = outputs(address, key);
      if (!decisions.has(address) && !graph.lookups.has(address)) guesses.push([address, key, output]);
      return output;
    },
    forcedBy: (address) => known.forced.get(address) ?? (isReplaceAsked(address) ? "as asked" : undefined),
    requestFor: (address) => requests.find(({ covers }) => covers(address))?.name,
    wasDeleted: (address) => deleted.has(address),
  };

  for (const layer of selection.destroy ? [] : graph.layers) {
    const nodes = layer.filter(({ address }) => targets.changes(address));
    await lookups.answer(nodes.flatMap((node) => lookupsOf(node, view)), outputs, answers);
    const made = await attemptAll(nodes, (node) => decideOn(node, view), (node) => placeOf(node.declaration));
    for (const decision of made) decisions.set(decision.node.address, decision);
  }
  await lookups.answer(lookupsOfExports(graph, selection), outputs, answers);
  return {
    decisions,
    outputs,
    answers,
    guessedWrong: guesses.some(([address, key, guess]) => !equal(guess, outputs(address, key))),
    discarded: [...decisions.values()].flatMap(({ discarded = [] }) => discarded),
  };
}

/** A rollback must not fail over a look-up in a prop that it leaves alone. */
function lookupsOf({ type, address, lookups }: Node, view: View): Node["lookups"] {
  if (lookups.length === 0) return lookups;
  const held = heldProps(type, view.requestFor(address));
  return lookups.filter(({ prop }) => !held.has(prop));
}

/** The fields of a decision that do not depend on its action. */
type Start = Pick<Decision, "node" | "session" | "request" | "desired">;

/** @param discarded The tokens of newer objects at the address that have been given up. */
async function decideOn(node: Node, view: View, discarded: readonly string[] = []): Promise<Decision> {
  const { basis, reads, outputs } = view;
  const { address, type, options } = node;
  const session = await reads.session(node);
  const request = view.requestFor(address);
  const [newest, ...older] = basis.inventory.usable(address).slice(discarded.length);
  const existing = newest?.type.name === type.name ? newest : undefined;
  const desired = await reads.desired(node, session, basis, { outputs, current: existing, anew: !existing, request });
  const start = { node, session, request, desired };

  const adopts = !existing && options.adopt && !view.wasDeleted(address);
  const current = adopts ? await reads.adoptee(node, session, basis, desired) : existing;
  if (!current) return { ...await creation(start, view), discarded };

  const comparison = diff(node, desired, current, outputs);
  const forcing = comparison.differences.filter(({ effect }) => effect === "replace");
  const fault = view.forcedBy(address) ?? current.live?.broken;
  const move = reasonToMove(start, current, view);
  if (adopts && (fault || forcing.length > 0)) throw cannotAdopt(current, forcing.map(({ key }) => key));

  const isHalfMade = current.record.status === "created" && !current.record.adopted;
  const isUseless = current.live?.broken || forcing.some(({ certain }) => certain);
  if (isHalfMade && isUseless && older.some(({ record }) => record.status === "ready")) {
    // Give up the half-made replacement. The old object still works, and may match the code again.
    return await decideOn(node, view, [...discarded, current.record.token]);
  }
  const reason = fault ?? move;
  const decision = reason || forcing.length > 0
    ? await replacement(start, current, comparison, reason, view)
    : changeInPlace(start, current, comparison, view);
  return discarded.length > 0 ? { ...decision, discarded } : decision;
}

async function creation(start: Start, view: View): Promise<Decision> {
  const { node, session, desired } = start;
  const handlers = handlersFor(node, owedAfterCreate(node, desired));
  return {
    ...start,
    action: "create",
    target: desired.props,
    differences: [],
    handlers,
    changing: changingOutputs(node, handlers, [], undefined),
    predicted: await view.reads.prediction(node, session, view.basis, desired),
    reason: view.wasDeleted(node.address) ? "deleted outside Davit" : undefined,
  };
}

function changeInPlace(start: Start, current: ResourceInstance, { differences, after }: Diff, view: View): Decision {
  const { node, session, request, desired } = start;
  const { inventory, input: { runtime } } = view.basis;
  const refused = differences.filter(({ refusal }) => refusal);
  failOn(refused.map(({ key, refusal }) => ({ ...placeOf(node.declaration), prop: key, message: refusal! })));
  const handlers = handlersFor(node, changedKeys(differences));
  const { status, window } = current.record;
  const needsWork = handlers.length > 0 || status === "created" || (window && node.type.behaviour.window);
  return {
    node,
    session,
    request,
    desired,
    action: !inventory.has(current) ? "adopt" : needsWork ? "update" : "keep",
    current,
    target: equal(after, desired.props) ? desired.props : after,
    differences: trimmed(differences),
    handlers: trimmed(handlers),
    changing: changingOutputs(node, handlers, differences, current),
    markDefect: markDefect(current, runtime),
  };
}

async function replacement(
  start: Start,
  current: ResourceInstance,
  { differences }: Diff,
  reason: string | undefined,
  { basis, reads, outputs }: View,
): Promise<Decision> {
  const { node, session, request } = start;
  // A new object runs its resolvers again, such as for the latest image.
  const desired = node.type.behaviour.resolve
    ? await reads.desired(node, session, basis, { outputs, current, anew: true, request })
    : start.desired;
  const changed = changedKeys(differences);
  const isCertain = reason || differences.some(({ effect, certain }) => effect === "replace" && certain);
  // If apply skips the replacement, the other changes still run in place, so they must need no further permission.
  const tentative = !isCertain && !restarts(node, handlersFor(node, changed)) && current.record.status === "ready" &&
    !current.record.window && equal(desired.props, start.desired.props);
  const handlers = handlersFor(node, [...owedAfterCreate(node, desired), ...tentative ? changed : []]);
  return {
    ...start,
    action: "replace",
    current,
    desired,
    target: desired.props,
    differences,
    handlers,
    changing: changingOutputs(node, handlers, [], undefined),
    tentative,
    reason,
  };
}

function changedKeys(differences: readonly Difference[]): string[] {
  return differences.filter(({ effect }) => effect !== "record").map(({ key }) => key);
}

/** A move to another location must be asked for, so that a stray environment variable never rebuilds anything. */
function reasonToMove({ node, session }: Start, { record }: ResourceInstance, view: View): string | undefined {
  const { location } = session;
  if (equal(record.location, location)) return undefined;
  const followsTarget = node.edges.some(({ kind, target }) => {
    const decision = kind === "parent" || kind === "use" ? view.decisionOn(target.address) : undefined;
    return decision?.current && makesObject(decision) &&
      !equal(decision.current.record.location, decision.session.location);
  });
  if (followsTarget || view.forcedBy(node.address)) return `it moves to ${formatLocation(location)}`;
  throw new DavitError(
    `It lives in ${formatLocation(record.location)}, but the settings now lead to ${formatLocation(location)}. ` +
      "Set them back, use another --stage, or pass --replace with its address to rebuild it there.",
  );
}

function cannotAdopt({ record, live }: ResourceInstance, keys: readonly string[]): DavitError {
  const has = keys.map((key) =>
    record.secret.props.includes(key) ? key : `${key} is ${JSON.stringify(live?.props[key])}`
  );
  return new DavitError(
    `Adopting ${record.id} would replace it, which adoption never does. ` +
      (keys.length > 0 ? `Declare it as it is: its ${has.join(", ")}.` : "Adopt it first, without --replace."),
  );
}
