/** Compares a bucket folder with what was sent, and sends the difference. */
import { join } from "node:path";
import type { HeadObjectOutput } from "@aws-sdk/client-s3";
import { asLabel, count, type Live, localPath, type StepContext, type Subject, type Update, z } from "davit/provider";
import type { Aws, Ctx } from "../core/service.ts";
import {
  deleteAll,
  forEach,
  head,
  isOtherDeployments,
  isOurs,
  listObjects,
  markOf,
  put,
  readPlanned,
  refuseForeign,
  sizeOf,
} from "./objects.ts";

/** By relative path: "text/css 3f9a1c…", the content type and the start of the content's SHA-256. */
export type Files = Readonly<Record<string, string>>;

/** An object that the folder uploaded. It is not read again while a listing shows the same ETag and time. */
export const sent = z.object({
  file: z.string(),
  cacheControl: z.string().optional(),
  etag: z.string(),
  time: z.number().optional(),
});

type Sent = z.output<typeof sent>;
type Outputs = { objects: Record<string, Sent> };

interface Props {
  bucket: string;
  prefix: string;
  source: string;
  overwrite: boolean;
  cacheControl?: string;
  files: Files;
}

const DIGEST = "davit-sha256";
const DIGEST_LENGTH = 16;
const NOT_OURS = "written by somebody else";
/** Files above this size are sent one at a time, to bound memory. */
const LARGE = 16 * 2 ** 20;

export function describeFile(contentType: string | undefined, sha256 = ""): string {
  return `${contentType} ${sha256.slice(0, DIGEST_LENGTH)}`;
}

/** One listing, and a call for each object that may be the folder's and is not as recorded. */
export async function readFolder(
  ctx: Ctx,
  subject: Subject<Props, Outputs>,
): Promise<Live<Props, Outputs> | undefined> {
  const { props: { bucket, prefix, files = {} }, outputs: { objects: recorded }, duty: since } = subject;
  const listed = await listObjects(ctx, bucket, prefix);
  if (!listed) return undefined;
  const known = new Map(Object.entries(recorded ?? {}));
  const ours = new Map<string, Sent>();
  const others = new Map<string, HeadObjectOutput>();

  await forEach([...listed], async ([key, { ETag: etag, LastModified }]) => {
    const before = known.get(key);
    const time = LastModified!.getTime();
    if (before && before.etag === etag && (before.time ?? time) === time) {
      return void ours.set(key, { ...before, time });
    }
    const isNamed = before !== undefined || Object.hasOwn(files, key.slice(prefix.length));
    const mayBeUnrecorded = !recorded || (typeof since === "number" && time >= since);
    const object = (isNamed || mayBeUnrecorded) && await head(ctx, bucket, key);
    if (!object) return;
    if ((isNamed && isOurs(ctx, object)) || wasSentBy(ctx, subject, object)) {
      const file = describeFile(object.ContentType, object.Metadata?.[DIGEST]);
      ours.set(key, { file, cacheControl: object.CacheControl, etag: etag!, time });
    } else if (isNamed) others.set(key, object);
  });
  const isNew = recorded !== undefined && Object.keys(files).length === 0;
  if (ours.size + others.size === 0 && !isNew) return undefined;

  const present = [...listed.keys()].filter((key) =>
    ours.has(key) || (others.has(key) && Object.hasOwn(files, key.slice(prefix.length)))
  );
  const odd = ours.values().find(({ cacheControl }) => cacheControl !== subject.props.cacheControl);
  const foreign = others.values().find((object) => isOtherDeployments(ctx, object));
  return {
    props: {
      bucket,
      prefix,
      files: Object.fromEntries(present.map((key) => [key.slice(prefix.length), ours.get(key)?.file ?? NOT_OURS])),
      cacheControl: (odd ?? subject.props).cacheControl,
    },
    outputs: { objects: Object.fromEntries(ours) },
    // With no record and no file of ours, nothing says that this folder was ever Davit's.
    mark: foreign ? markOf(foreign) : !recorded && ours.size === 0 ? {} : undefined,
  };
}

/** A folder that is being recovered or adopted has no record yet, and so goes by its address. */
function wasSentBy(ctx: Ctx, { token, address, outputs }: Subject<Props, Outputs>, object: HeadObjectOutput): boolean {
  const mark = markOf(object);
  return outputs.objects
    ? mark.token === token
    : mark.owner === asLabel(ctx.owner) && mark.address === asLabel(address);
}

/** Uploads pages after the assets that they may refer to, and deletes last, so that visitors meet no broken link. */
export async function synchronize<P extends Props>(
  ctx: StepContext<P, Outputs, Aws>,
  update: Update<P, Outputs>,
): Promise<Outputs["objects"]> {
  const { bucket, prefix, files, cacheControl } = update.props;
  const live = await readFolder(ctx, update);
  const objects = new Map(Object.entries(live?.outputs?.objects ?? {}));
  const isPresent = (name: string): boolean => Object.hasOwn(live?.props.files ?? {}, name);
  const due = Object.keys(files).filter((name) => {
    const object = objects.get(prefix + name);
    return object?.file !== files[name] || object.cacheControl !== cacheControl;
  });
  const taken = due.filter((name) => isPresent(name) && !Object.hasOwn(update.planned.files ?? {}, name));
  await refuseForeign(ctx, update.props, taken.map((name) => prefix + name));

  const pathOf = (name: string): string => join(localPath(ctx, update.props.source), name);
  async function send(name: string): Promise<void> {
    const key = prefix + name;
    const file = files[name];
    const contentType = file.slice(0, -DIGEST_LENGTH - 1);
    const digest = file.slice(-DIGEST_LENGTH);
    const body = await readPlanned(pathOf(name), digest);
    const upload = { bucket, key, body, contentType, cacheControl, metadata: { [DIGEST]: digest } };
    objects.set(key, { file, cacheControl, etag: await put(ctx, update, { ...upload, isNew: !isPresent(name) }) });
  }
  const groups: Record<"small" | "large" | "pages", string[]> = { small: [], large: [], pages: [] };
  for (const name of due) {
    const isLarge = await sizeOf(pathOf(name)) > LARGE;
    groups[isLarge ? "large" : files[name].startsWith("text/html") ? "pages" : "small"].push(name);
  }
  ctx.waiting(`${count(due.length, "file")} to be sent`);
  await forEach(groups.small, send);
  await forEach(groups.large, send, 1);
  await forEach(groups.pages, send);

  const stale = [...objects.keys()].filter((key) => !Object.hasOwn(files, key.slice(prefix.length)));
  await prune(ctx, { ...update, outputs: { objects: Object.fromEntries(objects) } }, stale);
  for (const key of stale) objects.delete(key);
  return Object.fromEntries(objects);
}

/** Deletes some of a folder's objects, except those that another folder has taken over. */
export async function prune<P extends Props>(
  ctx: StepContext<P, Outputs, Aws>,
  folder: Subject<P, Outputs>,
  keys: readonly string[],
): Promise<void> {
  const kept = await ctx.overlap("staying", folder);
  await deleteAll(ctx, folder.props.bucket, keys.filter((key) => !kept.has(key)).map((Key) => ({ Key })));
}
