/** Refuses a plan that would create an object whose name or place is already taken. */
import { placeOf } from "../model/declaration.ts";
import { canonical, hasUnknown, type Props } from "../model/values.ts";
import { identityOf } from "../runtime/instance.ts";
import { closure } from "../util/dag.ts";
import { attemptAll, type Problem } from "../util/errors.ts";
import type { ChangeSet } from "./change_set.ts";
import { type Decision, makesObject } from "./decision.ts";

/** Reports only certain conflicts. Apply checks again before each create, and catches the rest. */
export async function findOccupants(changes: ChangeSet): Promise<Problem[]> {
  const { decisions, inventory, gone, removed } = changes;
  if (removed.keys().some(({ type }) => type.behaviour.effects)) return [];
  const onlyAdds = removed.size === 0 && decisions.values().every(({ action }) => ["keep", "create"].includes(action));
  const stays = (address: string): boolean => decisions.get(address)?.action === "keep";
  // A clash with one of the deployment's own objects is solved by ordering the steps.
  const clashing = new Set(changes.clashes.map(({ decision }) => decision));
  const candidates = [...decisions.values()].filter((decision) => {
    const { type, edges, options } = decision.node;
    if (!makesObject(decision) || !type.behaviour.locate || (options.adopt && !decision.current)) return false;
    if (clashing.has(decision)) return false;
    // An object without a mark, such as a file or an association, may be removed as a side effect of another step.
    return type.behaviour.list || (onlyAdds && edges.every(({ target }) => stays(target.address)));
  });
  if (candidates.length === 0) return [];

  const ids = await attemptAll(candidates, (each) => locate(each, changes), ({ node }) => placeOf(node.declaration));
  const recorded = new Set([...inventory, ...gone].map(identityOf));
  return candidates.flatMap((decision, i) => {
    const { node, session } = decision;
    const id = ids[i];
    const isTaken = id && !recorded.has(canonical([node.type.name, session.location, id]));
    if (!isTaken || followsCommand(decision, changes)) return [];
    return [{ ...placeOf(node.declaration), message: describeOccupant(id, decision) }];
  });
}

export function describeOccupant(id: string, { node, current }: Decision): string {
  const fix = current
    ? "Remove it, or let go of the present object with `davit state forget` and then adopt it."
    : node.options.adopt
    ? "Run apply again to adopt it."
    : "Take it over with the option `adopt: true`, or remove it.";
  return `${id} exists already, and this resource did not make it. ${fix}`;
}

/** Calls `locate` despite unknown props, since the name is often known early. Gives up if it reads an unknown one. */
async function locate({ node, session, desired }: Decision, { input }: ChangeSet): Promise<string | undefined> {
  let isInDoubt = false;
  const known = new Proxy<Props>({ ...desired.props }, {
    get(props, key: string): unknown {
      if (!hasUnknown(props[key])) return props[key];
      isInDoubt = true;
      throw new Error(`${key} is not known yet.`);
    },
  });
  try {
    return await node.type.behaviour.locate!(input.runtime.context(session), known);
  } catch (error) {
    if (!isInDoubt) throw error;
  }
}

/** Whether a command runs before this create, and so may remove the conflicting object. */
function followsCommand(decision: Decision, { decisions }: ChangeSet): boolean {
  const earlier = closure(
    [decision],
    ({ node }) => node.edges.flatMap(({ target }) => decisions.get(target.address) ?? []),
  );
  return earlier.values().some(({ node, action }) => node.type.behaviour.effects && action !== "keep");
}
