/** How EC2's objects are read, found and tagged. */
import type { ResourceType, TagSpecification } from "@aws-sdk/client-ec2";
import type { Args, Constructor, Intent, Live, Offered, Subject, z } from "davit/provider";
import { idsOfType } from "../core/links.ts";
import type { Ctx } from "../core/service.ts";
import { creationTags, defineTagged, type TaggedSchema, type Tagging, type Untagged } from "../core/tagged.ts";
import { tagList, type Tags, TOKEN_TAG } from "../core/tags.ts";
import type { Listing } from "./listing.ts";
import { ec2 } from "./service.ts";

interface Ec2Behaviour<P, O, Item, More> {
  readonly listing: Listing<Item>;
  /** Reads what the listing lacks, with another call that runs in parallel. The object may be absent. */
  readMore?(ctx: Ctx, subject: Subject<P, O>): Promise<More>;
  /** One object in the shape of the props, without its tags. Undefined if it counts as absent. */
  view(
    item: NoInfer<Item>,
    subject: Subject<P, O>,
    ctx: Ctx,
    more: NoInfer<More>,
  ): Live<P, O> | undefined | Promise<Live<P, O> | undefined>;
}

const tagging: Tagging = {
  add: (ctx, { id }, tags) => setTags(ctx, id, tags),
  remove: (ctx, { id }, keys) => ec2(ctx, "DeleteTags", { Resources: [id], Tags: keys.map((Key) => ({ Key })) }),
  anyCharacter: true,
};

/** Its `create` must send `tagged(…)`. */
export function defineEc2<
  const Kind extends string,
  Schema extends TaggedSchema,
  Item,
  Outputs extends z.ZodObject = z.ZodObject<Record<never, never>>,
  More = undefined,
>(
  definition: Untagged<Kind, Schema, Outputs> & Ec2Behaviour<z.output<Schema>, z.output<Outputs>, Item, More>,
): Constructor<Kind, Args<Schema>, Offered<Outputs>> {
  const { listing, readMore, view, ...own } = definition;
  const withToken = listing.finder(`tag:${TOKEN_TAG}`, (item) => [listing.tagsOf(item).mark.token]);
  return defineTagged<Kind, Schema, Outputs>({
    ...own,
    tagging,
    preload: ec2.load,
    async get(ctx, subject) {
      const [item, more] = await Promise.all([listing.get(ctx, subject.id), readMore?.(ctx, subject)]);
      const live = item && await view(item, subject, ctx, more as More);
      return item && live ? { ...live, tags: listing.rawTags(item) } : undefined;
    },
    all: async (ctx, { held }) =>
      (await listing.ownedDespiteOutage(ctx, held)).filter((item) =>
        !hasEnded(item) && !belongsToInstance(listing, item)
      )
        .map((item) => ({ id: listing.spec.id(item)!, tags: listing.rawTags(item) })),
    async missing(ctx, all) {
      const ids = idsOfType(own.type, all);
      const items = await Promise.all(ids.map((id) => listing.get(ctx, id)));
      return ids.filter((_, index) => !items[index]);
    },
    find: async (ctx, { token }) => (await withToken(ctx, token)).map((item) => listing.spec.id(item)!),
  });
}

/** EC2 keeps listing some objects, with their tags, for hours after they are deleted. */
function hasEnded(item: unknown): boolean {
  const { State, Status } = item as { State?: string | { Name?: string }; Status?: { Code?: string } };
  const state = (typeof State === "object" ? State.Name : State) ?? Status?.Code ?? "";
  return /^(deleting|shutting-down|terminated|failed|rejected|expired)$/i.test(state);
}

/** An instance's root volume and first interface carry its mark, but have no records of their own. */
function belongsToInstance<Item>(listing: Listing<Item>, item: Item): boolean {
  if (listing.spec.resourceType === "instance") return false;
  const { address } = listing.tagsOf(item).mark;
  if (address) return /^aws[._]instance[._]/.test(address);
  const { Attachment, Attachments = [Attachment] } = item as { Attachment?: Held; Attachments?: (Held | undefined)[] };
  return Attachments.some((each) => each?.DeleteOnTermination);
}

interface Held {
  readonly DeleteOnTermination?: boolean;
}

/** The `TagSpecifications` of a create. */
export function tagged<Item>({ spec }: Listing<Item>, ctx: Ctx, intent: Intent<{ tags: Tags }>): TagSpecification[] {
  return [{ ResourceType: spec.resourceType as ResourceType, Tags: tagList(creationTags(ctx, intent)) }];
}

export async function setTags(ctx: Ctx, id: string, tags: Tags): Promise<void> {
  await ec2(ctx, "CreateTags", { Resources: [id], Tags: tagList(tags) });
}
