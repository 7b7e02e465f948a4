/** S3 for `davit import`. */
import { isUtf8 } from "node:buffer";
import type { Candidate, Mention, TerraformObject } from "davit/provider";
import type { Rules } from "../core/import.ts";
import type { Ctx } from "../core/service.ts";
import * as types from "./mod.ts";
import { listBuckets } from "./names.ts";
import { s3 } from "./service.ts";

/** The most bytes of an object that go into the code. */
const LONGEST_TEXT = 16 * 1024;

/** Terraform stores an object without the leading and doubled slashes that its key may have. */
function object(each: TerraformObject): Mention {
  return { id: `${each.text("bucket")}/${each.text("key")}`.replace(/\/+/g, "/") };
}

/** A bucket's name does not tell its region. */
async function placeOf(ctx: Ctx, bucket: string, { place }: Candidate): Promise<Partial<Candidate> | string> {
  const region = (await listBuckets(ctx)).get(bucket);
  return region ? { place: { ...place, region } } : `The account ${ctx.client.account} has no bucket ${bucket}.`;
}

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
    inspect: (ctx, bucket) => placeOf(ctx, bucket.id, bucket),
  },
  {
    type: types.bucketObject,
    id: /^(?:arn:[\w-]+:s3:::|s3:\/\/)(?<id>[^/]+\/.+)$/,
    terraform: { aws_s3_object: object, aws_s3_bucket_object: object },
    async inspect(ctx, candidate) {
      const [Bucket, ...path] = candidate.id.split("/");
      const place = await placeOf(ctx, Bucket, candidate);
      if (typeof place === "string") return place;
      const input = { Bucket, Key: path.join("/") };
      const options = { region: place.place!.region };
      const { ContentLength } = await s3.get(ctx, "HeadObject", input, options) ?? {};
      if (ContentLength === undefined) return place;
      const isText = ContentLength <= LONGEST_TEXT &&
        isUtf8(await (await s3(ctx, "GetObject", input, options)).Body!.transformToByteArray());
      return isText ? place : "It is no short text. Declare it with its `source`, and `adopt: true`.";
    },
    freeText: ["content"],
  },
];
