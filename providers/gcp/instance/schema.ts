/** An instance's props, and its shape at Google. */
import { chosen, set, use, z } from "davit/provider";
import type { Doc } from "../api/calls.ts";
import { nameOf } from "../api/paths.ts";
import { label, labels, networkTags, zonal, zonalOutputs } from "../base/fields.ts";
import { image, sourceImage } from "../base/images.ts";
import { ipOrAddress } from "../base/ips.ts";
import { network, spelling, subnetwork } from "../base/links.ts";
import { diskSize, diskType } from "../base/sizes.ts";
import { scope } from "./scopes.ts";

const disk = use("gcp.disk", spelling("disks"));

const attachment = z.strictObject({
  disk,
  deviceName: label.optional().describe("It appears as /dev/disk/by-id/google-NAME. Default: the disk's name."),
  mode: z.enum(["READ_WRITE", "READ_ONLY"]).default("READ_WRITE"),
});

export type Attachment = z.output<typeof attachment>;

export const props = z.strictObject({
  ...zonal,
  machineType: z.string().min(1).overwrite(nameOf).describe("Changing it restarts the instance."),
  image,
  sourceImage,
  diskSizeGb: diskSize.describe("Of the boot disk. It can grow in place, and never shrink. Default: the image's."),
  diskType,
  disks: set(
    z.union(
      [disk.transform((id): Attachment => ({ disk: id, mode: "READ_WRITE" })), attachment],
      "Takes a disk, or { disk, deviceName, mode }",
    ),
  ).default([]).describe("Besides the boot disk. They outlive the instance."),
  network: chosen(network),
  subnetwork: chosen(subnetwork).describe("Needed unless the network makes its own. It implies `network`."),
  privateIp: chosen(ipOrAddress).optional().describe("An IP, or an internal `gcp.address`."),
  publicIp: z.union([z.boolean(), ipOrAddress], "Takes true, false, or a gcp.address or its IP").default(false)
    .describe("`true` for one that may change when the instance stops, or a `gcp.address`."),
  networkTags: networkTags.describe("What firewall rules and routes select."),
  canIpForward: z.boolean().default(false),
  metadata: z.record(z.string().regex(/^[\w-]{1,127}$/), z.string(), {
    error: ({ code }) => code === "invalid_key" ? "A key has up to 127 letters, digits, _ and -" : undefined,
  }).default({})
    .describe("Such as `startup-script` and `ssh-keys`. Whoever may view the instance can read it."),
  serviceAccount: z.strictObject({ email: z.email(), scopes: set(scope).prefault(["cloud-platform"]) }).optional()
    .describe(
      "Default: none. A scope is a URL, its end, or an alias such as `storage-ro`. Changing it restarts the instance.",
    ),
  spot: z.boolean().default(false).describe("Cheaper, and Google may stop it at any time."),
  deletionProtection: z.boolean().default(false).describe("Google refuses to delete it, whoever asks."),
  labels,
});

export const outputs = z.object({
  ...zonalOutputs,
  privateIp: z.string(),
  publicIp: z.string().optional(),
  bootDisk: z.string().describe("The id of the boot disk."),
});

export type Props = z.output<typeof props>;
export type Outputs = z.output<typeof outputs>;

export interface Instance extends Doc {
  readonly machineType: string;
  readonly disks?: readonly {
    readonly source?: string;
    readonly boot?: boolean;
    readonly autoDelete?: boolean;
    readonly type?: "PERSISTENT" | "SCRATCH";
    readonly deviceName: string;
    readonly mode: Attachment["mode"];
  }[];
  readonly networkInterfaces: readonly {
    readonly name: string;
    readonly network: string;
    readonly subnetwork: string;
    readonly networkIP: string;
    readonly accessConfigs?: readonly { readonly name: string; readonly natIP?: string }[];
  }[];
  readonly tags?: { readonly items?: readonly string[]; readonly fingerprint?: string };
  readonly metadata?: {
    readonly items?: readonly { readonly key: string; readonly value?: string }[];
    readonly fingerprint?: string;
  };
  readonly serviceAccounts?: readonly { readonly email: string; readonly scopes?: readonly string[] }[];
  readonly scheduling?: { readonly provisioningModel?: string };
  readonly canIpForward?: boolean;
  readonly deletionProtection?: boolean;
}
