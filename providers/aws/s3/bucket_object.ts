import { createHash } from "node:crypto";
import {
  captured,
  defineResource,
  derived,
  echo,
  hasUnknown,
  identifying,
  type Intent,
  type Live,
  localPath,
  setting,
  sha256OfFile,
  type Subject,
  z,
} from "davit/provider";
import { provider } from "../core/provider.ts";
import type { Ctx } from "../core/service.ts";
import { keepingAcl } from "./acl.ts";
import { bucketArn } from "./names.ts";
import {
  contentTypeOf,
  head,
  header,
  isOurs,
  keyClaims,
  LONGEST_KEY,
  markAsMetadata,
  markOf,
  objectProps,
  put,
  readPlanned,
  refuseForeign,
  sizeOf,
  type Upload,
} from "./objects.ts";
import { s3 } from "./service.ts";

const props = z.strictObject({
  ...objectProps,
  key: identifying(z.string().min(1))
    .refine((key) => new TextEncoder().encode(key).length <= LONGEST_KEY, `Takes at most ${LONGEST_KEY} bytes`)
    .refine(
      (key) => !/^\/|(^|\/)\.\.?(\/|$)/.test(key),
      'Takes a key such as "img/a.png", with no "/" first, no "." or ".."',
    ),
  content: z.string().optional(),
  source: setting(z.string().min(1).optional()).describe("A local file, relative to the deployment file."),
  contentType: header.optional().describe("Default: by the key's extension."),
  sha256: derived(z.string().optional()),
}).refine((p) => (p.content === undefined) !== (p.source === undefined), "Takes either content or source");

const outputs = z.object({ key: echo(z.string()), arn: z.string(), etag: captured(z.string()) });

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;

export const bucketObject = defineResource({
  type: "aws.bucketObject",
  description: "One object in a bucket, from text or a local file. Its id is `BUCKET/KEY`.",
  provider,
  props,
  outputs,
  lag: 0,
  claims: ({ bucket, key }) => keyClaims("object", bucket, key),
  footprint: {
    isNear: ({ key }, other) => key === other.key,
    of: (_, { props: { bucket, key } }) => ({ object: `${bucket}/${key}` }),
  },
  normalize: { contentType: (type, { props: { key } }) => type ?? (hasUnknown(key) ? key : contentTypeOf(key)) },
  resolve: {
    sha256: {
      from: ["source"],
      async run(ctx, { source }) {
        if (source === undefined) return undefined;
        const digest = await sha256OfFile(localPath(ctx, source));
        await sizeOf(localPath(ctx, source));
        return digest;
      },
    },
  },
  read: (ctx, subjects) => Promise.all(subjects.map((subject) => read(ctx, subject))),
  async find(ctx, { props: { bucket, key }, token }) {
    const object = await head(ctx, bucket, key);
    return object && markOf(object).token === token ? [`${bucket}/${key}`] : [];
  },
  async locate(ctx, { bucket, key, overwrite }) {
    const object = await head(ctx, bucket, key);
    return object && (!overwrite || isOurs(ctx, object)) ? `${bucket}/${key}` : undefined;
  },
  async predict(ctx, { props }, mayAdopt) {
    if (!mayAdopt && !hasUnknown([props.bucket, props.key])) await refuseForeign(ctx, props, [props.key]);
    return {};
  },
  async create(ctx, intent) {
    const { bucket, key, overwrite } = intent.props;
    if (overwrite) await refuseForeign(ctx, intent.props, [key]);
    const isNew = !overwrite && !ctx.takesOver;
    const isPrivate = !ctx.takesOver && intent.isSecret("content");
    return { id: `${bucket}/${key}`, outputs: await write(ctx, intent, { isNew, isPrivate }) };
  },
  sets: ["content", "sha256", "contentType", "cacheControl"],
  handlers: {
    content: {
      keys: ["content", "sha256", "contentType", "cacheControl"],
      affects: ["etag"],
      run: async (ctx, update) => ({ outputs: await write(ctx, update, { isNew: false }) }),
    },
  },
  // Metadata changes only through a copy, which keeps no header that it is not given.
  async mark(ctx, subject) {
    const { Bucket, Key } = placeOf(subject.id);
    const object = await s3(ctx, "HeadObject", { Bucket, Key });
    const { CacheControl, ContentDisposition, ContentEncoding, ContentLanguage, ContentType } = object;
    const { ServerSideEncryption, SSEKMSKeyId, StorageClass, WebsiteRedirectLocation } = object;
    const copy = {
      CacheControl,
      ContentDisposition,
      ContentEncoding,
      ContentLanguage,
      ContentType,
      ServerSideEncryption,
      SSEKMSKeyId,
      StorageClass,
      WebsiteRedirectLocation,
      Bucket,
      Key,
      CopySource: subject.id.split("/").map(encodeURIComponent).join("/"),
      MetadataDirective: "REPLACE",
      Metadata: { ...object.Metadata, ...markAsMetadata(ctx, subject) },
    } as const;
    await keepingAcl(ctx, Bucket, Key, (grants) => s3(ctx, "CopyObject", { ...copy, ...grants }));
  },
  delete: async (ctx, { id }) => void await s3.remove(ctx, "DeleteObject", placeOf(id)),
});

function placeOf(id: string): { Bucket: string; Key: string } {
  const [Bucket, ...path] = id.split("/");
  return { Bucket, Key: path.join("/") };
}

async function write(ctx: Ctx, intent: Intent<Props>, how: Pick<Upload, "isNew" | "isPrivate">): Promise<Outputs> {
  const { bucket, key, content, source, sha256, contentType, cacheControl } = intent.props;
  const body = source ? await readPlanned(localPath(ctx, source), sha256!) : new TextEncoder().encode(content);
  const etag = await put(ctx, intent, { bucket, key, body, contentType, cacheControl, ...how });
  return { key, arn: bucketArn(ctx, `${bucket}/${key}`), etag };
}

/** The content is fetched only if it is not the one that was sent. */
async function read(ctx: Ctx, subject: Subject<Props, Outputs>): Promise<Live<Props, Outputs> | undefined> {
  const { Bucket: bucket, Key: key } = placeOf(subject.id);
  const object = await head(ctx, bucket, key);
  if (!object) return undefined;
  const { ContentType: contentType, CacheControl: cacheControl, ETag: etag } = object;
  const { content, sha256 } = subject.props;
  const body = etag === subject.outputs.etag ? { content, sha256 } : await download(ctx, subject);
  return {
    props: { bucket, key, contentType, cacheControl, ...body },
    outputs: { key, arn: bucketArn(ctx, subject.id), etag },
    mark: markOf(object),
  };
}

async function download(ctx: Ctx, { id, wants }: Subject<Props, Outputs>): Promise<Partial<Props>> {
  if (!wants("content") && !wants("sha256")) return {};
  const { Body } = await s3(ctx, "GetObject", placeOf(id));
  if (wants("content")) return { content: await Body!.transformToString(), sha256: undefined };
  const hash = createHash("sha256");
  for await (const chunk of Body!.transformToWebStream()) hash.update(chunk);
  return { content: undefined, sha256: hash.digest("hex") };
}
