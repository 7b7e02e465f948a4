/** A bucket's settings. Each has one call that reads it and one that writes it. */
import { equal, set, sorted, z } from "davit/provider";
import { type Policy, policy, readPolicy } from "../core/policy.ts";
import type { Ctx } from "../core/service.ts";
import { newPrincipals } from "../iam/documents.ts";
import { bucketArn } from "./names.ts";
import {
  corsInput,
  corsRule,
  fromApi,
  lifecycleInput,
  lifecycleRule,
  readCors,
  readLifecycle,
  toApi,
} from "./rules.ts";
import { s3 } from "./service.ts";

const on = z.boolean().default(true);
const publicAccessBlock = z.strictObject({
  blockPublicAcls: on,
  ignorePublicAcls: on,
  blockPublicPolicy: on,
  restrictPublicBuckets: on,
});

const encryption = z.strictObject({
  algorithm: z.enum(["AES256", "aws:kms", "aws:kms:dsse"]).optional(),
  kmsKey: z.string().min(1).optional(),
  bucketKey: z.boolean().optional(),
}).refine(({ algorithm, kmsKey }) => !(kmsKey && algorithm === "AES256"), 'A kmsKey needs the algorithm "aws:kms"')
  .overwrite(({ kmsKey, algorithm = kmsKey ? "aws:kms" : "AES256", bucketKey = algorithm === "aws:kms" }) => ({
    algorithm,
    ...kmsKey && { kmsKey },
    bucketKey,
  }));

export const settingProps = {
  versioning: z.boolean().default(false).describe("Turning it off keeps the existing versions."),
  encryption: encryption.default(encryption.parse({})).describe("For new objects. `{ kmsKey }` uses a key of yours."),
  publicAccessBlock: publicAccessBlock.default(publicAccessBlock.parse({})),
  policy: policy.optional().describe("A statement without a `Resource` is about the bucket and its objects."),
  lifecycle: set(lifecycleRule).max(1000)
    .refine((rules) => new Set(rules.map(({ id }) => id)).size === rules.length, "Two rules have the same id")
    .default([]),
  cors: z.array(corsRule).max(100).default([]).describe("The first rule that matches a request applies."),
};

export type Settings = z.output<z.ZodObject<typeof settingProps>>;

interface Setting<T> {
  readonly after?: readonly string[];
  read(ctx: Ctx, Bucket: string, applied: T): Promise<T>;
  write(ctx: Ctx, Bucket: string, value: T): Promise<unknown>;
}

const UNSET = { gone: /^(NoSuch\w+|ServerSideEncryptionConfigurationNotFoundError):/ };

export const settings: { readonly [K in keyof Required<Settings>]: Setting<Settings[K]> } = {
  versioning: {
    read: async (ctx, Bucket) => (await s3.get(ctx, "GetBucketVersioning", { Bucket }))?.Status === "Enabled",
    write: (ctx, Bucket, isOn) =>
      s3(ctx, "PutBucketVersioning", { Bucket, VersioningConfiguration: { Status: isOn ? "Enabled" : "Suspended" } }),
  },
  encryption: {
    async read(ctx, Bucket) {
      const found = await s3.get(ctx, "GetBucketEncryption", { Bucket }, UNSET);
      const [rule] = found?.ServerSideEncryptionConfiguration?.Rules ?? [];
      const { SSEAlgorithm: algorithm, KMSMasterKeyID } = rule?.ApplyServerSideEncryptionByDefault ?? {};
      return encryption.parse({
        algorithm,
        kmsKey: KMSMasterKeyID || undefined,
        bucketKey: rule?.BucketKeyEnabled ?? false,
      });
    },
    async write(ctx, Bucket, { algorithm, kmsKey, bucketKey }) {
      // The same rule says which kinds of encryption are refused, and that must stay as it is.
      const found = await s3.get(ctx, "GetBucketEncryption", { Bucket }, UNSET);
      const Rules = [{
        ...found?.ServerSideEncryptionConfiguration?.Rules?.[0],
        ApplyServerSideEncryptionByDefault: { SSEAlgorithm: algorithm, KMSMasterKeyID: kmsKey },
        BucketKeyEnabled: bucketKey,
      }];
      await s3(ctx, "PutBucketEncryption", { Bucket, ServerSideEncryptionConfiguration: { Rules } });
    },
  },
  publicAccessBlock: {
    async read(ctx, Bucket) {
      const found = await s3.get(ctx, "GetPublicAccessBlock", { Bucket }, UNSET);
      const block = fromApi<Record<string, boolean>>(found?.PublicAccessBlockConfiguration ?? {});
      const flags = Object.keys(publicAccessBlock.shape).map((key) => [key, block[key] ?? false]);
      return publicAccessBlock.parse(Object.fromEntries(flags));
    },
    write: (ctx, Bucket, block) =>
      s3(ctx, "PutPublicAccessBlock", { Bucket, PublicAccessBlockConfiguration: toApi<object>(block) }),
  },
  policy: {
    after: ["publicAccessBlock"],
    async read(ctx, Bucket, applied) {
      const text = (await s3.get(ctx, "GetBucketPolicy", { Bucket }, UNSET))?.Policy;
      const live = text ? readPolicy(text) : undefined;
      return applied && equal(live, withResources(ctx, Bucket, applied)) ? applied : live;
    },
    write(ctx, Bucket, document) {
      if (!document) return s3(ctx, "DeleteBucketPolicy", { Bucket });
      return s3(ctx, "PutBucketPolicy", { Bucket, Policy: JSON.stringify(withResources(ctx, Bucket, document)) }, {
        retry: [
          ...newPrincipals(document),
          { on: /^AccessDenied: .*BlockPublicPolicy/, minutes: 1, why: "the public access block to lift" },
        ],
      });
    },
  },
  lifecycle: {
    async read(ctx, Bucket) {
      const found = await s3.get(ctx, "GetBucketLifecycleConfiguration", { Bucket }, UNSET);
      return sorted(found?.Rules?.map(readLifecycle) ?? []);
    },
    write(ctx, Bucket, rules) {
      if (rules.length === 0) return s3(ctx, "DeleteBucketLifecycle", { Bucket });
      const LifecycleConfiguration = { Rules: rules.map(lifecycleInput) };
      return s3(ctx, "PutBucketLifecycleConfiguration", { Bucket, LifecycleConfiguration });
    },
  },
  cors: {
    read: async (ctx, Bucket) =>
      (await s3.get(ctx, "GetBucketCors", { Bucket }, UNSET))?.CORSRules?.map(readCors) ?? [],
    write: (ctx, Bucket, rules) =>
      rules.length === 0
        ? s3(ctx, "DeleteBucketCors", { Bucket })
        : s3(ctx, "PutBucketCors", { Bucket, CORSConfiguration: { CORSRules: rules.map(corsInput) } }),
  },
};

/** Fills in each statement's `Resource`, since a policy cannot name a bucket whose name is not generated yet. */
function withResources(ctx: Ctx, name: string, document: Policy): Policy {
  const Resource = [bucketArn(ctx, name), bucketArn(ctx, `${name}/*`)];
  const Statement = (document.Statement as Policy[]).map((each) => each.NotResource ? each : { Resource, ...each });
  return readPolicy(JSON.stringify({ ...document, Statement }));
}

/** Whether a policy lets everybody in, on no condition. */
export function isPublic(document: Policy): boolean {
  return (document.Statement as Policy[]).some(({ Effect, Principal, Condition }) =>
    Effect === "Allow" && !Condition && [(Principal as Policy | undefined)?.AWS ?? Principal].flat().includes("*")
  );
}
