/** S3 reads and writes a bucket's tags only as a whole. */
import { failedWith, isGone } from "../core/errors.ts";
import { type Ctx, impatient } from "../core/service.ts";
import type { Tagging } from "../core/tagged.ts";
import { tagList, type Tags } from "../core/tags.ts";
import { s3 } from "./service.ts";

/** Undefined if there is no such bucket. */
export async function tagsOf(ctx: Ctx, Bucket: string, region?: string): Promise<Tags | undefined> {
  try {
    return await readAll(impatient(ctx), Bucket, region);
  } catch (error) {
    if (!isGone(error)) throw error;
  }
}

async function readAll(ctx: Ctx, Bucket: string, region?: string): Promise<Tags> {
  try {
    const { TagSet = [] } = await s3(ctx, "GetBucketTagging", { Bucket }, { region });
    return Object.fromEntries(TagSet.map(({ Key, Value }) => [Key, Value]));
  } catch (error) {
    if (failedWith(error, /^NoSuchTagSet/)) return {};
    throw error;
  }
}

async function edit(ctx: Ctx, Bucket: string, added: Tags, removed: readonly string[]): Promise<void> {
  const TagSet = tagList({ ...await readAll(ctx, Bucket), ...added }).filter(({ Key }) => !removed.includes(Key));
  await s3(ctx, "PutBucketTagging", { Bucket, Tagging: { TagSet } });
}

export const tagging: Tagging = {
  add: (ctx, { id }, tags) => edit(ctx, id, tags, []),
  remove: (ctx, { id }, keys) => edit(ctx, id, {}, keys),
};
