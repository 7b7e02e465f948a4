/** What the taggable objects of Elastic Load Balancing share: reading, recovery by mark, adoption, and tags. */
import {
  type Args,
  chunks,
  type Constructor,
  defineResource,
  type Definition,
  type Handler,
  type Intent,
  isUnknown,
  type Marked,
  type Offered,
  type z,
} from "davit/provider";
import { type Aws, type Ctx, elb } from "../core/api.ts";
import { failedWith, NOT_FOUND, type Patience } from "../core/errors.ts";
import { batchedByClient } from "../core/listing.ts";
import { provider } from "../core/provider.ts";
import type { TaggedDefinition } from "../core/tagged.ts";
import { marks, readTags, type Tag, tagChanges, tagList, type Tags, type tags, withDefaultTags } from "../core/tags.ts";
import type { Catalog } from "./catalog.ts";
import { generatedName } from "./values.ts";

type TaggedSchema = z.ZodObject<{ tags: typeof tags }>;

type ElbDefinition<Kind extends string, Schema extends TaggedSchema, Outputs extends z.ZodObject, Item> =
  & Omit<TaggedDefinition<Kind, Schema, Outputs, Item>, "listing" | "readMore">
  & { readonly catalog: Catalog<Item> }
  // AWS answers a create that repeats an existing object with that object, which we would then take for ours.
  & Required<Pick<Definition<Kind, Schema, Outputs, Aws>, "locate">>;

/** Its `create` must send `markedTags(…)`. */
export function defineElb<const Kind extends string, Schema extends TaggedSchema, Item, Outputs extends z.ZodObject>(
  definition: ElbDefinition<Kind, Schema, Outputs, Item>,
): Constructor<Kind, Args<Schema>, Offered<Outputs>> {
  const erased = definition as unknown as ElbDefinition<Kind, TaggedSchema, z.ZodObject, Item>;
  const { catalog, view, locate, handlers, sets = [], normalize, ...rest } = erased;
  const tagsOf = batchedByClient(describeTags);
  const complete: Definition<Kind, TaggedSchema, z.ZodObject, Aws> = {
    ...rest,
    locate,
    provider,
    read: (ctx, subjects) =>
      Promise.all(subjects.map(async (subject) => {
        const item = await catalog.get(ctx, subject.id);
        if (!item) return undefined;
        const [live, { tags, mark }] = await Promise.all([
          view(item, subject, ctx, undefined),
          tagsOf(ctx, subject.id),
        ]);
        return live &&
          { ...live, mark, props: { ...live.props, tags }, outputs: { ...live.outputs, arn: subject.id } };
      })),
    async find(ctx, intent) {
      const { name = generatedName(intent) } = intent.props as { name?: string };
      const props = { ...intent.props, name };
      const arn = await locate(ctx, props);
      return arn && (await tagsOf(ctx, arn)).mark.token === intent.token ? [arn] : [];
    },
    async list(ctx, { held }) {
      const others = (await catalog.arns(ctx)).filter((arn) => !held.has(arn));
      const found = await marksIfPresent(ctx, others);
      return found.filter(({ mark }) => mark.owner === ctx.owner);
    },
    mark: (ctx, subject) => addTags(ctx, subject.id, marks(ctx, subject)),
    normalize: { ...normalize, tags: (own, ctx) => checkAlphabet(withDefaultTags(own, ctx)) },
    sets: [...sets, "tags"],
    handlers: { tags: tagsHandler, ...handlers },
  };
  return defineResource(complete) as unknown as Constructor<Kind, Args<Schema>, Offered<Outputs>>;
}

/** The `Tags` of a create: the user's and our mark, in the same call. */
export function markedTags(ctx: Ctx, intent: Intent<{ tags: Tags }>): ReturnType<typeof tagList> {
  return tagList({ ...intent.props.tags, ...marks(ctx, intent) });
}

/** EC2 takes any character, so a default tag may suit every other type. */
function checkAlphabet(all: Tags): Tags {
  const isOdd = (text: string): boolean => !isUnknown(text) && /[^\p{L}\p{Z}\p{N}_.:/=+@-]/u.test(text);
  const odd = Object.entries(all).find((entry) => entry.some(isOdd));
  if (!odd) return all;
  throw new Error(
    `The tag ${JSON.stringify(odd[0])} has a character that load balancing refuses. ` +
      "Use letters, digits, spaces and _.:/=+-@ in keys and values, those of defaultTags too.",
  );
}

const MOST_ARNS = 20;
const JUST_LISTED: Patience = { on: NOT_FOUND, minutes: 1, why: "the tags of a new object to become visible" };

async function describeTags(ctx: Ctx, arns: string[]): Promise<ReturnType<typeof readTags>[]> {
  const found = new Map<string | undefined, Tag[] | undefined>();
  await Promise.all(
    chunks([...new Set(arns)], MOST_ARNS).map(async (ResourceArns) => {
      const { TagDescriptions = [] } = await elb(ctx, "DescribeTags", { ResourceArns }, { retry: JUST_LISTED });
      for (const { ResourceArn, Tags } of TagDescriptions) found.set(ResourceArn, Tags);
    }),
  );
  return arns.map((arn) => readTags(found.get(arn)));
}

/** Other people's objects may go at any moment, and one that has gone fails the whole call. */
async function marksIfPresent(ctx: Ctx, arns: string[]): Promise<Marked[]> {
  const ask = async (ResourceArns: string[]): Promise<Marked[]> => {
    try {
      const { TagDescriptions = [] } = await elb(ctx, "DescribeTags", { ResourceArns });
      return TagDescriptions.map(({ ResourceArn, Tags }) => ({ id: ResourceArn!, mark: readTags(Tags).mark }));
    } catch (error) {
      if (!failedWith(error, NOT_FOUND)) throw error;
      return ResourceArns.length > 1 ? (await Promise.all(ResourceArns.map((arn) => ask([arn])))).flat() : [];
    }
  };
  return (await Promise.all(chunks(arns, MOST_ARNS).map(ask))).flat();
}

async function addTags(ctx: Ctx, arn: string, tags: Tags): Promise<void> {
  if (Object.keys(tags).length > 0) await elb(ctx, "AddTags", { ResourceArns: [arn], Tags: tagList(tags) });
}

const tagsHandler: Handler<{ tags: Tags }, Record<string, unknown>, Aws> = {
  keys: ["tags"],
  async run(ctx, { id, planned, props }): Promise<void> {
    const { set, removed } = tagChanges(planned.tags, props.tags);
    if (removed.length > 0) await elb(ctx, "RemoveTags", { ResourceArns: [id], TagKeys: removed });
    await addTags(ctx, id, set);
  },
};
