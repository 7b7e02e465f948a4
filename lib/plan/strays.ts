/** For `state recover`: names the unmarked objects on ours that the code does not account for. */
import type { Node } from "../model/node.ts";
import type { ResourceType } from "../model/resource_type.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import type { PlanInput, RefreshResult } from "../runtime/refresh.ts";
import { isInterruption, messageOf } from "../util/errors.ts";
import type { Recovery } from "./recovery.ts";

type Unrecovered = Recovery["unrecovered"][number];
type Recovered = Pick<ReadonlyMap<ResourceInstance, Node>, "has" | "keys">;

const ADVICE = "If earlier code made it, delete it yourself.";

/**
 * They are not recorded: nothing tells ours from somebody else's, and the next apply would delete them.
 *
 * @param otherTypes Searched on the old objects of replacements, though the code does not declare them.
 */
export async function findStrays(
  input: PlanInput,
  refreshed: RefreshResult,
  recovered: Recovered,
  otherTypes: readonly ResourceType[],
): Promise<Unrecovered[]> {
  const { inventory } = refreshed;
  const declared = Map.groupBy(input.graph.nodes.values(), ({ type }) => type);
  const isOld = (object: ResourceInstance): boolean =>
    recovered.has(object) && inventory.current(object.record.address) !== object;
  const marked = [...inventory].filter(({ live }) => live?.mark?.owner);

  const searches = [...new Set([...declared.keys(), ...otherTypes])].flatMap((type) => {
    const nodes = declared.get(type) ?? [];
    const isLacking = nodes.some(({ address }) => !inventory.current(address));
    const named = new Set(nodes.flatMap(({ edges }) => edges.map(({ target }) => target.address)));
    // An adopted object may well have come with children.
    const isSuspect = (object: ResourceInstance): boolean =>
      isLacking || isOld(object) ||
      (recovered.has(object) && !object.record.adopted && named.has(object.record.address));
    return Object.keys(type.behaviour.childrenOf ?? {}).flatMap((prop) =>
      marked.filter((object) => type.props.get(prop)?.link?.types.includes(object.type.name) && isSuspect(object))
        .map((object) => listOn(object, type, prop, input, refreshed))
    );
  });
  const seen = new Set(Array.from(inventory, ({ record }) => `${record.type} ${record.id}`));
  const strays = (await Promise.all(searches)).flat().filter(({ address, id }) =>
    !id || (!seen.has(`${address} ${id}`) && seen.add(`${address} ${id}`))
  );
  return [...strays, ...unsearchable(input, refreshed, [...recovered.keys()].filter(isOld))];
}

async function listOn(
  { record: { address, id, token } }: ResourceInstance,
  type: ResourceType,
  prop: string,
  { graph, runtime }: PlanInput,
  { inventory, cache }: RefreshResult,
): Promise<Unrecovered[]> {
  const holder = inventory.current(address)?.record.token === token ? address : `the old ${address}`;
  try {
    const session = await runtime.sessions.declared(type, graph.configs.get(address), runtime.signal);
    const ids = await type.behaviour.childrenOf![prop]!(runtime.context(session, undefined, cache), id!);
    const reason = `it belongs to ${holder}, but carries no mark and matches no resource. ${ADVICE}`;
    return ids.map((id) => ({ address: type.name, id, reason }));
  } catch (error) {
    if (isInterruption(error)) throw error;
    const why = runtime.environment.redactor.cleanMessage(messageOf(error));
    return [{ address: type.name, reason: `those of ${holder} could not be listed: ${why}` }];
  }
}

/** A type that cannot list its objects may have one on an old parent, in a place that the code no longer names. */
function unsearchable(
  { graph }: PlanInput,
  { inventory }: RefreshResult,
  old: readonly ResourceInstance[],
): Unrecovered[] {
  const oldAt = Map.groupBy(old, ({ record }) => record.address);
  return [...graph.nodes.values()].flatMap(({ address, type: { behaviour }, edges }) => {
    if (behaviour.list || !behaviour.locate || behaviour.childrenOf) return [];
    const linked = new Set(inventory.at(address).flatMap(({ record }) => record.links.map(({ token }) => token)));
    return edges.flatMap(({ kind, target }) => kind === "parent" && oldAt.get(target.address) || [])
      .filter(({ record }) => !linked.has(record.token))
      .map(({ record }) => ({
        address,
        reason: `the old ${record.address} (${record.id}) has none that matches the code, but may have another. ` +
          ADVICE,
      }));
  });
}
