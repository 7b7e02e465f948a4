/** For `state recover`: finds unmarked children, such as routes, of the old object of an unfinished replacement. */
import { placeOf } from "../model/declaration.ts";
import type { Node } from "../model/node.ts";
import { isIdentified, readCandidate } from "../runtime/adoption.ts";
import { desiredProps } from "../runtime/desired.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import { Inventory } from "../runtime/inventory.ts";
import type { PlanInput, RefreshResult } from "../runtime/refresh.ts";
import { attemptAll } from "../util/errors.ts";

/** Looks for each such child where the code would put it if the old objects were current. */
export async function findOnOldHalves(
  { graph, runtime }: PlanInput,
  { inventory: all, cache }: RefreshResult,
  recovered: Pick<ReadonlySet<ResourceInstance>, "has">,
): Promise<[ResourceInstance, Node][]> {
  const inventory = new Inventory(
    [...all].filter((object) => all.usable(object.record.address).at(-1) === object),
    all.answers,
  );
  const hasOldHalf = (address: string): boolean => {
    const oldest = inventory.current(address);
    return oldest !== undefined && oldest !== all.current(address) && recovered.has(oldest);
  };
  // A link that no handler can change is part of the child's identity, as a parent is.
  const nodes = graph.nodes.values().filter(({ type: { behaviour, props }, edges }) =>
    !behaviour.list && behaviour.locate &&
    edges.some(({ kind, prop, target }) =>
      (kind === "parent" || (kind === "use" && !props.get(prop)!.handler)) && hasOldHalf(target.address)
    )
  );
  const found = await attemptAll(nodes, async (node): Promise<[ResourceInstance, Node][]> => {
    const session = await runtime.sessions.declared(node.type, graph.configs.get(node.address), runtime.signal);
    const desired = await desiredProps(node, {
      outputs: inventory.outputs,
      runtime,
      session,
      cache,
      inventory,
      anew: true,
    });
    const ctx = runtime.context(session, undefined, cache);
    const id = isIdentified(node, desired) && await node.type.behaviour.locate!(ctx, desired.props);
    const object = id && await readCandidate({ node, desired, session, inventory }, id, runtime);
    return object ? [[object, node]] : [];
  }, ({ declaration }) => placeOf(declaration));
  return found.flat();
}
