/** What the types that put objects in a bucket share. Each version that they write has their mark as metadata. */
import { extname } from "node:path";
import type { _Object, HeadObjectOutput, ObjectIdentifier, PutObjectOutput } from "@aws-sdk/client-s3";
import mime from "mime";
import {
  allPages,
  asLabel,
  chunks,
  type Claim,
  DavitError,
  type Intent,
  type Mark,
  parent,
  setting,
  sha256Of,
  shared,
  slot,
  z,
} from "davit/provider";
import { failedWith, statusOf } from "../core/errors.ts";
import type { Ctx } from "../core/service.ts";
import { type Grants, keepingAcl } from "./acl.ts";
import { BUCKET_NAME } from "./names.ts";
import { s3 } from "./service.ts";

export const header = z.string().regex(/^[!-~]([ -~]*[!-~])?$/, "Takes printable ASCII, with no space at either end");

export const objectProps = {
  bucket: parent("aws.bucket", { pattern: BUCKET_NAME }),
  cacheControl: header.optional().describe("The `Cache-Control` header, such as `max-age=300`."),
  overwrite: setting(z.boolean().default(false)).describe(
    "Replace objects that Davit did not put there. No copy is kept.",
  ),
};

/** The longest key, in bytes. */
export const LONGEST_KEY = 1024;
const MEGABYTE = 2 ** 20;
/** A file is sent from memory, in one request. */
const LARGEST_FILE = 1024 * MEGABYTE;
/** How many calls one resource makes at a time. */
const WIDTH = 16;

export type Writer = Pick<Intent<unknown>, "address" | "token">;

/** A key passes between two resources of one kind without being deleted, so a rename takes no file offline. */
export function keyClaims(kind: "object" | "folder", bucket: string, key: string): Claim[] {
  const what = "key in the bucket";
  return [shared(kind, slot(what, bucket, key)), { ...slot(what, bucket, key, kind), seized: true }];
}

export function contentTypeOf(key: string): string {
  const type = mime.getType(extname(key)) ?? "application/octet-stream";
  return type.startsWith("text/") ? `${type}; charset=utf-8` : type;
}

/** Metadata travels in headers, so names are sent as labels. */
export function markAsMetadata(ctx: Ctx, writer: Writer): Record<string, string> {
  const { owner, state, address, token } = ctx.markFor(writer);
  return {
    "davit-owner": asLabel(owner),
    "davit-state": state,
    "davit-address": asLabel(address),
    "davit-token": token,
  };
}

export function markOf({ Metadata: all = {} }: HeadObjectOutput): Partial<Mark> {
  return {
    owner: all["davit-owner"],
    state: all["davit-state"],
    address: all["davit-address"],
    token: all["davit-token"],
  };
}

/** Whether some resource of this state wrote the object. */
export function isOurs(ctx: Ctx, object: HeadObjectOutput): boolean {
  return markOf(object).state === ctx.markFor({ address: "", token: "" }).state;
}

export function isOtherDeployments(ctx: Ctx, object: HeadObjectOutput): boolean {
  return ![undefined, asLabel(ctx.owner)].includes(markOf(object).owner) && !isOurs(ctx, object);
}

export async function head(
  ctx: Ctx,
  Bucket: string,
  Key: string,
  VersionId?: string,
): Promise<HeadObjectOutput | undefined> {
  try {
    return await s3.get(ctx, "HeadObject", { Bucket, Key, VersionId });
  } catch (cause) {
    // The reply has no body, so go by its status. An object encrypted with a customer's key gives a 400.
    const status = statusOf(cause);
    if (status === 400) return {};
    if (status !== 301 && status !== 403) throw cause;
    throw new DavitError(
      `Cannot read ${Bucket}/${Key}. The bucket must be this account's, in ${ctx.client.region}, and allow ` +
        "s3:GetObject and s3:ListBucket.",
      { cause },
    );
  }
}

/** By key. Undefined if there is no such bucket. */
export async function listObjects(ctx: Ctx, Bucket: string, Prefix: string): Promise<Map<string, _Object> | undefined> {
  let exists = true;
  const objects = await allPages(async (ContinuationToken) => {
    const page = await s3.get(ctx, "ListObjectsV2", { Bucket, Prefix, ContinuationToken });
    exists = page !== undefined;
    return { items: page?.Contents, next: page?.NextContinuationToken };
  });
  return exists ? new Map(objects.map((object) => [object.Key!, object])) : undefined;
}

