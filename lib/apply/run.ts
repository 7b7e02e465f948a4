/** What the steps of one apply share. */
import { ClaimBook, describeClash } from "../model/claims.ts";
import { keyOf } from "../model/declaration.ts";
import type { Edge } from "../model/edges.ts";
import { type Outputs, textsOf } from "../model/evaluate.ts";
import { equal, hasUnknown, type Props } from "../model/values.ts";
import type { Decision } from "../plan/decision.ts";
import type { ExecutionPlan } from "../plan/planner.ts";
import { desiredProps } from "../runtime/desired.ts";
import {
  claimsOf,
  heldClaims,
  identityOf,
  type ResourceInstance,
  withOutcome,
  withSecrets,
} from "../runtime/instance.ts";
import { mayReappear, missing } from "../runtime/intents.ts";
import type { Inventory } from "../runtime/inventory.ts";
import { Lookups } from "../runtime/lookups.ts";
import type { Desired } from "../runtime/recording.ts";
import type { Runtime, StepReporter } from "../runtime/runtime.ts";
import { secretsOf, withWrappedOutputs } from "../runtime/secrecy.ts";
import { hasObject, type StateRecord } from "../state/record.ts";
import { DavitError } from "../util/errors.ts";
import { Footprints } from "./footprints.ts";
import type { Journal } from "./journal.ts";

/** What became of a step that did not fail. */
export type Result = "done" | "unchanged";

/** How often a change with an unknown outcome is checked and retried. */
export const MOST_TRIES = 3;

export class Run {
  readonly inventory: Inventory;
  /** The objects that this run has made. */
  readonly made: Set<ResourceInstance> = new Set();
  /** The objects whose window this run has opened. */
  readonly opened: Set<ResourceInstance> = new Set();
  /** The addresses whose steps have all run. */
  readonly finished: Set<string> = new Set();
  /** Current footprints, read again after every change. */
  readonly footprints: Footprints;
  /** Footprints as first read in this run. They may be stale, but keep many creates cheap. */
  readonly roughFootprints: Footprints;
  readonly #lookups: Lookups;
  readonly #claims = new ClaimBook<ResourceInstance>();
  readonly #byIdentity = new Map<string, Set<ResourceInstance>>();
  readonly #resolved = new Map<string, Promise<unknown>>();
  readonly #lastTurns = new Map<ResourceInstance, Promise<unknown>>();
  #lastQueued: Promise<unknown> = Promise.resolve();

  constructor(readonly plan: ExecutionPlan, readonly runtime: Runtime, readonly journal: Journal) {
    this.inventory = runtime.objects = plan.inventory;
    this.inventory.answers = new Map(plan.answers);
    this.#lookups = new Lookups(runtime, plan.graph);
    this.footprints = new Footprints(runtime, plan);
    this.roughFootprints = new Footprints(runtime, plan);
    for (const object of this.inventory) this.#index(object);
  }

