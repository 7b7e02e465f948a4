/** Machine images: named by id, or looked up once and then pinned. */
import type { Image } from "@aws-sdk/client-ec2";
import { DavitError, derived, type Resolver, setting, z } from "davit/provider";
import type { Aws, Ctx } from "../../core/service.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";

const listing = (IncludeDeprecated: boolean, Owners?: string[]): Listing<Image> =>
  new Listing({
    resourceType: "image",
    idFilter: "image-id",
    id: (image) => image.ImageId,
    page: (ctx, Filters, NextToken) =>
      ec2(ctx, "DescribeImages", { Owners, IncludeDeprecated, Filters, NextToken })
        .then((page) => ({ items: page.Images, next: page.NextToken })),
  });

const withId = listing(true).finder("image-id", (image) => [image.ImageId]);

const lookUp = z.strictObject({
  // Without an owner, anybody could publish a newer image under the same name.
  owner: z.string().regex(/^(\d{12}|self|amazon|aws-marketplace)$/, 'Takes an account id, "self" or "amazon"'),
  name: z.string().min(1).describe("`*` and `?` are wildcards."),
  architecture: z.enum(["x86_64", "arm64", "x86_64_mac", "arm64_mac", "i386"]).optional(),
});

const image = z.union(
  [z.string().regex(/^ami-\w+$/, 'Takes an id such as "ami-0abc", or { owner, name }'), lookUp],
  'Takes an id such as "ami-0abc", or { owner, name }',
);

export const imageShape = {
  image: setting(image).describe(
    "An id, or a look-up of the newest match. The result stays until the look-up is edited or the object is replaced.",
  ),
  imageId: derived(z.string()),
};

export const resolveImage: Resolver<{ image: z.output<typeof image> }, unknown, Aws, string> = {
  from: ["image"],
  once: true,
  run: (ctx, { image }) =>
    typeof image === "string" ? image : ctx.shared(`image ${JSON.stringify(image)}`, () => newest(ctx, image)),
};

async function newest(ctx: Ctx, { owner, name, architecture }: z.output<typeof lookUp>): Promise<string> {
  const filters = { name: [name], state: ["available"], ...architecture && { architecture: [architecture] } };
  const found = await listing(false, [owner]).where(ctx, filters);
  if (found.length === 0) {
    const kind = architecture ? `${architecture} image` : "image";
    throw new DavitError(
      `${owner} has no ${kind} named "${name}" in ${ctx.client.region}. Check the owner and the name, or give an id.`,
    );
  }
  const architectures = [...new Set(found.map((each) => each.Architecture))].sort();
  if (architectures.length > 1) {
    throw new DavitError(`"${name}" matches images for ${architectures.join(" and ")}. Set image.architecture.`);
  }
  const age = ({ CreationDate, Name }: Image): string => `${CreationDate} ${Name}`;
  return found.reduce((best, each) => age(each) > age(best) ? each : best).ImageId!;
}

/** Undefined once the image has been deregistered. */
export async function findImage(ctx: Ctx, id: string): Promise<Image | undefined> {
  return (await withId(ctx, id))[0];
}

/** The device that a mapping must name to shape the root volume. Undefined if the root is no EBS volume. */
export async function rootDeviceOf(ctx: Ctx, id: string): Promise<string | undefined> {
  const found = await findImage(ctx, id);
  if (found) return found.RootDeviceType === "instance-store" ? undefined : found.RootDeviceName;
  throw new DavitError(
    `There is no image ${id} in ${ctx.client.region}. Each region has its own ids, and old images are withdrawn. ` +
      "Give another, or a look-up: { owner, name }.",
  );
}
