/** Finds out, at the moment it matters, whether records that are spelled differently stand for the same things. */
import type { Context, Neighbours, Subject } from "../model/definition.ts";
import { type Props, upsert } from "../model/values.ts";
import { type Doom, takerOf } from "../plan/doom.ts";
import { type Incarnation, subjectOf } from "../world/incarnation.ts";
import type { Inventory } from "../world/inventory.ts";
import type { Session } from "../world/sessions.ts";
import type { World } from "../world/world.ts";

export class Footprints {
  readonly #things = new Map<Incarnation, Promise<ReadonlySet<string>>>();
  readonly #groups = new Map<Neighbours, Incarnation[]>();
  readonly #contexts = new Map<Session, Context<unknown>>();

  constructor(
    private readonly world: World,
    private readonly inventory: Inventory,
    private readonly doomed: Doom["doomed"],
  ) {}

  /** Steps share the answers until something changes, since any change may move a link or restart a machine. */
  invalidate(): void {
    for (const cache of [this.#things, this.#groups, this.#contexts]) cache.clear();
  }

  /** The keys in the subject's footprint whose things belong to one of the neighbours too, and whether that is all. */
  async overlap(
    object: Incarnation,
    neighbours: Neighbours,
    subject: Subject<Props, Props> = subjectOf(object),
  ): Promise<{ keys: Set<string>; isWhole: boolean }> {
    const { footprint } = object.type.does;
    const others = !footprint
      ? []
      : upsert(this.#groups, neighbours, () => this.#list(neighbours)).filter((other) =>
        other !== object && other.type.provider === object.type.provider && this.inventory.has(other) &&
        footprint.isNear(subject.props, other.record.props)
      );
    if (!footprint || others.length === 0) return { keys: new Set(), isWhole: false };

    // A record outside the run's scope has no session of its own.
    const contextOf = ({ session = object.session! }: Incarnation): Context<unknown> =>
      upsert(this.#contexts, session, () => this.world.context(session));
    const [own, ...theirs] = await Promise.all([
      footprint.of(contextOf(object), subject),
      ...others.map((other) =>
        upsert(this.#things, other, async () => {
          return new Set(Object.values(await other.type.does.footprint!.of(contextOf(other), subjectOf(other))));
        })
      ),
    ]);
    const keys = Object.keys(own).filter((key) => theirs.some((things) => things.has(own[key])));
    return { keys: new Set(keys), isWhole: keys.length > 0 && keys.length === Object.keys(own).length };
  }

  #list(neighbours: Neighbours): Incarnation[] {
    const isLeaving = (object: Incarnation): boolean => this.doomed.get(object) === "delete";
    const objects = neighbours === "leaving"
      ? this.doomed.keys().filter(isLeaving)
      : Iterator.from(this.inventory).filter((object) => !isLeaving(object));
    return [...objects].filter((object) =>
      object.type.does.footprint && object.record.status !== "abandoned" && !this.inventory.isOutOfReach(object) &&
      !takerOf(object, this.doomed, this.inventory)
    );
  }
}
