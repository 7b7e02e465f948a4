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
    policy: Policy && JSON.parse(Policy),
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
