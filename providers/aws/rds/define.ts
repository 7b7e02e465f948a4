/** How the objects of RDS are named, read, found and tagged. The id of each is its name. */
import {
  allPages,
  type Args,
  chosen,
  type Constructor,
  identifying,
  type Intent,
  type Live,
  type Offered,
  slot,
  type Subject,
  z,
} from "davit/provider";
import { arnOf, type Ctx } from "../core/service.ts";
import { defineTagged, type TaggedSchema, type Untagged } from "../core/tagged.ts";
import { type Tag, tagList } from "../core/tags.ts";
import { rds } from "./service.ts";

export const name: z.ZodOptional<z.ZodString> = identifying(chosen(
  z.string().toLowerCase().max(63).regex(/^[a-z](-?[a-z0-9])*$/, {
    error: "Takes letters, digits and single inner hyphens, and starts with a letter",
  }),
)).optional().describe("Default: a generated name.");

export function nameFor({ props, uniqueName }: Intent<object>): string {
  return (props as { name?: string }).name ?? uniqueName;
}

/** One kind of object. */
export interface Catalog<Item> {
  /** As its ARN has it, such as "db". */
  readonly kind: string;
  nameOf(item: Item): string;
  /** Set if the listing includes tags. */
  tagsOf?(item: Item): Tag[];
  /** A page of all objects, or of the one with this name. */
  page(ctx: Ctx, name?: string, marker?: string): Promise<{ items?: Item[]; next?: string }>;
}

export function listAll<Item>(ctx: Ctx, catalog: Catalog<Item>): Promise<Item[]> {
  return ctx.shared(`rds ${catalog.kind}`, () => allPages((marker) => catalog.page(ctx, undefined, marker)));
}

export async function describe<Item>(ctx: Ctx, catalog: Catalog<Item>, id: string): Promise<Item | undefined> {
  const items = ctx.refreshing ? await listAll(ctx, catalog) : (await catalog.page(ctx, id)).items;
  return items?.find((item) => catalog.nameOf(item) === id.toLowerCase());
}

interface RdsBehaviour<P, O, Item> {
  readonly catalog: Catalog<Item>;
  /** One object in the shape of the props, without its name and tags. */
  view(item: NoInfer<Item>, subject: Subject<P, O>, ctx: Ctx): Promise<Live<P, O>>;
}

/** Its props include `name`, and its outputs `name` and `arn`. */
export function defineRds<const Kind extends string, Schema extends TaggedSchema, Item, Outputs extends z.ZodObject>(
  definition: Untagged<Kind, Schema, Outputs> & RdsBehaviour<z.output<Schema>, z.output<Outputs>, Item>,
): Constructor<Kind, Args<Schema>, Offered<Outputs>> {
  const { catalog, view, ...own } = definition;
  const arn = (ctx: Ctx, id: string): string => arnOf(ctx, "rds", `${catalog.kind}:${id}`);
  const tagsOf = async (ctx: Ctx, item: Item): Promise<Tag[] | undefined> =>
    catalog.tagsOf?.(item) ??
      (await rds.get(ctx, "ListTagsForResource", { ResourceName: arn(ctx, catalog.nameOf(item)) }))?.TagList;

  return defineTagged<Kind, Schema, Outputs>({
    ...own,
    preload: rds.load,
    tagging: {
      add: (ctx, { id }, tags) => rds(ctx, "AddTagsToResource", { ResourceName: arn(ctx, id), Tags: tagList(tags) }),
      remove: (ctx, { id }, TagKeys) => rds(ctx, "RemoveTagsFromResource", { ResourceName: arn(ctx, id), TagKeys }),
    },
    claims: (
      { name }: { name?: string; tags: unknown },
    ) => [name !== undefined && slot(`RDS ${catalog.kind} name`, name)],
    locate: async (ctx, { name }: { name?: string; tags: unknown }) =>
      name && await describe(ctx, catalog, name) && name,
    async missing(ctx, ids) {
      const names = new Set((await listAll(ctx, catalog)).map(catalog.nameOf));
      // RDS makes its default groups when they are first used.
      return ids.filter((id) => !/^default\b/.test(id) && !names.has(id.toLowerCase()));
    },
    idFor: (_, intent) => nameFor(intent),
    async get(ctx, subject) {
      const item = await describe(ctx, catalog, subject.id);
      if (!item) return undefined;
      const [live, tags] = await Promise.all([view(item, subject, ctx), tagsOf(ctx, item)]);
      const name = catalog.nameOf(item);
      const outputs = Object.assign({ name, arn: arn(ctx, name) }, live.outputs);
      return { ...live, id: name, tags, props: { ...live.props, name }, outputs };
    },
    async all(ctx, { held }) {
      // AWS's own parameter groups are called "default.FAMILY".
      const isCandidate = (id: string): boolean => !held.has(id) && !id.startsWith("default.");
      const items = (await listAll(ctx, catalog)).filter((item) => isCandidate(catalog.nameOf(item)));
      return await Promise.all(
        items.map(async (item) => ({ id: catalog.nameOf(item), tags: await tagsOf(ctx, item) })),
      );
    },
  });
}
