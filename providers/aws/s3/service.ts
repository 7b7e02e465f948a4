import type * as Sdk from "@aws-sdk/client-s3";
import { defineService, type Service } from "../core/service.ts";

export const s3: Service<typeof Sdk> = defineService({
  name: "s3",
  id: "S3",
  load: () => import("@aws-sdk/client-s3"),
  client: "S3Client",
  settings: (endpoint) => ({ forcePathStyle: endpoint !== undefined }),
  repeatable: /^(Put|Delete|Copy)/,
  absent: /^(NoSuchBucket|NoSuchKey|NoSuchVersion|NotFound):/,
  // S3 takes one change of a bucket or key at a time.
  throttled: /^(OperationAborted|ConditionalRequestConflict):/,
  // Anyone can take the name of a deleted bucket, so every request checks the bucket's owner.
  complete: (action, input, { account }) =>
    action === "CreateBucket" || action === "ListBuckets" ? input : { ExpectedBucketOwner: account, ...input },
});
