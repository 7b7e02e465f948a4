/** Rebuilds lost records from the marks in the cloud and from the code. It only reads. */
import { placeOf } from "../model/declaration.ts";
import { isAdoptionToken } from "../model/mark.ts";
import type { Node } from "../model/node.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { hasUnknown, someLeaf } from "../model/values.ts";
import { isIdentified, readCandidate } from "../runtime/adoption.ts";
import { desiredProps } from "../runtime/desired.ts";
import { identityOf, type ResourceInstance, withOutcome } from "../runtime/instance.ts";
import { isRetained, otherOwner, placeKey, type Unrecorded } from "../runtime/ownership.ts";
import { type Desired, newRecord } from "../runtime/recording.ts";
import type { PlanInput, RefreshResult } from "../runtime/refresh.ts";
import type { Read } from "../runtime/runtime.ts";
import type { Session } from "../runtime/sessions.ts";
import { attemptAll } from "../util/errors.ts";
import { diff, type Difference } from "./diff.ts";
import { findOnOldHalves } from "./old_halves.ts";
import { declaredAddresses, declaredPlaces, searchEverywhere } from "./ownership.ts";
import { doubtUnreadable, recognize } from "./recognize.ts";
import { chooseAmong, chooseStates, isMarkedOtherwise, type Recovery, whyLeft } from "./recovery.ts";
import { complete, relink } from "./relink.ts";
import { findStrays } from "./strays.ts";

export interface Rebuilt extends Recovery {
  /** The records to write (`changed`), and the records that they replace (`superseded`). */
  readonly changed: readonly ResourceInstance[];
  readonly superseded: readonly ResourceInstance[];
  readonly stateId: string;
}

export async function rebuild(
  input: PlanInput,
  refreshed: RefreshResult,
  otherTypes: readonly ResourceType[],
): Promise<Rebuilt> {
  const found = await searchEverywhere(input.runtime, refreshed, await declaredPlaces(input, () => true), otherTypes);
  return await new Rebuilder(input, refreshed, found).run(otherTypes);
}

class Rebuilder {
  readonly #addressOf: (field: string | undefined) => string | undefined;
  readonly #read: Read;
  readonly #stateIds: ReadonlySet<string | undefined>;
  /** The unrecorded objects that may be recovered, by place. */
  readonly #pool: ReadonlyMap<string, Unrecorded[]>;
  readonly #taken = new Set<Unrecorded>();
  readonly #recovered = new Map<ResourceInstance, Node>();
  readonly #identities: Set<string>;
  readonly #reasons = new Map<string, string>();
  /** The ids that an address could have, where marks have no address. */
  readonly #ties = new Map<string, readonly string[]>();
  readonly #settled = new Map<string, string>();
  readonly #resolved = new Map<string, Promise<unknown>>();

  constructor(
    private readonly input: PlanInput,
    private readonly refreshed: RefreshResult,
    private readonly found: readonly Unrecorded[],
  ) {
    this.#addressOf = declaredAddresses(input.graph);
    this.#read = input.runtime.reader(refreshed.cache);
    this.#identities = new Set(Array.from(refreshed.inventory, identityOf));
    this.#stateIds = chooseStates(input, refreshed, found);
    const isOurs = ({ mark: { state } }: Unrecorded): boolean => !state || this.#stateIds.has(state);
    this.#pool = Map.groupBy(found.filter((each) => isOurs(each) && !isRetained(each)), placeKey);
  }

