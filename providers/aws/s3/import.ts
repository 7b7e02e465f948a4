/** S3 for `davit import`. */
import type { Rules } from "../core/import.ts";
import * as types from "./mod.ts";
import { listBuckets } from "./names.ts";

export const rules: readonly Rules[] = [
  {
    type: types.bucket,
    id: /^(?:arn:[\w-]+:s3:::|s3:\/\/)(?<id>[^/]+)\/?$/,
    terraform: { aws_s3_bucket: "id" },
    folds: {
      aws_s3_bucket_cors_configuration: "bucket",
      aws_s3_bucket_lifecycle_configuration: "bucket",
      aws_s3_bucket_policy: "bucket",
      aws_s3_bucket_public_access_block: "bucket",
      aws_s3_bucket_server_side_encryption_configuration: "bucket",
      aws_s3_bucket_versioning: "bucket",
    },
    async inspect(ctx, { id, place }) {
      const region = (await listBuckets(ctx)).get(id);
      return region ? { place: { ...place, region } } : `The account ${ctx.client.account} has no such bucket.`;
    },
  },
];
