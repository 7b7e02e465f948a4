import type { BucketLocationConstraint } from "@aws-sdk/client-s3";
import { chosen, DavitError, echo, type Handler, isUnknown, setting, slot, z } from "davit/provider";
import { failedWith } from "../core/errors.ts";
import type { Aws, Ctx } from "../core/service.ts";
import { creationTags, defineTagged, withTags } from "../core/tagged.ts";
import { readTags, tagList, tags } from "../core/tags.ts";
import { empty, holdsObjects, whyNotEmpty } from "./contents.ts";
import { bucketArn, bucketName, elsewhere, listBuckets, nameFor, regionOf } from "./names.ts";
import { s3 } from "./service.ts";
import { isPublic, settingProps, type Settings, settings } from "./settings.ts";
import { tagging, tagsOf } from "./tagging.ts";

const props = z.strictObject({
  name: chosen(bucketName.optional()).describe("Unique among all accounts and regions. Default: a generated name."),
  ...settingProps,
  deleteObjects: setting(z.boolean().default(false)).describe("Deleting the bucket also deletes everything in it."),
  tags,
}).refine(({ policy, publicAccessBlock }) => !(policy && isPublic(policy) && publicAccessBlock.blockPublicPolicy), {
  path: ["policy"],
  message: "It makes the bucket public. If that is meant, set " +
    "`publicAccessBlock: { blockPublicPolicy: false, restrictPublicBuckets: false }`",
});

const outputs = z.object({
  name: echo(z.string()),
  arn: z.string(),
  region: z.string(),
  domainName: z.string().describe("Its regional host name."),
});

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;

const SETTINGS = Object.keys(settings) as (keyof Settings)[];

export const bucket = defineTagged({
  type: "aws.bucket",
  description: "An S3 bucket, private and encrypted unless its props say otherwise. Its id is its name.",
  props,
  outputs,
  tagging,
  loses: "the bucket's objects",
  holdsData: async (ctx, { id }) => await holdsObjects(ctx, id) && "It holds objects",
  protection: { off: { deleteObjects: true }, reason: (ctx, { id }, children) => whyNotEmpty(ctx, id, children) },
  claims: ({ name }) => [name !== undefined && { ...slot("bucket name", name), everywhere: true }],
  idFor: (_, intent) => nameFor(intent),
  async locate(ctx, { name }) {
    const region = name && await regionOf(ctx, name);
    if (region && region !== ctx.client.region) throw elsewhere(name, region);
    return region && name;
  },
  async predict(ctx, { props: { name } }, mayAdopt) {
    if (name && !isUnknown(name) && !mayAdopt) await refuseTaken(ctx, name);
    return {};
  },
  async get(ctx, { id, props, wants }) {
    const tags = await tagsOf(ctx, id);
    if (!tags) return undefined;
    const read = SETTINGS.filter(wants).map(async (
      key,
    ) => [key, await settings[key].read(ctx, id, props[key] as never)]);
    return { props: { name: id, ...Object.fromEntries(await Promise.all(read)) }, outputs: outputsOf(ctx, id), tags };
  },
  async all(ctx, search) {
    const here = [...await listBuckets(ctx)].flatMap(([name, region]) => region === ctx.client.region ? name : []);
    return withTags(here, search, (name) => visibleTags(ctx, name));
  },
  async create(ctx, intent) {
    const Bucket = nameFor(intent);
    const { region } = ctx.client;
    const LocationConstraint = region === "us-east-1" ? undefined : region as BucketLocationConstraint;
    const Tags = tagList(creationTags(ctx, intent));
    await s3(ctx, "CreateBucket", { Bucket, CreateBucketConfiguration: { LocationConstraint, Tags } });
    return { id: Bucket };
  },
  handlers: Object.fromEntries(SETTINGS.map((key) => [key, handlerFor(key)])),
  async delete(ctx, { id, props }) {
    await empty(ctx, id, props.deleteObjects);
    await s3.remove(ctx, "DeleteBucket", { Bucket: id });
  },
});

function handlerFor(key: keyof Settings): Handler<Props, Outputs, Aws> {
  const { after, write } = settings[key];
  return { keys: [key], after, run: async (ctx, { id, props }) => void await write(ctx, id, props[key] as never) };
}

function outputsOf(ctx: Ctx, name: string): Outputs {
  const { region, partition } = ctx.client;
  const domain = partition === "aws-cn" ? "amazonaws.com.cn" : "amazonaws.com";
  return { name, arn: bucketArn(ctx, name), region, domainName: `${name}.s3.${region}.${domain}` };
}

/**
 * A bucket with our mark is not refused here: this plan may delete it first, or else it is reported as lost from state.
 */
async function refuseTaken(ctx: Ctx, name: string): Promise<void> {
  const region = await regionOf(ctx, name);
  if (!region || readTags(await visibleTags(ctx, name, region)).mark.owner === ctx.owner) return;
  throw region !== ctx.client.region ? elsewhere(name, region) : new DavitError(
    `The bucket ${name} exists already, and this deployment did not make it. ` +
      "Take it over with the option `adopt: true`, or choose another name.",
  );
}

/** Many accounts have buckets whose policies shut out all but their own users. */
function visibleTags(ctx: Ctx, name: string, region?: string): ReturnType<typeof tagsOf> {
  return tagsOf(ctx, name, region).catch((error) =>
    failedWith(error, /^AccessDenied/) ? undefined : Promise.reject(error)
  );
}
