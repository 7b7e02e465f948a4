/** Reads every object in scope, and settles interrupted creates in memory. It changes nothing anywhere. */
import { layers } from "../util/dag.ts";
import type { ResourceType } from "../model/define.ts";
import { attemptAll } from "../util/errors.ts";
import type { Graph } from "../model/graph.ts";
import { ignores, type Node } from "../model/node.ts";
import { parseProps } from "../model/parse.ts";
import { hasUnknown, pick, type Props } from "../model/values.ts";
import { hasObject, isTombstone, type StateRecord } from "../state/record.ts";
import { identityOf, type ResourceInstance, withOutcome, withSecrets } from "./instance.ts";
import { Inventory } from "./inventory.ts";
import { despiteLag, lookAgain, mayReappear, settle } from "./intents.ts";
import { learnDeclaredSecrets, withWrappedOutputs } from "./secrecy.ts";
import type { ReadCache, Runtime } from "./runtime.ts";
import { optionOf } from "../plan/removals.ts";

export interface PlanInput {
  readonly runtime: Runtime;
  readonly graph: Graph;
  readonly types: ReadonlyMap<string, ResourceType>;
  readonly records: readonly StateRecord[];
  /** The new address for each old one. */
  readonly moves: ReadonlyMap<string, string>;
}

export interface RefreshResult {
  readonly inventory: Inventory;
  /** Records with nothing behind them, each after those that it depends on. */
  readonly gone: readonly ResourceInstance[];
  readonly cache: ReadCache;
}

/** @param isForced Whether the user has asked for an address to be replaced. */
export async function refresh(
  input: PlanInput,
  reads: (address: string) => boolean,
  isForced?: (address: string) => boolean,
): Promise<RefreshResult> {
  const { runtime, graph, types, moves } = input;
  const inventory = new Inventory(input.records.map((stored) => {
    const address = moves.get(stored.address);
    return { type: types.get(stored.type)!, stored, record: address ? { ...stored, address } : stored };
  }));
  runtime.objects = inventory;
  learnDeclaredSecrets(graph, runtime.sessions);
  for (const object of inventory) {
    object.record = withWrappedOutputs(object.record, graph);
    runtime.track(object);
  }
  const cache: ReadCache = new Map();
  const read = runtime.reader(cache);
  const gone = new Map<string, ResourceInstance>();
  const revived = new Set<ResourceInstance>();
  const drop = (object: ResourceInstance): void => {
    inventory.remove(object);
    gone.set(object.record.token, object);
  };
  const nodeOf = ({ record, type }: ResourceInstance): Node | undefined => {
    const node = graph.nodes.get(record.address);
    return node?.type.name === type.name ? node : undefined;
  };
  // The old half of a machine may have lost its address to the new one, so what is on it is not asked for.
  const isAsGoodAsGone = (object: ResourceInstance): boolean =>
    inventory.isOutOfReach(object) ||
    inventory.vanishesWith(object).some((parent) =>
      inventory.current(parent.record.address) !== parent && !optionOf(parent, graph, "retain")
    );
  const forEach = (objects: ResourceInstance[], action: (object: ResourceInstance) => Promise<void>): Promise<void> =>
    attemptAll(objects, action, ({ record }) => ({ address: record.address }));

  for (const layer of inReadingOrder(inventory, nodeOf)) {
    for (const object of layer) {
      const vanished = object.record.links.some(({ vanishes, token }) => vanishes && gone.has(token));
      if (vanished || (!hasObject(object.record) && isAsGoodAsGone(object))) drop(object);
    }
    const objects = layer.filter((object) => inventory.has(object) && reads(object.record.address));

    await forEach([...objects], async (object) => {
      const { type, record } = object;
      const node = nodeOf(object);
      object.session = await runtime.sessions.recorded(
        type,
        record,
        graph.configs.get(record.address),
        runtime.signal,
      );
      object.isForced = isForced?.(record.address);
      object.wanted = node && Object.keys(node.props).filter((key) => node.props[key] !== undefined);
      if (type.accessKeys.length > 0) renewAccess(object, node, inventory);
      if (node && inventory.current(record.address) === object) object.settings = settingsOf(node, inventory, runtime);
      runtime.track(object);
      if (hasObject(record)) return;
      if (record.missed) {
        if (await lookAgain(runtime, object, read)) revived.add(object);
        else if (!mayReappear(object, runtime.environment.clock.now())) drop(object);
        return;
      }
      if (isTombstone(record)) {
        if (!node?.options.adopt || inventory.current(record.address)) drop(object);
        return;
      }
      const settlement = await settle(runtime, object);
      if (settlement.record) object.record = settlement.record;
      else drop(object);
      for (const extra of settlement.surplus) inventory.add(extra);
      objects.push(...settlement.surplus);
    });

    await forEach(objects.filter((object) => hasObject(object.record) && !revived.has(object)), async (object) => {
      if (isAsGoodAsGone(object)) return;
      runtime.track(object);
      const young = runtime.visibleBy(object.type, object.record.at) > runtime.environment.clock.now();
      object.live = await read(object);
      if (!object.live && young) object.live = await despiteLag(runtime, object, () => runtime.read(object));
      if (!object.live) return drop(object);
      object.record = withWrappedOutputs(withOutcome(object.record, object.live), graph);
      runtime.track(object);
    });
  }
  // Where an id names a slot, what was missed may be there only because it has been made again.
  const others = revived.size > 0 ? [...inventory].filter((object) => hasObject(object.record)) : [];
  const twins = Map.groupBy(others, identityOf);
  for (const object of revived) {
    if (!twins.get(identityOf(object))!.some((other) => other !== object && inventory.has(other))) continue;
    object.record = object.stored!;
    drop(object);
  }
  return { inventory, gone: [...gone.values()], cache };
}

