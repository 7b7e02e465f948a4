/** Reads the objects that a run is about, and settles interrupted creates in memory. It changes nothing anywhere. */
import type { Edge } from "../model/edges.ts";
import type { Graph } from "../model/graph.ts";
import { ignores, type Node, nothingKnown } from "../model/node.ts";
import { parseProps } from "../model/parse.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { hasUnknown, pick, type Props } from "../model/values.ts";
import { hasObject, isTombstone, type StateRecord } from "../state/record.ts";
import { layers } from "../util/dag.ts";
import { NO_ITEMS } from "../util/empty.ts";
import { attemptAll, isInterruption } from "../util/errors.ts";
import { identityOf, optionOf, type ResourceInstance, withOutcome, withSecrets } from "./instance.ts";
import { despiteLag, lookAgain, mayReappear, settle, type Settlement } from "./intents.ts";
import { Inventory } from "./inventory.ts";
import { Lookups } from "./lookups.ts";
import type { Read, ReadCache, Runtime } from "./runtime.ts";
import { learnDeclaredSecrets, withWrappedOutputs } from "./secrecy.ts";

/** What a plan, a check or a recovery starts from. */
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
  /** Records whose objects no longer exist, in dependency order. */
  readonly gone: readonly ResourceInstance[];
  readonly cache: ReadCache;
  readonly lookups: Lookups;
}

/** @param upcoming Edges to look-ups that the caller will need. They are prefetched, and failures surface on use. */
export async function refresh(
  input: PlanInput,
  reads: (address: string) => boolean,
  isForced: (address: string) => boolean = () => false,
  upcoming: readonly Pick<Edge, "target">[] = [],
): Promise<RefreshResult> {
  const { runtime, graph } = input;
  learnDeclaredSecrets(graph, runtime.sessions);
  const inventory = runtime.objects = loadInventory(input);
  const cache: ReadCache = new Map();
  const lookups = new Lookups(runtime, graph, cache);
  const readAhead = lookups.answer(upcoming, nothingKnown, new Map()).catch(() => {});
  const reading: Reading = { runtime, graph, inventory, lookups, read: runtime.reader(cache) };
  const gone = new Map<string, ResourceInstance>();
  const drop = (object: ResourceInstance): void => {
    inventory.remove(object);
    gone.set(object.record.token, object);
  };
  const forEach = <R>(objects: ResourceInstance[], action: (object: ResourceInstance) => Promise<R>): Promise<R[]> =>
    attemptAll(objects, action, ({ record }) => ({ address: record.address }));

  for (const layer of inReadingOrder(inventory, graph)) {
    for (const object of layer) {
      const hasVanished = object.record.links.some(({ vanishes, token }) => vanishes && gone.has(token));
      if (hasVanished || (!hasObject(object.record) && isAsGoodAsGone(reading, object))) drop(object);
    }
    const objects = layer.filter(({ record }) => !gone.has(record.token) && reads(record.address));
    const extras = await forEach(objects, async (object) => {
      object.isForced = isForced(object.record.address);
      await connect(reading, object);
      if (hasObject(object.record)) return NO_ITEMS;
      const { record, surplus } = await settleRecord(reading, object);
      if (record) object.record = record;
      else drop(object);
      for (const extra of surplus) inventory.add(extra);
      return surplus;
    });
    const unread = [...objects, ...extras.flat()].filter(({ record, live }) => hasObject(record) && !live);
    await forEach(unread, async (object) => {
      if (isAsGoodAsGone(reading, object)) return;
      await readInto(reading, object);
      if (!object.live) drop(object);
    });
  }
  // Where ids are names, a missed object may seem to be back only because another record has made it again.
  const revived = [...inventory].filter(({ stored, record }) => stored?.missed && hasObject(record));
  const twins = Map.groupBy(
    revived.length > 0 ? [...inventory].filter(({ record }) => hasObject(record)) : [],
    identityOf,
  );
  for (const object of revived) {
    if (!twins.get(identityOf(object))!.some((other) => other !== object && inventory.has(other))) continue;
    object.record = object.stored!;
    drop(object);
  }
  await readAhead;
  return { inventory, gone: [...gone.values()], cache, lookups };
}

