import { set, setting, use, z } from "davit/provider";
import type { Doc } from "./api/calls.ts";
import { count, global, globalOutputs, label, labels } from "./base/fields.ts";
import { image as selector, imageResolver, selectedImage, sourceImage } from "./base/images.ts";
import { linked, spelling } from "./base/links.ts";
import { defineObject } from "./base/object.ts";

const STORAGE = "https://storage.googleapis.com/";

interface Image extends Doc {
  readonly family?: string;
  readonly diskSizeGb: string;
}

export const image = defineObject({
  type: "gcp.image",
  description: "A boot image, made from an archive in Cloud Storage, a disk or another image.",
  collection: "images",
  props: z.strictObject({
    ...global,
    source: z.string()
      .overwrite((url) => url.startsWith(STORAGE) ? `gs://${url.slice(STORAGE.length)}` : url)
      .regex(/^gs:\/\/[^/]+\/.+\.tar\.gz$/, 'Takes an archive such as "gs://bucket/image.tar.gz"').optional()
      .describe("A gzipped tar of `disk.raw`. New content under the same name is not noticed."),
    disk: use("gcp.disk", { ...spelling("disks"), blocks: false, anywhere: true }).optional(),
    forceCreate: setting(z.boolean()).default(false).describe("Copies `disk` even while a running instance uses it."),
    image: selector.optional(),
    sourceImage,
    family: label.optional(),
    guestOsFeatures: set(z.string().regex(/^[A-Z][A-Z0-9_]*$/, 'Takes a feature such as "UEFI_COMPATIBLE"')).default([])
      .describe("Besides those of its source."),
    labels,
  }).refine((p) => count(p.source, p.disk, p.image) === 1, "Takes exactly one of source, disk and image"),
  outputs: z.object({ ...globalOutputs, diskSizeGb: z.number() }),
  normalize: { disk: linked("disks"), image: selectedImage },
  resolve: { sourceImage: imageResolver },
  body: ({ source, disk, sourceImage, family, guestOsFeatures }) => ({
    sourceDisk: disk,
    sourceImage,
    family,
    rawDisk: source === undefined ? undefined : { source: STORAGE + source.slice("gs://".length) },
    guestOsFeatures: guestOsFeatures.map((type) => ({ type })),
  }),
  query: ({ forceCreate }) => ({ forceCreate }),
  // Google does not give an archive's address back, and adds the source's features to those that were asked for.
  view: ({ family, diskSizeGb }: Image) => ({ props: { family }, outputs: { diskSizeGb: Number(diskSizeGb) } }),
  patched: ["description", "family"],
});
