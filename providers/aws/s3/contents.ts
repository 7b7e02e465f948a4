/** What a bucket holds, and whether that may be deleted with it. */
import type { DeleteMarkerEntry, ObjectIdentifier, ObjectVersion } from "@aws-sdk/client-s3";
import { DavitError, type Subject } from "davit/provider";
import type { Ctx } from "../core/service.ts";
import { deleteAll, firstForeign } from "./objects.ts";
import { s3 } from "./service.ts";

interface Page {
  readonly versions: ObjectVersion[];
  readonly markers: DeleteMarkerEntry[];
}

/** A bucket without versioning lists each object as one version, "null". */
async function* pagesOf(ctx: Ctx, Bucket: string): AsyncGenerator<Page> {
  for (let from = {};;) {
    const page = await s3.get(ctx, "ListObjectVersions", { Bucket, ...from });
    if (page) yield { versions: page.Versions ?? [], markers: page.DeleteMarkers ?? [] };
    if (!page?.IsTruncated) return;
    from = { KeyMarker: page.NextKeyMarker, VersionIdMarker: page.NextVersionIdMarker };
  }
}

export async function holdsObjects(ctx: Ctx, bucket: string): Promise<boolean> {
  for await (const { versions } of pagesOf(ctx, bucket)) if (versions.length > 0) return true;
  return false;
}

/** Why the bucket cannot be deleted once these objects and folders in it have been. */
export async function whyNotEmpty(
  ctx: Ctx,
  bucket: string,
  children: readonly Subject<unknown, { key: string; objects: object }>[],
): Promise<string | undefined> {
  const leaving = new Set(children.flatMap(({ outputs: { key, objects = {} } }) => key ?? Object.keys(objects)));
  for await (const { versions } of pagesOf(ctx, bucket)) {
    const why = await whyNotOurs(ctx, bucket, versions, leaving);
    if (why) return why;
  }
}

/** Deletes all versions. Unless `everything` is set it stops at any that Davit did not write, or that is in use. */
export async function empty(ctx: Ctx, bucket: string, everything: boolean): Promise<void> {
  const idOf = ({ Key, VersionId }: ObjectVersion): ObjectIdentifier => ({ Key, VersionId });
  const markers: DeleteMarkerEntry[][] = [];
  const pages = pagesOf(ctx, bucket);
  // The next page is asked for first, while the version that it starts from still exists.
  for (let page = await pages.next(); !page.done;) {
    const { versions } = page.value;
    markers.push(page.value.markers);
    const why = !everything && await whyNotOurs(ctx, bucket, versions, new Set());
    if (why) throw new DavitError(`${why}. Move that away, or set \`deleteObjects: true\`.`);
    page = await pages.next();
    await deleteAll(ctx, bucket, versions.map(idOf));
  }
  // Delete markers go last, since removing one restores the version under it.
  await deleteAll(ctx, bucket, markers.flat().map(idOf));
}

async function whyNotOurs(
  ctx: Ctx,
  bucket: string,
  versions: readonly ObjectVersion[],
  leaving: ReadonlySet<string>,
): Promise<string | undefined> {
  const staying = versions.find(({ Key, IsLatest }) => IsLatest && !leaving.has(Key!));
  if (staying) return `It holds objects that are not this deployment's to delete, such as ${staying.Key}`;

  // An unversioned object is deleted with its resource. All other versions outlive the resource.
  const lasting = versions.filter(({ IsLatest, VersionId = "null" }) => !IsLatest || VersionId !== "null");
  const foreign = await firstForeign(ctx, bucket, lasting);
  return foreign && `It holds versions that Davit did not put there, such as one of ${foreign}`;
}
