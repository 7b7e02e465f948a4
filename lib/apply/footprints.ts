/** Checks during an apply whether records with different props cover the same real things. */
import type { Context, Peers } from "../model/context.ts";
import type { Subject } from "../model/subject.ts";
import type { Props } from "../model/values.ts";
import type { ExecutionPlan } from "../plan/planner.ts";
import { deletedParent } from "../plan/removals.ts";
import { type ResourceInstance, subjectOf } from "../runtime/instance.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Session } from "../runtime/sessions.ts";

export interface Overlap {
  /** The keys of a footprint that another record covers too. */
  readonly keys: Set<string>;
  /** One of those records, if all of the footprint is covered. */
  readonly twin?: ResourceInstance;
}

/** Caches footprints, so that steps share their reads. */
export class Footprints {
  readonly #things = new Map<ResourceInstance, Promise<ReadonlySet<string>>>();
  readonly #groups = new Map<Peers, ResourceInstance[]>();
  readonly #contexts = new Map<Session, Context<unknown>>();

  constructor(private readonly runtime: Runtime, private readonly plan: ExecutionPlan) {}

  /** Called after every change, since one may move a symbolic link or restart a machine. */
  invalidate(): void {
    for (const cache of [this.#things, this.#groups, this.#contexts]) if (cache.size > 0) cache.clear();
  }

  overlap(object: ResourceInstance, peers: Peers, subject = subjectOf(object)): Promise<Overlap> {
    const { removed, inventory } = this.plan;
    const list = (): ResourceInstance[] =>
      peers === "leaving"
        ? [...removed.keys()].filter((other) => removed.get(other) === "delete")
        : [...inventory].filter((other) => removed.get(other) !== "delete");
    return this.#compare(object, subject, () => this.#groups.getOrInsertComputed(peers, list));
  }

  /** A record that covers the same things as a new one, and that this plan neither removes nor updates. */
  async rivalOf(object: ResourceInstance): Promise<ResourceInstance | undefined> {
    const { removed, inventory, decisions } = this.plan;
    const isSettled = (other: ResourceInstance): boolean =>
      !removed.has(other) && decisions.get(other.record.address)?.action !== "update";
    return (await this.#compare(object, subjectOf(object), () => [...inventory].filter(isSettled))).twin;
  }

  async #compare(
    object: ResourceInstance,
    subject: Subject<Props, Props>,
    among: () => ResourceInstance[],
  ): Promise<Overlap> {
    const { provider, behaviour: { footprint } } = object.type;
    const others = !footprint
      ? []
      : among().filter((other) =>
        other !== object && other.type.provider === provider && other.type.behaviour.footprint &&
        footprint.isNear(subject.props, other.record.props) && this.#canBeAsked(other)
      );
    if (!footprint || others.length === 0) return { keys: new Set() };

    // A record outside the run's scope has no session of its own.
    const contextOf = ({ session = object.session! }: ResourceInstance): Context<unknown> =>
      this.#contexts.getOrInsertComputed(session, () => this.runtime.context(session));
    const thingsOf = async (other: ResourceInstance): Promise<Set<string>> =>
      new Set(Object.values(await other.type.behaviour.footprint!.of(contextOf(other), subjectOf(other))));
    const [own, ...theirs] = await Promise.all([
      footprint.of(contextOf(object), subject),
      ...others.map((other) => this.#things.getOrInsertComputed(other, () => thingsOf(other))),
    ]);
    const holders = Object.values(own).map((thing) => others[theirs.findIndex((things) => things.has(thing))]);
    const keys = new Set(Object.keys(own).filter((_, index) => holders[index]));
    return { keys, twin: keys.size === holders.length ? holders[0] : undefined };
  }

  #canBeAsked(object: ResourceInstance): boolean {
    const { removed, inventory } = this.plan;
    return inventory.has(object) && object.record.status !== "abandoned" && !inventory.isOutOfReach(object) &&
      !deletedParent(object, removed, inventory);
  }
}
