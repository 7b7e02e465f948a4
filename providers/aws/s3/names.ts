/** Bucket names, which all accounts and regions share. */
import { allPages, DavitError, type Intent, z } from "davit/provider";
import { statusOf } from "../core/errors.ts";
import type { Ctx } from "../core/service.ts";
import { s3 } from "./service.ts";

export const BUCKET_NAME = /^(?!.*\.\.)(?!(\d+\.){3}\d+$)[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/;
const RESERVED_START = /^(xn--|sthree-|amzn-s3-demo-)/;
const RESERVED_END = /(-s3alias|--ol-s3|\.mrap|--x-s3|--table-s3)$/;

export const bucketName = z.string()
  .regex(BUCKET_NAME, "Takes 3 to 63 lower-case letters, digits, dots and hyphens, with a letter or digit at each end")
  .refine((name) => !RESERVED_START.test(name) && !RESERVED_END.test(name), "S3 reserves names like this one");

/** A generated name must be unique across all of AWS, so it has more of the token than others do. */
export function nameFor({ props, uniqueName, token }: Intent<{ name?: string }>): string {
  return props.name ?? uniqueName.replace(RESERVED_START, "x$&") + token.slice(-8);
}

export function bucketArn({ client }: Ctx, name: string): string {
  return `arn:${client.partition}:s3:::${name}`;
}

/** The region of each of the account's buckets. */
export function listBuckets(ctx: Ctx): Promise<Map<string, string>> {
  return ctx.shared("s3:buckets", async () => {
    const buckets = await allPages(async (ContinuationToken) => {
      // S3 returns the regions only if the request has some parameter.
      const page = await s3(ctx, "ListBuckets", { MaxBuckets: 10_000, ContinuationToken });
      return { items: page.Buckets, next: page.ContinuationToken };
    });
    return new Map(buckets.map(({ Name, BucketRegion }) => [Name!, BucketRegion ?? ctx.client.region]));
  });
}

/** The region of the account's bucket of this name, if there is one. Fails if another account has the name. */
export async function regionOf(ctx: Ctx, name: string): Promise<string | undefined> {
  try {
    const found = await s3.get(ctx, "HeadBucket", { Bucket: name });
    return found && (found.BucketRegion ?? ctx.client.region);
  } catch (cause) {
    // These come without a body, and only say that the bucket exists.
    if (![301, 400, 403].includes(statusOf(cause) ?? 0)) throw cause;
    const region = (await listBuckets(ctx)).get(name);
    if (region) return region;
    throw new DavitError(
      `Another account has a bucket called ${name}. Choose another name, or leave \`name\` out to get a unique one.`,
      { cause },
    );
  }
}

export function elsewhere(name: string, region: string): DavitError {
  return new DavitError(
    `The bucket ${name} exists already in ${region}, and a name holds for all regions. Choose another name, or ` +
      `adopt that bucket with \`provider: aws.config({ region: "${region}" })\`.`,
  );
}
