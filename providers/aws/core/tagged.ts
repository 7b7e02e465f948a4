/** What all of EC2's taggable objects share: reading, recovery by mark, adoption, and tags. */
import type { ResourceType, TagSpecification } from "@aws-sdk/client-ec2";
import {
  type Args,
  type Constructor,
  defineResource,
  type Definition,
  type Handler,
  type Intent,
  type Live,
  type Offered,
  type Subject,
  type z,
} from "davit/provider";
import { type Aws, type Ctx, ec2 } from "./api.ts";
import type { Listing } from "./listing.ts";
import { provider } from "./provider.ts";
import { marks, tagChanges, tagList, type Tags, type tags, TOKEN_TAG, withDefaultTags } from "./tags.ts";

type TaggedSchema = z.ZodObject<{ tags: typeof tags }>;

export type TaggedDefinition<
  Kind extends string,
  Schema extends TaggedSchema,
  Outputs extends z.ZodObject,
  Item,
  More = undefined,
> =
  & Omit<Definition<Kind, Schema, Outputs, Aws>, "provider" | "read" | "find" | "list" | "mark">
  & {
    readonly listing: Listing<Item>;
    /** What another call has to tell about an object, which may be absent. It runs beside the listing. */
    readMore?(ctx: Ctx, subject: Subject<z.output<Schema>, z.output<Outputs>>): Promise<More>;
    /** One object in the shape of the props, without its tags. Undefined if it counts as absent. */
    view(
      item: NoInfer<Item>,
      subject: Subject<z.output<Schema>, z.output<Outputs>>,
      ctx: Ctx,
      more: NoInfer<More>,
    ): View<z.output<Schema>, z.output<Outputs>>;
  };

type View<P, O> = Live<P, O> | undefined | Promise<Live<P, O> | undefined>;

/** Its `create` must send `tagged(…)`. */
export function defineTagged<
  const Kind extends string,
  Schema extends TaggedSchema,
  Item,
  Outputs extends z.ZodObject = z.ZodObject<Record<never, never>>,
  More = undefined,
>(definition: TaggedDefinition<Kind, Schema, Outputs, Item, More>): Constructor<Kind, Args<Schema>, Offered<Outputs>> {
  const { listing, readMore, view, handlers, sets = [], normalize, ...rest } =
    definition as unknown as TaggedDefinition<
      Kind,
      TaggedSchema,
      z.ZodObject,
      Item,
      unknown
    >;
  const withToken = listing.finder(`tag:${TOKEN_TAG}`, (item) => [listing.tagsOf(item).mark.token]);
  const complete: Definition<Kind, TaggedSchema, z.ZodObject, Aws> = {
    ...rest as unknown as Definition<Kind, TaggedSchema, z.ZodObject, Aws>,
    provider,
    read: (ctx, subjects) =>
      Promise.all(subjects.map(async (subject) => {
        const [item, more] = await Promise.all([listing.get(ctx, subject.id), readMore?.(ctx, subject)]);
        const live = item && await view(item, subject, ctx, more);
        if (!item || !live) return undefined;
        const { tags, mark } = listing.tagsOf(item);
        return { ...live, mark, props: { ...live.props, tags } };
      })),
    find: async (ctx, { token }) => (await withToken(ctx, token)).map((item) => listing.spec.id(item)!),
    list: async (ctx) =>
      (await listing.owned(ctx)).filter((item) => !hasEnded(item))
        .map((item) => ({ id: listing.spec.id(item)!, mark: listing.tagsOf(item).mark })),
    mark: (ctx, subject) => setTags(ctx, subject.id, marks(ctx, subject)),
    normalize: { ...normalize, tags: withDefaultTags },
    sets: [...sets, "tags"],
    handlers: { tags: tagsHandler, ...handlers },
  };
  return defineResource(complete) as unknown as Constructor<Kind, Args<Schema>, Offered<Outputs>>;
}

/** EC2 goes on listing some objects, tags and all, for hours after their end. */
function hasEnded(item: unknown): boolean {
  const { State, Status } = item as { State?: string | { Name?: string }; Status?: { Code?: string } };
  const state = (typeof State === "object" ? State.Name : State) ?? Status?.Code ?? "";
  return /^(deleting|shutting-down|terminated|failed|rejected|expired)$/i.test(state);
}

/** The `TagSpecifications` of a create: the user's tags and our mark, in the same call. */
export function tagged<Item>(
  { spec }: Listing<Item>,
  ctx: Ctx,
  intent: Intent<{ tags: Tags }>,
): TagSpecification[] {
  return [{
    ResourceType: spec.resourceType as ResourceType,
    Tags: tagList({ ...intent.props.tags, ...marks(ctx, intent) }),
  }];
}

export async function setTags(ctx: Ctx, id: string, tags: Tags): Promise<void> {
  if (Object.keys(tags).length > 0) await ec2(ctx, "CreateTags", { Resources: [id], Tags: tagList(tags) });
}

const tagsHandler: Handler<{ tags: Tags }, Record<string, unknown>, Aws> = {
  keys: ["tags"],
  async run(ctx, { id, planned, props }): Promise<void> {
    const { set, removed } = tagChanges(planned.tags, props.tags);
    if (removed.length > 0) await ec2(ctx, "DeleteTags", { Resources: [id], Tags: removed.map((Key) => ({ Key })) });
    await setTags(ctx, id, set);
  },
};