/** Nearly everything is in the first layer. An object comes later if it is reached through another, or ends with it. */
function inReadingOrder(
  inventory: Inventory,
  nodeOf: (object: ResourceInstance) => Node | undefined,
): ResourceInstance[][] {
  const order = layers(inventory, (object) => {
    const { type: { props, accessKeys }, record } = object;
    const givesAccess = ({ prop }: { prop: string }): boolean => Boolean(props.get(prop)?.access);
    const linked = record.links.filter((link) => link.vanishes || givesAccess(link));
    const declared = accessKeys.length > 0 ? nodeOf(object)?.edges.filter(givesAccess) ?? [] : [];
    return [
      ...linked.flatMap(({ token }) => inventory.get(token) ?? []),
      ...declared.flatMap(({ target }) => inventory.at(target.address)),
    ];
  });
  return [...order.layers, order.stuck];
}

/** A key that was rotated, or an address that changed, must work before any apply has recorded it. */
function renewAccess(object: ResourceInstance, node: Node | undefined, inventory: Inventory): void {
  const { type, record } = object;
  const { props, secret } = inventory.borrowedBy(object);
  const masks: string[] = [];
  const sameParents = node?.edges.every(({ kind, target }) =>
    kind !== "parent" || record.links.some(({ token }) => token === inventory.current(target.address)?.record.token)
  );
  if (node && sameParents) {
    const parsed = parseProps(type, pick(node.props, (key) => type.accessKeys.includes(key)), inventory.outputs);
    for (const key of type.accessKeys.filter((each) => !hasUnknown(parsed.props[each]))) {
      props[key] = parsed.props[key];
      if (parsed.secret.has(key)) secret.push(key);
    }
    masks.push(...parsed.masks);
  }
  object.record = withSecrets(type, { ...record, props: { ...record.props, ...props } }, secret, masks);
}

function settingsOf(node: Node, inventory: Inventory, runtime: Runtime): Props | undefined {
  const keys = node.type.settingKeys.filter((key) => !ignores(node, key));
  if (keys.length === 0) return undefined;
  const { props, masks } = parseProps(node.type, pick(node.props, (key) => keys.includes(key)), inventory.outputs);
  runtime.environment.redactor.learn(masks);
  return Object.fromEntries(keys.filter((key) => !hasUnknown(props[key])).map((key) => [key, props[key]]));
}