interface Reading extends Pick<PlanInput, "runtime" | "graph"> {
  readonly inventory: Inventory;
  readonly lookups: Lookups;
  readonly read: Read;
}

function loadInventory({ runtime, graph, records, types, moves }: PlanInput): Inventory {
  return new Inventory(records.map((stored) => {
    const address = moves.get(stored.address);
    const record = withWrappedOutputs(address ? { ...stored, address } : stored, graph);
    const object = { type: types.get(stored.type)!, stored, record };
    runtime.track(object);
    return object;
  }));
}

function nodeOf({ nodes }: Graph, { record, type }: ResourceInstance): Node | undefined {
  const node = nodes.get(record.address);
  return node?.type.name === type.name ? node : undefined;
}

/** Objects on an unreachable or replaced machine are not read: its address may now lead to the replacement. */
function isAsGoodAsGone({ inventory, graph }: Reading, object: ResourceInstance): boolean {
  return inventory.isOutOfReach(object) ||
    inventory.vanishesWith(object).some((parent) =>
      inventory.current(parent.record.address) !== parent && !optionOf(parent, graph, "retain")
    );
}

/** Gives the object its session, and the access props and settings from the current code. */
async function connect({ runtime, graph, inventory, lookups }: Reading, object: ResourceInstance): Promise<void> {
  const { type, record } = object;
  const node = nodeOf(graph, object);
  object.session = await runtime.sessions.recorded(type, record, graph.configs.get(record.address), runtime.signal);
  object.wanted = node?.props;
  const needed = node?.lookups.filter(({ prop }) => type.props.get(prop)?.inert) ?? [];
  if (needed.length > 0) {
    // If a look-up fails, the recorded value is used: a destroy must not depend on another team's objects.
    await lookups.answer(needed, inventory.outputs, inventory.answers)
      .catch((error) => isInterruption(error) && Promise.reject(error));
  }
  if (type.accessKeys.length > 0) renewAccess(object, node, inventory);
  if (node && type.settingKeys.length > 0 && inventory.current(record.address) === object) {
    object.settings = settingsOf(node, inventory, runtime);
  }
  if (object.record !== record) runtime.track(object);
}

/** What becomes of a record that may have no object behind it: an intent, a missed object or a tombstone. */
async function settleRecord(
  { runtime, graph, inventory, read }: Reading,
  object: ResourceInstance,
): Promise<Settlement> {
  const { record } = object;
  const keepIf = (stays: unknown): Settlement => ({ record: stays ? object.record : undefined, surplus: [] });
  if (record.missed) {
    return keepIf(await lookAgain(runtime, object, read) || mayReappear(object, runtime.environment.clock.now()));
  }
  if (isTombstone(record)) return keepIf(nodeOf(graph, object)?.options.adopt && !inventory.current(record.address));
  return await settle(runtime, object);
}

async function readInto({ runtime, graph, read }: Reading, object: ResourceInstance): Promise<void> {
  runtime.track(object);
  const isYoung = runtime.visibleBy(object.type, object.record.at) > runtime.environment.clock.now();
  object.live = await read(object) ??
    (isYoung ? await despiteLag(runtime, object, () => runtime.read(object)) : undefined);
  const record = object.live && withOutcome(object.record, object.live);
  if (!record || record === object.record) return;
  object.record = withWrappedOutputs(record, graph);
  runtime.track(object);
}

/**
 * Nearly everything is in the first layer. An object comes later if it is reached through another, or vanishes with it.
 */
function inReadingOrder(
  inventory: Inventory,
  graph: Graph,
): ResourceInstance[][] {
  const order = layers(inventory, (object) => {
    const { type: { props, accessKeys }, record } = object;
    const givesAccess = ({ prop }: { prop: string }): boolean => Boolean(props.get(prop)?.access);
    const linked = record.links.filter((link) => link.vanishes || givesAccess(link));
    const declared = accessKeys.length > 0 ? nodeOf(graph, object)?.edges.filter(givesAccess) ?? [] : [];
    return [
      ...linked.flatMap(({ token }) => inventory.get(token) ?? []),
      ...declared.flatMap(({ target }) => inventory.at(target.address)),
    ];
  });
  return [...order.layers, order.stuck];
}

/** Takes access props from the current code, so that a rotated key or a new address works before it is applied. */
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