  async run(otherTypes: readonly ResourceType[]): Promise<Rebuilt> {
    const { graph, runtime } = this.input;
    const { inventory, gone } = this.refreshed;
    do {
      const done = new Set(this.#recovered.values());
      for (const layer of graph.layers) {
        const nodes = layer.filter((node) => !done.has(node));
        await attemptAll(nodes, (node) => this.#recover(node), ({ declaration }) => placeOf(declaration));
      }
    } while (this.#settleTies() || await this.#recognizeValues());
    for (const [object, node] of await findOnOldHalves(this.input, this.refreshed, this.#recovered)) {
      const oldest = inventory.at(node.address).at(-1)?.record.generation ?? 1;
      const isLeft = this.#identities.has(identityOf(object)) || isMarkedOtherwise(object, runtime, this.#stateIds);
      if (!isLeft) this.#add(object, node, oldest - 1);
    }
    // Only now are the targets of all `lazy` references known.
    const recovered = [...this.#recovered];
    await attemptAll(
      recovered,
      async ([object, node]) => complete(object, node, await this.#desire(node, object.session!, object), inventory),
      ([, node]) => placeOf(node.declaration),
    );
    for (const [, node] of recovered) if (node.type.behaviour.recognize) doubtUnreadable(node, graph, inventory);
    const addresses = new Set(recovered.map(([, node]) => node.address));
    const superseded = gone.filter(({ record }) => addresses.has(record.address));
    const relinked = relink(inventory, superseded);

    const ownId = runtime.sessions.stateId;
    const lacking = [...graph.nodes.keys()].filter((address) => !inventory.current(address));
    return {
      changed: [...this.#recovered.keys(), ...relinked],
      superseded,
      stateId: this.#stateIds.has(ownId) ? ownId : [...this.#stateIds][0] ?? ownId,
      recovered: recovered.map(([object, { address }]) => ({
        address,
        id: object.record.id!,
        ...inventory.current(address) !== object && { leftover: true as const },
      })).sort((a, b) => a.address < b.address ? -1 : 1),
      unrecovered: [
        ...lacking.map((address) => ({ address, reason: this.#reasons.get(address)! })),
        ...this.found.filter((each) => !this.#taken.has(each)).map((each) => ({
          address: this.#addressOf(each.mark.address) ?? each.mark.address ?? each.type.name,
          id: each.id,
          reason: whyLeft(each, this.#addressOf(each.mark.address), this.#stateIds),
        })),
        ...await findStrays(this.input, this.refreshed, this.#recovered, otherTypes),
      ],
    };
  }

  async #recover(node: Node): Promise<void> {
    const { runtime, graph } = this.input;
    const { type, address } = node;
    const current = this.refreshed.inventory.current(address);
    if (!type.behaviour.list && (current || !this.#hasOwnedTarget(node))) {
      const fix = type.behaviour.locate
        ? "If it is there, take it back with `adopt: true`."
        : "The next apply makes or runs it.";
      this.#reasons.set(address, `it carries no mark. ${fix}`);
      return;
    }
    const session = await runtime.sessions.declared(type, graph.configs.get(address), runtime.signal);
    this.#reasons.set(address, "no object was found for it. The next apply makes one.");
    await (type.behaviour.list ? this.#recoverMarked(node, session, current) : this.#recoverUnmarked(node, session));
  }

  async #recoverMarked(node: Node, session: Session, current: ResourceInstance | undefined): Promise<void> {
    const pool = this.#pool.get(placeKey({ type: node.type, session })) ?? [];
    const named = pool.filter(({ mark }) => this.#addressOf(mark.address) === node.address);
    const nameless = current ? [] : pool.filter(({ mark }) => !this.#addressOf(mark.address));
    const sources = named.length > 0 ? named : nameless;
    if (sources.length === 0) return;
    const desired = await this.#desire(node, session);
    const candidates = (await Promise.all(sources.map(async (source) => {
      const object = await this.#candidate(node, desired, session, source.id, source.mark.token);
      return object ? [{ source, object, differences: await this.#differences(node, object) }] : [];
    }))).flat().filter(({ source }) => !this.#taken.has(source));

    // If marks have no address, the object must match the code exactly. Its name, a holder or `adopt` may break a tie.
    const exact = candidates.filter(({ differences }) => differences.length === 0);
    const singled = candidates.filter(({ object: { record } }) =>
      [node.options.adopt, this.#settled.get(node.address)].includes(record.id!) ||
      record.id!.includes(record.uniqueName)
    );
    const chosen = named.length > 0 ? candidates : singled.length > 0 ? singled : exact;
    const rivals = [
      ...chosen,
      ...current ? [{ object: current, differences: await this.#differences(node, current) }] : [],
    ];
    const winners = chooseAmong(rivals, singled, named.length > 0 ? desired : undefined);
    if (winners.length !== 1) {
      this.#ties.set(node.address, rivals.map(({ object }) => object.record.id!));
      const ids = this.#ties.get(node.address)!.join(", ");
      if (ids) {
        this.#reasons.set(
          node.address,
          `it could be any of ${ids}. Name the right one with \`adopt\`, and recover again.`,
        );
      }
      return;
    }
    const generations = this.refreshed.inventory.at(node.address).map(({ record }) => record.generation);
    for (const { source, object } of chosen) {
      const generation = object === winners[0].object
        ? Math.max(0, ...generations) + 1
        : Math.min(1, ...generations) - 1;
      this.#taken.add(source);
      this.#add(object, node, generation);
    }
  }

  /**
   * Breaks ties through links: two route tables look alike, but an association names one. Returns whether any broke.
   */
  #settleTies(): boolean {
    const before = this.#settled.size;
    for (const [object, { edges }] of this.#recovered) {
      for (const { prop, target: { address } } of edges) {
        const held = this.#ties.get(address)?.filter((id) => someLeaf(object.live!.props[prop], (leaf) => leaf === id));
        if (held?.length === 1 && !this.#settled.has(address)) this.#settled.set(address, held[0]);
      }
    }
    return this.#settled.size > before;
  }

  /** Returns whether it found any, since that may identify more objects. */
  async #recognizeValues(): Promise<boolean> {
    const { graph, runtime } = this.input;
    const { inventory } = this.refreshed;
    const before = this.#recovered.size;
    for (const node of graph.nodes.values()) {
      const { type, address } = node;
      if (!type.behaviour.recognize || inventory.current(address)) continue;
      const session = await runtime.sessions.declared(type, graph.configs.get(address), runtime.signal);
      const desired = await this.#desire(node, session);
      const outcome = recognize(node, desired.props, graph, inventory);
      if (!outcome) continue;
      const intent = newRecord(node, desired, session, inventory, 0);
      const object = {
        type,
        session,
        record: withOutcome(intent, { id: intent.token, ...outcome }),
        live: { props: {} },
      };
      runtime.track(object);
      this.#add(object, node, intent.generation);
    }
    return this.#recovered.size > before;
  }

  /** An unmarked object is ours if its parent is, or if it matches the code and uses an object of ours. */
  async #recoverUnmarked(node: Node, session: Session): Promise<void> {
    const { runtime } = this.input;
    const desired = await this.#desire(node, session);
    const ctx = runtime.context(session, undefined, this.refreshed.cache);
    const id = isIdentified(node, desired) && await node.type.behaviour.locate!(ctx, desired.props);
    const object = id && await this.#candidate(node, desired, session, id);
    if (!object || this.#identities.has(identityOf(object))) return;
    if (isMarkedOtherwise(object, runtime, this.#stateIds)) {
      this.#reasons.set(node.address, `${id} does not carry this state's mark. If it is yours, use \`adopt: true\`.`);
      return;
    }
    if (!this.#hasOwnedTarget(node, ["parent"]) && (await this.#differences(node, object)).length > 0) {
      this.#reasons.set(
        node.address,
        `${id} carries no mark, and differs from the code. Take it with \`adopt: true\`.`,
      );
      return;
    }
    this.#add(object, node, object.record.generation);
  }

  #hasOwnedTarget({ type, edges }: Node, kinds: readonly string[] = ["parent", "use"]): boolean {
    return Boolean(type.behaviour.locate) && edges.some(({ kind, target }) => {
      const object = kinds.includes(kind) ? this.refreshed.inventory.current(target.address) : undefined;
      return object?.type.provider === type.provider && Boolean(object.live?.mark?.owner) &&
        (this.#recovered.has(object) || !otherOwner(object, this.input.runtime));
    });
  }

  async #desire(node: Node, session: Session, current?: ResourceInstance): Promise<Desired> {
    const { runtime } = this.input;
    const { inventory, cache, lookups } = this.refreshed;
    await lookups.answer(node.lookups, inventory.outputs, inventory.answers);
    return await desiredProps(node, {
      outputs: inventory.outputs,
      runtime,
      session,
      cache,
      current,
      inventory,
      anew: !current,
      resolved: this.#resolved,
    });
  }

  #candidate(
    node: Node,
    desired: Desired,
    session: Session,
    id: string,
    token?: string,
  ): Promise<ResourceInstance | undefined> {
    const { inventory } = this.refreshed;
    return readCandidate({ node, desired, session, inventory, token }, id, this.input.runtime, this.#read);
  }

  /** The known differences from the code. Props that wait for a resource not yet recovered do not count. */
  async #differences(node: Node, object: ResourceInstance): Promise<Difference[]> {
    const desired = await this.#desire(node, object.session!, object);
    const unlinked: ResourceInstance = { ...object, record: { ...object.record, links: [], status: "ready" } };
    return diff(node, desired, unlinked, this.refreshed.inventory.outputs).differences
      .filter(({ key, after, effect }) =>
        effect !== "record" && (!hasUnknown(after) || node.type.props.get(key)!.link?.kind === "parent")
      );
  }

  #add(object: ResourceInstance, node: Node, generation: number): void {
    const { inventory } = this.refreshed;
    const { record } = object;
    // A create that was sent twice leaves two objects with one token.
    const token = inventory.has(object) ? crypto.randomUUID() : record.token;
    const adopted = node.options.adopt === record.id || isAdoptionToken(record.token) || undefined;
    object.record = { ...record, token, generation, status: "ready", adopted };
    inventory.add(object);
    this.#identities.add(identityOf(object));
    this.#recovered.set(object, node);
  }
}
