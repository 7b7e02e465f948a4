import { slot, use, z } from "davit/provider";
import { nameOf } from "./api/paths.ts";
import { count, labels, zonal, zonalOutputs } from "./base/fields.ts";
import { image, imageResolver, selectedImage, sourceImage } from "./base/images.ts";
import { linked, spelling } from "./base/links.ts";
import { defineObject } from "./base/object.ts";
import { type Disk, diskSize, diskType, growsOnly, resize } from "./base/sizes.ts";

export const disk = defineObject({
  type: "gcp.disk",
  description: "A persistent disk in one zone: empty, or filled from an image or a snapshot.",
  collection: "disks",
  props: z.strictObject({
    ...zonal,
    sizeGb: diskSize.describe("It can grow in place, and never shrink. Default: the size of its source."),
    type: diskType,
    image: image.optional(),
    sourceImage,
    snapshot: use("gcp.snapshot", { ...spelling("snapshots"), blocks: false, anywhere: true }).optional(),
    labels,
  })
    .refine((p) => count(p.image, p.snapshot) < 2, "Takes an image or a snapshot, not both")
    .refine((p) => count(p.image, p.snapshot, p.sizeGb) > 0, "An empty disk needs sizeGb"),
  outputs: z.object(zonalOutputs),
  loses: "the disk's data",
  normalize: { image: selectedImage, snapshot: linked("snapshots") },
  provides: ({ zone, name }) => name === undefined ? [] : [slot("disk name", zone, name)],
  resolve: { sourceImage: imageResolver },
  body: ({ sizeGb, type, sourceImage, snapshot }, { scope }) => ({
    sizeGb,
    sourceImage,
    sourceSnapshot: snapshot,
    type: type && `${scope}/diskTypes/${type}`,
  }),
  // The source is not read back: Google forgets a source that is deleted, which does not affect the disk.
  view: ({ sizeGb, type }: Disk) => ({ props: { sizeGb: Number(sizeGb), type: nameOf(type) } }),
  handlers: {
    size: {
      keys: ["sizeGb"],
      accepts: (before, after) => growsOnly(before.sizeGb, after.sizeGb),
      run: (ctx, { id, props }) => resize(ctx, id, props.sizeGb),
    },
  },
});
