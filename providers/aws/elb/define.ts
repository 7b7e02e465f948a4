/** How the objects of Elastic Load Balancing are read, found and tagged. */
import {
  type Args,
  chunks,
  type Constructor,
  type Intent,
  type Live,
  type Offered,
  type Subject,
  type z,
} from "davit/provider";
import { failedWith, type Patience } from "../core/errors.ts";
import { idsOfType } from "../core/links.ts";
import { arnOf, type Ctx } from "../core/service.ts";
import { creationTags, defineTagged, type TaggedSchema, type Tagging, type Untagged } from "../core/tagged.ts";
import { type Tag, tagList, type Tags } from "../core/tags.ts";
import type { Catalog } from "./catalog.ts";
import { elb, NOT_FOUND } from "./service.ts";
import { generatedName } from "./values.ts";

interface ElbBehaviour<P, O, Item> {
  readonly catalog: Catalog<Item>;
  /** One object in the shape of the props, without its tags. Undefined if it counts as absent. */
  view(item: NoInfer<Item>, subject: Subject<P, O>, ctx: Ctx): Live<P, O> | undefined | Promise<Live<P, O> | undefined>;
  /**
   * Required, because a create that matches an existing object returns that object, which would then be recorded as
   * ours.
   */
  locate(ctx: Ctx, props: P): string | undefined | Promise<string | undefined>;
}

const tagging: Tagging = {
  add: (ctx, { id }, tags) => elb(ctx, "AddTags", { ResourceArns: [id], Tags: tagList(tags) }),
  remove: (ctx, { id }, TagKeys) => elb(ctx, "RemoveTags", { ResourceArns: [id], TagKeys }),
};

/** Its `create` must send `markedTags(…)`. */
export function defineElb<const Kind extends string, Schema extends TaggedSchema, Item, Outputs extends z.ZodObject>(
  definition: Untagged<Kind, Schema, Outputs> & ElbBehaviour<z.output<Schema>, z.output<Outputs>, Item>,
): Constructor<Kind, Args<Schema>, Offered<Outputs>> {
  const { catalog, view, ...own } = definition;
  return defineTagged<Kind, Schema, Outputs>({
    ...own,
    tagging,
    preload: elb.load,
    async get(ctx, subject) {
      const item = await catalog.get(ctx, subject.id);
      if (!item) return undefined;
      const [live, tags] = await Promise.all([view(item, subject, ctx), ctx.batch(tagsOfListed, subject.id)]);
      return live && { ...live, tags, outputs: { ...live.outputs, arn: subject.id } as Partial<z.output<Outputs>> };
    },
    all: async (ctx, { held }) => await tagsIfPresent(ctx, (await catalog.arns(ctx)).filter((arn) => !held.has(arn))),
    async missing(ctx, all) {
      const arns = idsOfType(own.type, all).filter((arn) => arn.startsWith(arnOf(ctx, "elasticloadbalancing", "")));
      const items = await Promise.all(arns.map((arn) => catalog.get(ctx, arn)));
      return arns.filter((_, index) => !items[index]);
    },
    idFor(ctx, intent) {
      const { name = generatedName(intent) } = intent.props as { name?: string };
      return definition.locate(ctx, { ...intent.props, name });
    },
  });
}

/** The `Tags` of a create. */
export function markedTags(ctx: Ctx, intent: Intent<{ tags: Tags }>): ReturnType<typeof tagList> {
  return tagList(creationTags(ctx, intent));
}

const MOST_ARNS = 20;
const JUST_LISTED: Patience = { on: NOT_FOUND, minutes: 1, why: "the tags of a new object to become visible" };

type Described = { id: string; tags: Tag[] | undefined };

async function describeTags(ctx: Ctx, ResourceArns: string[], retry?: Patience): Promise<Described[]> {
  const { TagDescriptions = [] } = await elb(ctx, "DescribeTags", { ResourceArns }, { retry });
  return TagDescriptions.map(({ ResourceArn, Tags }) => ({ id: ResourceArn!, tags: Tags }));
}

async function tagsOfListed(ctx: Ctx, arns: string[]): Promise<(Tag[] | undefined)[]> {
  const pages = chunks([...new Set(arns)], MOST_ARNS).map((some) => describeTags(ctx, some, JUST_LISTED));
  const found = new Map((await Promise.all(pages)).flat().map(({ id, tags }) => [id, tags]));
  return arns.map((arn) => found.get(arn));
}

/** Other people's objects may be deleted at any moment, and one missing ARN fails the whole call. */
async function tagsIfPresent(ctx: Ctx, arns: string[], size = MOST_ARNS): Promise<Described[]> {
  const pages = chunks(arns, size).map((some) =>
    describeTags(ctx, some).catch((error) => {
      if (!failedWith(error, NOT_FOUND)) throw error;
      return some.length > 1 ? tagsIfPresent(ctx, some, 1) : [];
    })
  );
  return (await Promise.all(pages)).flat();
}
