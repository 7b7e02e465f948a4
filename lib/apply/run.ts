/** What the steps of one apply share. */
import pLimit, { type LimitFunction } from "p-limit";
import { ClaimBook, describeClash } from "../model/claims.ts";
import { DavitError } from "../model/errors.ts";
import { textsOf } from "../model/evaluate.ts";
import { equal, hasUnknown, type Props } from "../model/values.ts";
import type { Decision } from "../plan/decision.ts";
import { desire } from "../plan/desire.ts";
import type { Blueprint } from "../plan/planner.ts";
import { hasObject, type StateRecord } from "../state/record.ts";
import { claimsOf, heldClaims, identityOf, type Incarnation, withOutcome, withSecrets } from "../world/incarnation.ts";
import type { Inventory } from "../world/inventory.ts";
import type { Desired } from "../world/recording.ts";
import { mayReappear, missing } from "../world/recovery.ts";
import { secretsOf, withWrappedOutputs } from "../world/secrecy.ts";
import type { Voice, World } from "../world/world.ts";
import { Footprints } from "./footprints.ts";
import type { Journal } from "./journal.ts";

/** What became of a step that did not fail. */
export type Result = "done" | "unchanged";

/** How often a change whose outcome is unknown is looked up and tried again. */
export const MOST_TRIES = 3;

export class Run {
  readonly inventory: Inventory;
  /** The objects that this run has made. */
  readonly made: Set<Incarnation> = new Set();
  /** The objects whose window this run has opened. */
  readonly opened: Set<Incarnation> = new Set();
  /** As they are now. */
  readonly footprints: Footprints;
  /** As they were when first asked for in this run, which keeps many creates cheap. */
  readonly roughFootprints: Footprints;
  readonly #claims = new ClaimBook<Incarnation>();
  readonly #byIdentity = new Map<string, Set<Incarnation>>();
  readonly #resolved = new Map<string, Promise<unknown>>();
  readonly #turns = new Map<Incarnation, LimitFunction>();

  constructor(readonly blueprint: Blueprint, readonly world: World, readonly journal: Journal) {
    this.inventory = world.objects = blueprint.inventory;
    this.footprints = new Footprints(world, blueprint);
    this.roughFootprints = new Footprints(world, blueprint);
    for (const object of this.inventory) this.#index(object);
  }

  save(object: Incarnation, given: StateRecord): Promise<void> {
    const { redactor } = this.world.surroundings;
    const record = withWrappedOutputs(given, this.blueprint.graph);
    redactor.learn(secretsOf({ type: object.type, record }));
    // A command may print a secret that it was not given, for one by reading a file.
    const leaked = Object.keys(record.outputs).filter((key) =>
      object.type.outputs.get(key)?.captured && !record.secret.outputs.includes(key) &&
      textsOf(record.outputs[key]).values().some((text) => redactor.holdsSecret(text))
    );
    const secret = { ...record.secret, outputs: [...record.secret.outputs, ...leaked].sort() };
    const saved = this.journal.put(object, { ...record, secret });
    this.#index(object);
    this.footprints.invalidate();
    return saved;
  }

  drop(object: Incarnation): Promise<void> {
    this.#claims.set(object, []);
    const { record } = object;
    const { graph, selection } = this.blueprint;
    const isLast = this.inventory.at(record.address).every((other) => other === object);
    if (selection.destroy || !record.id || !isLast || !graph.nodes.get(record.address)?.options.adopt) {
      return this.journal.remove(object);
    }
    // Without a trace of the object, a run that ends here would leave the next one looking for it to adopt.
    const emptied = { id: undefined, props: {}, outputs: {}, links: [], window: undefined };
    return this.journal.put(object, { ...record, ...emptied, status: "abandoned", adopted: true });
  }

  /** Drops a record with nothing behind it, unless its object is so young that the read may have lagged. */
  lose(object: Incarnation): Promise<void> {
    const { record } = object;
    const isWatched = hasObject(record) && mayReappear(object, this.world.surroundings.clock.now()) &&
      !this.blueprint.survey.graph.nodes.get(record.address)?.options.adopt;
    if (!isWatched) return this.drop(object);
    return this.journal.put(object, missing(record));
  }

  /** Steps on one object take turns, since a release or a reread is no part of its chain. */
  alone<T>(object: Incarnation, action: () => Promise<T>): Promise<T> {
    return this.#turns.getOrInsertComputed(object, () => pLimit(1))(action);
  }

  /** What the plan knew, with the unknowns that can be known by now filled in. */
  async desired(decision: Decision, voice: Voice): Promise<Desired> {
    const { node, session, current, request, desired: planned } = decision;
    if (!hasUnknown(planned.props)) return planned;
    const { outputs } = this.inventory;
    const { redactor } = this.world.surroundings;
    const ctx = this.world.context(session, voice);
    const anew = decision.action === "create" || (decision.action === "replace" && !decision.tentative);
    return await desire(node, {
      outputs,
      ctx,
      redactor,
      settings: session.settings,
      current,
      inventory: this.inventory,
      anew,
      request,
      planned,
      resolved: this.#resolved,
    });
  }

  /** Takes in a new way to reach the object. */
  async renewAccess(
    object: Incarnation,
    access: { props: Props; secret: Iterable<string>; masks?: Iterable<string> },
  ): Promise<void> {
    const { type, record } = object;
    const keys = type.accessKeys.filter((key) =>
      key in access.props && !hasUnknown(access.props[key]) && !equal(access.props[key], record.props[key])
    );
    if (keys.length === 0) return;
    const props = { ...record.props, ...Object.fromEntries(keys.map((key) => [key, access.props[key]])) };
    object.record = withSecrets(type, { ...record, props }, access.secret, access.masks ?? []);
    if (type.outputs.values().some(({ mirrors }) => mirrors)) await this.reread(object);
  }

  /** Updates the object's id and outputs. Its live props are not taken: a read right after a change may be stale. */
  async reread(object: Incarnation): Promise<void> {
    const live = await this.world.read(object);
    await this.save(object, withOutcome(object.record, live ?? {}));
  }

  /** The plan could not compare claims that were unknown then. */
  checkClaims({ node, session: { location } }: Decision, props: Props, own?: Incarnation): void {
    const { root } = this.world.surroundings;
    const claims = claimsOf(node.type, props, {
      address: node.address,
      id: own?.record.id ?? crypto.randomUUID(),
      location,
      root,
    });
    const already = own ? this.#claims.clashes(heldClaims(own, root)) : new Map();
    for (const [holder, claim] of this.#claims.clashes(claims)) {
      if (holder === own || claim.seized || already.has(holder)) continue;
      throw new DavitError(
        `Now that its values are known, it clashes with ${holder.record.address}: ${describeClash(claim)}. ` +
          "Plan again, and Davit will look for an order.",
      );
    }
  }

  /** Whether another record stands for the same object. */
  hasTwin(object: Incarnation): boolean {
    const identity = identityOf(object);
    return [...this.#byIdentity.get(identity) ?? []]
      .some((other) =>
        other !== object && this.inventory.has(other) && hasObject(other.record) && identityOf(other) === identity
      );
  }

  #index(object: Incarnation): void {
    this.world.meet(object);
    this.#claims.set(object, heldClaims(object, this.world.surroundings.root));
    if (hasObject(object.record)) this.#byIdentity.getOrInsertComputed(identityOf(object), () => new Set()).add(object);
  }
}
