import { join } from "node:path";
import {
  DavitError,
  defineResource,
  derived,
  hasUnknown,
  identifying,
  localPath,
  parseEntry,
  scanFolder,
  setting,
  z,
} from "davit/provider";
import { provider } from "../core/provider.ts";
import type { Ctx } from "../core/service.ts";
import { describeFile, type Files, prune, readFolder, sent, synchronize } from "./folder_sync.ts";
import {
  contentTypeOf,
  firstForeign,
  keyClaims,
  listObjects,
  LONGEST_KEY,
  objectProps,
  refuseForeign,
  sizeOf,
} from "./objects.ts";

/** These hold secrets or history, and are never meant to be published. */
const NEVER_SENT = [".git", ".davit", ".env", ".env.*", ".DS_Store"];

const props = z.strictObject({
  ...objectProps,
  prefix: identifying(z.string())
    .overwrite((path) => path.split("/").filter((part) => part && part !== ".").map((part) => `${part}/`).join(""))
    .refine((path) => !path.split("/").includes(".."), 'Takes a path without ".."')
    .default("").describe("The folder in the bucket, such as `static/`."),
  source: setting(z.string().min(1)).describe("A local folder, relative to the deployment file."),
  exclude: setting(z.array(z.string().min(1)).default([])).describe(
    `Globs for what to leave out, besides ${NEVER_SENT.map((glob) => `\`${glob}\``).join(", ")}.`,
  ),
  files: derived(z.custom<Files>()),
});

type Props = z.output<typeof props>;

export const bucketFolder = defineResource({
  type: "aws.bucketFolder",
  description:
    "A local folder's files in a bucket. Only what changed is sent, and only what Davit put there is removed.",
  provider,
  props,
  outputs: z.object({
    objects: z.record(z.string(), sent).describe("What Davit has put there, by key.").meta({ internal: true }),
  }),
  lag: 0,
  claims: ({ bucket, prefix, files }) =>
    hasUnknown([prefix, files])
      ? []
      : Object.keys(files ?? {}).flatMap((name) => keyClaims("folder", bucket, prefix + name)),
  footprint: {
    isNear: ({ bucket }, other) => bucket === other.bucket && "prefix" in other,
    of: (_, { outputs: { objects = {} } }) => Object.fromEntries(Object.keys(objects).map((key) => [key, key])),
  },
  resolve: {
    files: {
      from: ["source", "exclude"],
      async run(ctx, props, { current }) {
        const files = await scan(ctx, props);
        if (current) await refuseTakenKeys(ctx, { ...props, files }, current.props);
        return files;
      },
    },
  },
  read: (ctx, subjects) => Promise.all(subjects.map((subject) => readFolder(ctx, subject))),
  // `create` makes no call, so an interrupted one has made nothing.
  find: () => [],
  // What another folder of this state has sent is not in the way: it is taken over.
  async locate(ctx, props) {
    const taken = props.overwrite ? [] : await takenKeys(ctx, props);
    const found = await firstForeign(ctx, props.bucket, taken.map((Key) => ({ Key })));
    return found && `${props.bucket}/${found}`;
  },
  async predict(ctx, { props }, mayAdopt) {
    if (!mayAdopt) await refuseTakenKeys(ctx, props);
    return {};
  },
  // Folders may share a prefix, so the id needs a unique part too.
  create: (_, { props, uniqueName }) => ({
    id: `${props.bucket}/${props.prefix}#${uniqueName}`,
    outputs: { objects: {} },
  }),
  handlers: {
    files: {
      keys: ["files", "cacheControl"],
      inWindow: true,
      affects: ["objects"],
      run: async (ctx, update) => ({ outputs: { objects: await synchronize(ctx, update) } }),
    },
  },
  // The duty is the upload's start time, by S3's clock. While the window is open, a read looks for our mark on every
  // newer object, so an interrupted upload leaves no untracked object and is not repeated.
  window: {
    closing: "record",
    affects: ["objects"],
    async duty(ctx, { props: { bucket, prefix } }) {
      const objects = await listObjects(ctx, bucket, prefix) ?? new Map();
      return objects.values().reduce((latest, { LastModified }) => Math.max(latest, LastModified.getTime()), 0);
    },
    open() {},
    close() {},
  },
  async delete(ctx, subject) {
    const objects = (await readFolder(ctx, subject))?.outputs?.objects ?? {};
    await prune(ctx, { ...subject, outputs: { objects } }, Object.keys(objects));
  },
});

async function scan(ctx: Ctx, { source, exclude, prefix }: Props): Promise<Files> {
  const root = localPath(ctx, source);
  const files: [string, string][] = [];
  const found = await scanFolder(root, [...NEVER_SENT, ...exclude], { skipState: true });
  for (const [name, text] of Object.entries(found)) {
    const entry = parseEntry(text);
    const path = join(root, name);
    if (entry.kind === "folder") continue;
    if (entry.kind === "link") {
      throw new DavitError(`${path} is a link, which a bucket cannot hold. Copy its target, or exclude it.`);
    }
    if (!hasUnknown(prefix) && new TextEncoder().encode(prefix + name).length > LONGEST_KEY) {
      throw new DavitError(`The key for ${path} is longer than S3's ${LONGEST_KEY} bytes. Rename it, or exclude it.`);
    }
    await sizeOf(path);
    files.push([name, describeFile(contentTypeOf(name), entry.sha256)]);
  }
  // A build that failed leaves its folder empty, and must not clear the bucket.
  if (files.length === 0) throw new DavitError(`${root} has no files to send. Build it first, or check \`exclude\`.`);
  return Object.fromEntries(files);
}

/** The keys that the files are to get, that they did not have before, and that hold an object. */
async function takenKeys(ctx: Ctx, { bucket, prefix, files }: Props, before?: Props): Promise<string[]> {
  const had = before?.bucket === bucket && before.prefix === prefix && before.files || {};
  const keys = Object.keys(files).filter((name) => !Object.hasOwn(had, name)).map((name) => prefix + name);
  const objects = keys.length > 0 ? await listObjects(ctx, bucket, prefix) : undefined;
  return keys.filter((key) => objects?.has(key));
}

async function refuseTakenKeys(ctx: Ctx, props: Props, before?: Props): Promise<void> {
  if (hasUnknown([props.bucket, props.prefix, props.files])) return;
  await refuseForeign(ctx, props, await takenKeys(ctx, props, before));
}
