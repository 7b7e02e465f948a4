/** Finds out, at the moment it matters, whether records that are spelled differently stand for the same things. */
import type { Context, Neighbours, Subject } from "../model/definition.ts";
import type { Props } from "../model/values.ts";
import { takerOf } from "../plan/doom.ts";
import type { Blueprint } from "../plan/planner.ts";
import { type Incarnation, subjectOf } from "../world/incarnation.ts";
import type { Session } from "../world/sessions.ts";
import type { World } from "../world/world.ts";

export interface Overlap {
  /** The keys in a footprint whose things are another record's too. */
  readonly keys: Set<string>;
  /** One of those records, if all of the footprint is covered. */
  readonly twin?: Incarnation;
}

/** Remembers what it was told, so that steps share their questions. */
export class Footprints {
  readonly #things = new Map<Incarnation, Promise<ReadonlySet<string>>>();
  readonly #groups = new Map<Neighbours, Incarnation[]>();
  readonly #contexts = new Map<Session, Context<unknown>>();

  constructor(private readonly world: World, private readonly blueprint: Blueprint) {}

  /** Any change may move a link or restart a machine. */
  invalidate(): void {
    for (const cache of [this.#things, this.#groups, this.#contexts]) cache.clear();
  }

  overlap(object: Incarnation, neighbours: Neighbours, subject = subjectOf(object)): Promise<Overlap> {
    const { doomed, inventory } = this.blueprint;
    const list = (): Incarnation[] =>
      neighbours === "leaving"
        ? [...doomed.keys()].filter((other) => doomed.get(other) === "delete")
        : [...inventory].filter((other) => doomed.get(other) !== "delete");
    return this.#compare(object, subject, () => this.#groups.getOrInsertComputed(neighbours, list));
  }

  /** A record that stands for the same things as a new one, and will go on doing so. */
  async rivalOf(object: Incarnation): Promise<Incarnation | undefined> {
    const { doomed, inventory, decisions } = this.blueprint;
    const isSettled = (other: Incarnation): boolean =>
      !doomed.has(other) && decisions.get(other.record.address)?.action !== "update";
    return (await this.#compare(object, subjectOf(object), () => [...inventory].filter(isSettled))).twin;
  }

  async #compare(object: Incarnation, subject: Subject<Props, Props>, among: () => Incarnation[]): Promise<Overlap> {
    const { provider, does: { footprint } } = object.type;
    const others = !footprint
      ? []
      : among().filter((other) =>
        other !== object && other.type.provider === provider && other.type.does.footprint &&
        footprint.isNear(subject.props, other.record.props) && this.#canBeAsked(other)
      );
    if (!footprint || others.length === 0) return { keys: new Set() };

    // A record outside the run's scope has no session of its own.
    const contextOf = ({ session = object.session! }: Incarnation): Context<unknown> =>
      this.#contexts.getOrInsertComputed(session, () => this.world.context(session));
    const thingsOf = async (other: Incarnation): Promise<Set<string>> =>
      new Set(Object.values(await other.type.does.footprint!.of(contextOf(other), subjectOf(other))));
    const [own, ...theirs] = await Promise.all([
      footprint.of(contextOf(object), subject),
      ...others.map((other) => this.#things.getOrInsertComputed(other, () => thingsOf(other))),
    ]);
    const holders = Object.values(own).map((thing) => others[theirs.findIndex((things) => things.has(thing))]);
    const keys = new Set(Object.keys(own).filter((_, index) => holders[index]));
    return { keys, twin: keys.size === holders.length ? holders[0] : undefined };
  }

  #canBeAsked(object: Incarnation): boolean {
    const { doomed, inventory } = this.blueprint;
    return inventory.has(object) && object.record.status !== "abandoned" && !inventory.isOutOfReach(object) &&
      !takerOf(object, doomed, inventory);
  }
}