/** The key of one of these objects that no resource of this state wrote. It reads no more once it has found one. */
export async function firstForeign(
  ctx: Ctx,
  bucket: string,
  objects: readonly Partial<ObjectIdentifier>[],
): Promise<string | undefined> {
  let found: string | undefined;
  await forEach(objects, async ({ Key, VersionId }) => {
    const object = !found && await head(ctx, bucket, Key!, VersionId);
    if (object && !isOurs(ctx, object)) found ??= Key;
  });
  return found;
}

/** Fails if one of these keys holds an object that may not be written over. */
export async function refuseForeign(
  ctx: Ctx,
  { bucket, overwrite }: { bucket: string; overwrite: boolean },
  keys: readonly string[],
): Promise<void> {
  await forEach(keys, async (key) => {
    const object = await head(ctx, bucket, key);
    if (!object || isOurs(ctx, object)) return;
    if (isOtherDeployments(ctx, object)) {
      throw new DavitError(
        `${bucket}/${key} belongs to another deployment (${markOf(object).owner}). Choose another key.`,
      );
    }
    if (!overwrite) throw occupied(bucket, key);
  });
}

function occupied(bucket: string, key: string): DavitError {
  return new DavitError(
    `${bucket}/${key} exists already, and this resource did not put it there. ` +
      "Set `overwrite: true` to replace it, or remove it.",
  );
}

export interface Upload {
  readonly bucket: string;
  readonly key: string;
  readonly body: Uint8Array;
  readonly contentType?: string;
  readonly cacheControl?: string;
  readonly metadata?: Readonly<Record<string, string>>;
  /** The key was free when it was checked, so the write must not overwrite anything that has appeared since. */
  readonly isNew: boolean;
  /** It does not get the ACL of the object that it replaces. */
  readonly isPrivate?: boolean;
}

/** Returns the object's ETag. */
export async function put(ctx: Ctx, writer: Writer, upload: Upload): Promise<string> {
  const { bucket, key, body, contentType, cacheControl, metadata, isNew, isPrivate } = upload;
  const send = (grants: Grants): Promise<PutObjectOutput> =>
    s3(ctx, "PutObject", {
      ...grants,
      Bucket: bucket,
      Key: key,
      Body: body,
      ContentType: contentType,
      CacheControl: cacheControl,
      Metadata: { ...metadata, ...markAsMetadata(ctx, writer) },
      IfNoneMatch: isNew ? "*" : undefined,
    }, { timeout: 60_000 + 20_000 * Math.floor(body.length / MEGABYTE) });
  try {
    return (await (isNew || isPrivate ? send({}) : keepingAcl(ctx, bucket, key, send))).ETag!;
  } catch (error) {
    if (!failedWith(error, /^PreconditionFailed/)) throw error;
    // A request that is sent again after a lost reply finds its own object.
    const object = await head(ctx, bucket, key);
    if (object && markOf(object).token === writer.token) return object.ETag!;
    throw occupied(bucket, key);
  }
}

/** Fails for a file that is too large to send. */
export async function sizeOf(path: string): Promise<number> {
  const { size } = await Deno.stat(path);
  if (size > LARGEST_FILE) throw new DavitError(`${path} is larger than 1 GB, which is the most that Davit sends.`);
  return size;
}

/** @param digest The file's SHA-256 as it was planned, or the start of that. */
export async function readPlanned(path: string, digest: string): Promise<Uint8Array> {
  const bytes = await Deno.readFile(path);
  if (!sha256Of(bytes).startsWith(digest)) throw new DavitError(`${path} has changed since the plan. Plan again.`);
  return bytes;
}

export async function deleteAll(
  ctx: Ctx,
  Bucket: string,
  objects: ObjectIdentifier[],
): Promise<void> {
  for (const Objects of chunks(objects, 1000)) {
    const answer = await s3.get(ctx, "DeleteObjects", { Bucket, Delete: { Objects, Quiet: true } });
    const [failure] = answer?.Errors ?? [];
    if (failure) throw new DavitError(`Cannot delete ${Bucket}/${failure.Key}: ${failure.Message} (${failure.Code})`);
  }
}

/** Works on several items at a time. After a failure it starts no more, and waits for those that are under way. */
export async function forEach<T>(items: readonly T[], work: (item: T) => Promise<void>, width = WIDTH): Promise<void> {
  const queue = items.values();
  const failures: unknown[] = [];
  await Promise.all(Array.from({ length: width }, async () => {
    for (const item of queue) if (failures.length === 0) await work(item).catch((error) => failures.push(error));
  }));
  if (failures.length > 0) throw failures[0];
}