  save(object: ResourceInstance, given: StateRecord): Promise<void> {
    const { redactor } = this.runtime.environment;
    const record = withWrappedOutputs(given, this.plan.graph);
    redactor.learn(secretsOf({ type: object.type, record }));
    // A command may print a secret that it was not given, for example from a file.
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

  /**
   * Saves without waiting, so that the outcome of one create shares a commit with the intent of the next. The journal
   * keeps its order, and every other kind of change waits for `flush` first.
   */
  queueSave(object: ResourceInstance, record: StateRecord): void {
    this.#lastQueued = Promise.allSettled([this.#lastQueued, this.save(object, record)]).then(() => {});
  }

  /** Resolves once everything queued is committed. */
  async flush(): Promise<void> {
    await this.#lastQueued;
    if (this.journal.failure) throw this.journal.failure.error;
  }

  drop(object: ResourceInstance): Promise<void> {
    this.#claims.set(object, []);
    const { record } = object;
    const { graph, selection } = this.plan;
    const isLast = this.inventory.at(record.address).every((other) => other === object);
    if (selection.destroy || !record.id || !isLast || !graph.nodes.get(record.address)?.options.adopt) {
      return this.journal.remove(object);
    }
    // Leave a tombstone. Otherwise, if the run ended here, the next would try to adopt the deleted object.
    const emptied = { id: undefined, props: {}, outputs: {}, links: [], window: undefined };
    return this.journal.put(object, { ...record, ...emptied, status: "abandoned", adopted: true });
  }

  /** Drops the record of a missing object, unless the object is so new that it may not be visible yet. */
  lose(object: ResourceInstance): Promise<void> {
    const { record } = object;
    const isWatched = hasObject(record) && mayReappear(object, this.runtime.environment.clock.now()) &&
      !this.plan.input.graph.nodes.get(record.address)?.options.adopt;
    if (!isWatched) return this.drop(object);
    return this.journal.put(object, missing(record));
  }

  /** Runs one step on an object at a time. Releases and rereads are outside its chain, and could overlap with it. */
  alone<T>(object: ResourceInstance, action: () => Promise<T>): Promise<T> {
    const turn = this.#lastTurns.get(object)?.then(action, action) ?? action();
    this.#lastTurns.set(object, turn);
    return turn;
  }

  /** The planned props, with the unknowns that are known by now filled in. */
  async desired(decision: Decision, reporter: StepReporter): Promise<Desired> {
    const { node, session, current, request, desired: planned } = decision;
    if (!hasUnknown(planned.props)) return planned;
    const { runtime, inventory } = this;
    await this.lookUp(node.lookups);
    return await desiredProps(node, {
      runtime,
      session,
      reporter,
      outputs: inventory.outputs,
      current,
      inventory,
      anew: decision.action === "create" || (decision.action === "replace" && !decision.tentative),
      request,
      planned,
      resolved: this.#resolved,
    });
  }

  /** Answers the look-ups that were unknown at plan time, where their dependencies have finished. */
  async lookUp(edges: readonly Pick<Edge, "target">[]): Promise<void> {
    const { plan, inventory, finished } = this;
    const outputs: Outputs = (address, key) => (finished.has(address) ? inventory : plan).outputs(address, key);
    await this.#lookups.answer(
      edges.filter(({ target }) => plan.answers.has(keyOf(target))),
      outputs,
      inventory.answers,
    );
  }

  /** Updates the object's access props, and rereads the outputs that depend on them. */
  async renewAccess(
    object: ResourceInstance,
    access: { props: Props; secret: Iterable<string>; masks?: Iterable<string> },
  ): Promise<void> {
    const { type, record } = object;
    const keys = type.accessKeys.filter((key) =>
      key in access.props && !hasUnknown(access.props[key]) && !equal(access.props[key], record.props[key])
    );
    if (keys.length === 0) return;
    const props = { ...record.props, ...Object.fromEntries(keys.map((key) => [key, access.props[key]])) };
    object.record = withSecrets(type, { ...record, props }, access.secret, access.masks ?? []);
    if (type.outputs.values().some(({ access }) => access)) await this.reread(object);
  }

  /** Updates the object's id and outputs. Its live props are not taken: a read right after a change may be stale. */
  async reread(object: ResourceInstance): Promise<void> {
    const live = await this.runtime.read(object);
    await this.save(object, withOutcome(object.record, live ?? {}));
  }

  /** Checks the claims that were unknown at plan time. */
  checkClaims({ node, session: { location } }: Decision, props: Props, own?: ResourceInstance): void {
    const { root } = this.runtime.environment;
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
  hasTwin(object: ResourceInstance): boolean {
    const identity = identityOf(object);
    return [...this.#byIdentity.get(identity) ?? []]
      .some((other) =>
        other !== object && this.inventory.has(other) && hasObject(other.record) && identityOf(other) === identity
      );
  }

  #index(object: ResourceInstance): void {
    this.runtime.track(object);
    this.#claims.set(object, heldClaims(object, this.runtime.environment.root));
    if (hasObject(object.record)) this.#byIdentity.getOrInsertComputed(identityOf(object), () => new Set()).add(object);
  }
}
