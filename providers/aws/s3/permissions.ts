import type { Permissions } from "../core/permissions.ts";

export const permissions: Permissions = {
  prefix: "s3",
  types: {
    "aws.bucket": {
      plan: `GetBucketCORS GetBucketPolicy GetBucketPublicAccessBlock GetBucketTagging GetBucketVersioning
        GetEncryptionConfiguration GetLifecycleConfiguration GetObject GetObjectVersion ListAllMyBuckets ListBucket
        ListBucketVersions`,
      apply: `CreateBucket DeleteBucket DeleteBucketPolicy DeleteObject DeleteObjectVersion PutBucketCORS
        PutBucketPolicy PutBucketPublicAccessBlock PutBucketTagging PutBucketVersioning PutEncryptionConfiguration
        PutLifecycleConfiguration TagResource`,
    },
    "aws.bucketFolder": { plan: "GetObject ListBucket", apply: "DeleteObject GetObjectAcl PutObject PutObjectAcl" },
    "aws.bucketObject": {
      plan: "GetObject ListBucket",
      apply: "DeleteObject GetObjectAcl GetObjectTagging PutObject PutObjectAcl PutObjectTagging",
    },
  },
  allowedBy: {
    CopyObject: "PutObject",
    DeleteBucketCors: "PutBucketCORS",
    DeleteBucketLifecycle: "PutLifecycleConfiguration",
    DeleteObjects: "DeleteObject",
    GetBucketCors: "GetBucketCORS",
    GetBucketEncryption: "GetEncryptionConfiguration",
    GetBucketLifecycleConfiguration: "GetLifecycleConfiguration",
    GetPublicAccessBlock: "GetBucketPublicAccessBlock",
    HeadBucket: "ListBucket",
    HeadObject: "GetObject",
    ListBuckets: "ListAllMyBuckets",
    ListObjectVersions: "ListBucketVersions",
    ListObjectsV2: "ListBucket",
    PutBucketCors: "PutBucketCORS",
    PutBucketEncryption: "PutEncryptionConfiguration",
    PutBucketLifecycleConfiguration: "PutLifecycleConfiguration",
    PutPublicAccessBlock: "PutBucketPublicAccessBlock",
  },
};
