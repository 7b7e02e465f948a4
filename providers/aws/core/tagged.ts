/** What all types with tags share, whatever their service: default tags, ownership marks, recovery and adoption. */
import {
  type Args,
  type Constructor,
  defineResource,
  type Definition,
  type Intent,
  isUnknown,
  type Live,
  type Marked,
  type Offered,
  type Search,
  type Subject,
  type z,
} from "davit/provider";
import { provider } from "./provider.ts";
import type { Aws, Ctx } from "./service.ts";
import { marks, readTags, type Tag, tagChanges, type Tags, type tags } from "./tags.ts";

type Awaitable<T> = T | Promise<T>;

/** How a service, or one kind of its objects, is tagged. Neither function is called with nothing to do. */
export interface Tagging<P = unknown, O = unknown> {
  /** Sets these tags, and keeps the others. */
  add(ctx: Ctx, subject: Subject<P, O>, tags: Tags): Promise<unknown>;
  remove(ctx: Ctx, subject: Subject<P, O>, keys: string[]): Promise<unknown>;
  /** Tags may hold any character. Most services take only letters, digits, spaces and `_.:/=+-@`. */
  readonly anyCharacter?: boolean;
}

/** All of an object's tags, marks included, in either of the shapes that services use. */
export interface Tagged {
  readonly tags: readonly Tag[] | Readonly<Tags> | undefined;
}

export type TaggedSchema = z.ZodObject<{ tags: typeof tags }>;

/** A type's definition without the entries that `defineTagged` supplies. */
export type Untagged<Kind extends string, Schema extends TaggedSchema, Outputs extends z.ZodObject> = Omit<
  Definition<Kind, Schema, Outputs, Aws>,
  "provider" | "read" | "list" | "mark"
>;

export interface TaggedBehaviour<P, O> {
  readonly tagging: Tagging<P, O>;
  /** One object in the shape of the props, with its tags beside them. Many run at once, so `ctx.batch` can join them. */
  get(ctx: Ctx, subject: Subject<P, O>): Promise<Live<P, O> & Tagged | undefined>;
  /** Every object that may have the deployment's mark. Those in `search.held` may be left out. */
  all(ctx: Ctx, search: Search): Promise<readonly ({ readonly id: string } & Tagged)[]>;
  /** The id that `create` gives its object, where a name decides it. Otherwise recovery searches `all`. */
  idFor?(ctx: Ctx, intent: Intent<P>): Awaitable<string | undefined>;
}

export type TaggedDefinition<Kind extends string, Schema extends TaggedSchema, Outputs extends z.ZodObject> =
  & Untagged<Kind, Schema, Outputs>
  & TaggedBehaviour<z.output<Schema>, z.output<Outputs>>;

/** Defines a type whose props include `tags`. Its `create` must send `creationTags(ctx, intent)`. */
export function defineTagged<
  const Kind extends string,
  Schema extends TaggedSchema,
  Outputs extends z.ZodObject = z.ZodObject<Record<never, never>>,
>(definition: TaggedDefinition<Kind, Schema, Outputs>): Constructor<Kind, Args<Schema>, Offered<Outputs>> {
  const { tagging, get, all, idFor, ...own } = definition as unknown as TaggedDefinition<
    Kind,
    TaggedSchema,
    z.ZodObject
  >;
  const listMarks = async (ctx: Ctx, search: Search): Promise<Marked[]> =>
    (await all(ctx, search)).map(({ id, tags }) => ({ id, mark: readTags(tags).mark }));

  async function find(ctx: Ctx, intent: Intent<{ tags: Tags }>): Promise<string[]> {
    if (!idFor) {
      const everything = await listMarks(ctx, { held: new Set(), thorough: true });
      return everything.filter(({ mark }) => mark.token === intent.token).map(({ id }) => id);
    }
    const id = await idFor(ctx, intent);
    const found = id && await get(ctx, { ...intent, id, outputs: {}, wants: () => false });
    return found && readTags(found.tags).mark.token === intent.token ? [id] : [];
  }

  const complete: Definition<Kind, TaggedSchema, z.ZodObject, Aws> = {
    find,
    ...own,
    provider,
    read: (ctx, subjects) =>
      Promise.all(subjects.map(async (subject) => {
        const found = await get(ctx, subject);
        if (!found) return undefined;
        const { tags: raw, ...live } = found;
        const { tags, mark } = readTags(raw);
        return { ...live, mark, props: { ...live.props, tags } };
      })),
    list: async (ctx, search) => (await listMarks(ctx, search)).filter(({ mark }) => mark.owner === ctx.owner),
    mark: async (ctx, subject) => void await tagging.add(ctx, subject, marks(ctx, subject)),
    normalize: {
      ...own.normalize,
      tags(given, { client }): Tags {
        const merged = { ...client.defaultTags, ...given };
        if (!tagging.anyCharacter) checkAlphabet(merged);
        return merged;
      },
    },
    sets: [...own.sets ?? [], "tags"],
    handlers: {
      tags: {
        keys: ["tags"],
        async run(ctx, update): Promise<void> {
          const { set, removed } = tagChanges(update.planned.tags, update.props.tags);
          if (removed.length > 0) await tagging.remove(ctx, update, removed);
          if (Object.keys(set).length > 0) await tagging.add(ctx, update, set);
        },
      },
      ...own.handlers,
    },
  };
  return defineResource(complete) as unknown as Constructor<Kind, Args<Schema>, Offered<Outputs>>;
}

/** The user's tags and our mark, for a create to send in the same call. */
export function creationTags(ctx: Ctx, intent: Intent<{ tags: Tags }>): Tags {
  return { ...intent.props.tags, ...marks(ctx, intent) };
}

/** For `all`, where a list has no tags: asks for those of each object that state does not hold. */
export function withTags(
  ids: readonly string[],
  { held }: Search,
  tagsOf: (id: string) => Promise<Tagged["tags"]>,
): Promise<({ id: string } & Tagged)[]> {
  return Promise.all(ids.filter((id) => !held.has(id)).map(async (id) => ({ id, tags: await tagsOf(id) })));
}

/** EC2 takes any character, so a default tag may suit some types and not others. */
function checkAlphabet(all: Tags): void {
  const isOdd = (text: string): boolean => !isUnknown(text) && /[^\p{L}\p{Z}\p{N}_.:/=+@-]/u.test(text);
  const odd = Object.entries(all).find((entry) => entry.some(isOdd));
  if (!odd) return;
  throw new Error(
    `The tag ${JSON.stringify(odd[0])} has a character that this service refuses. ` +
      "Use letters, digits, spaces and _.:/=+-@ in keys and values, those of defaultTags too.",
  );
}
