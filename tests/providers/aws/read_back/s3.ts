import { createHash } from "node:crypto";
import { S3 } from "@aws-sdk/client-s3";
import { type Doc, fields, pairs, type Reader } from "./fields.ts";

const unset = (error: Error): Doc => error.name.startsWith("NoSuch") ? {} : Promise.reject(error);

export const bucket: Reader = async (cloud, Bucket) => {
  const s3 = cloud.client(S3);
  const [{ Status }, encryption, block, { Policy }, { Rules = [] }, { CORSRules = [] }, { TagSet }] = await Promise.all(
    [
      s3.getBucketVersioning({ Bucket }),
      s3.getBucketEncryption({ Bucket }),
      s3.getPublicAccessBlock({ Bucket }),
      s3.getBucketPolicy({ Bucket }).catch(unset),
      s3.getBucketLifecycleConfiguration({ Bucket }).catch(unset),
      s3.getBucketCors({ Bucket }).catch(unset),
      s3.getBucketTagging({ Bucket }).catch(unset),
    ],
  );
  const [{ ApplyServerSideEncryptionByDefault: by, BucketKeyEnabled }] = encryption.ServerSideEncryptionConfiguration!
    .Rules!;
  return {
    name: Bucket,
    versioning: Status === "Enabled",
    encryption: { algorithm: by!.SSEAlgorithm, kmsKey: by!.KMSMasterKeyID, bucketKey: BucketKeyEnabled },
    publicAccessBlock: fields(block.PublicAccessBlockConfiguration),
    policy: Policy && JSON.parse(Policy, (key, value) => key === "Sid" ? undefined : value),
    lifecycle: Rules.map((rule: Doc) => ({
      ...fields(rule),
      ...fields(rule.Filter.And ?? rule.Filter),
      id: rule.ID,
      enabled: rule.Status === "Enabled",
    })),
    cors: CORSRules.map((rule: Doc) => ({ allowedHeaders: [], exposeHeaders: [], ...fields(rule) })),
    tags: pairs(TagSet),
  };
};

async function fetchObject(s3: S3, Bucket: string, Key: string) {
  const { Body, ...headers } = await s3.getObject({ Bucket, Key });
  const content = await Body!.transformToString();
  return { ...fields(headers), content, sha256: createHash("sha256").update(content).digest("hex") } as Doc;
}

export const bucketObject: Reader = async (cloud, _, { props }: Doc = {}) => {
  const { bucket, key, source } = props;
  const object = await fetchObject(cloud.client(S3), bucket, key);
  return { ...object, bucket, key, [source ? "content" : "sha256"]: undefined };
};

export const bucketFolder: Reader = async (cloud, id) => {
  const [, bucket, prefix] = id.match(/^(.+?)\/(.*\/)?/)!;
  const s3 = cloud.client(S3);
  const { Contents = [] } = await s3.listObjectsV2({ Bucket: bucket, Prefix: prefix });
  const objects = await Promise.all(Contents.map(({ Key }) => fetchObject(s3, bucket, Key!)));
  const files = objects.map(({ contentType, sha256 }, i) => [
    Contents[i].Key!.slice(prefix.length),
    `${contentType} ${sha256.slice(0, 16)}`,
  ]);
  return { bucket, prefix, files: Object.fromEntries(files), cacheControl: objects[0]?.cacheControl };
};
