/** The props that instances and launch templates share, and their shapes in the API. */
import type { BlockDeviceMapping, EbsBlockDevice, InstanceMetadataOptionsRequest } from "@aws-sdk/client-ec2";
import { chosen, use, z } from "davit/provider";
import type { Patience } from "../../core/errors.ts";
import { report } from "../../core/schemas.ts";
import { profileShape } from "../../iam/instance_profile.ts";
import { type Capacity, type Encryption, takesIops, takesThroughput, volumeType } from "./ebs.ts";
import { imageShape } from "./images.ts";
import { securityGroups } from "./interfaces.ts";
import { userData } from "./user_data.ts";

const toggle = z.enum(["enabled", "disabled"]);

const metadataOptions = z.strictObject({
  httpTokens: z.enum(["required", "optional"]).default("required").describe('"optional" allows IMDSv1.'),
  httpEndpoint: toggle.default("enabled"),
  httpPutResponseHopLimit: z.int().min(1).max(64).default(2).describe("1 keeps containers out."),
  instanceMetadataTags: toggle.default("disabled"),
});

export const launchShape = {
  ...imageShape,
  instanceType: z.string().regex(/^[a-z][\w-]*\.[\w-]+$/, 'Takes a type such as "t3.micro"'),
  keyPair: use("aws.keyPair", { blocks: false }).optional().describe("Also the name of one that exists."),
  securityGroups,
  publicIp: z.boolean().default(false).describe("Asks for an automatic public address, whatever the subnet says."),
  userData,
  ...profileShape,
  metadataOptions: metadataOptions.prefault({}).describe("Default: IMDSv2 only, with two hops."),
  monitoring: z.boolean().default(false).describe("Detailed CloudWatch monitoring."),
};

/** @param mark A trait such as `chosen`, which decides what removing one of these props does. */
export function rootVolumeShape(mark: <S extends z.ZodType>(schema: S) => S): RootVolumeShape {
  return {
    rootVolumeSize: mark(z.int().min(1)).optional().describe("In GiB. Like the next three, the image's by default."),
    rootVolumeType: mark(volumeType).optional(),
    rootVolumeIops: mark(z.int().min(100)).optional(),
    rootVolumeThroughput: mark(z.int().min(125)).optional().describe("In MiB/s."),
    rootVolumeEncrypted: chosen(z.boolean()).optional().describe(
      "Default: true for a new one. One that exists stays as it is.",
    ),
    rootVolumeKmsKey: mark(z.string().min(1)).optional().describe("An ARN or an alias."),
  };
}

type RootVolumeShape = {
  rootVolumeSize: z.ZodOptional<z.ZodInt>;
  rootVolumeType: z.ZodOptional<typeof volumeType>;
  rootVolumeIops: z.ZodOptional<z.ZodInt>;
  rootVolumeThroughput: z.ZodOptional<z.ZodInt>;
  rootVolumeEncrypted: z.ZodOptional<z.ZodBoolean>;
  rootVolumeKmsKey: z.ZodOptional<z.ZodString>;
};

export type RootVolumeProps = z.output<z.ZodObject<RootVolumeShape>>;

export function checkRootVolume(props: RootVolumeProps, ctx: z.RefinementCtx<RootVolumeProps>): void {
  const { volumeType, iops, throughput, encrypted, kmsKey } = rootVolumeOf(props);
  report(ctx, [
    [Boolean(iops) && !takesIops(volumeType), "rootVolumeIops", "Needs a rootVolumeType of gp3, io1 or io2"],
    [Boolean(throughput) && !takesThroughput(volumeType), "rootVolumeThroughput", "Needs a rootVolumeType of gp3"],
    [
      Boolean(kmsKey) && encrypted === false,
      "rootVolumeKmsKey",
      "Needs an encrypted volume. Remove rootVolumeEncrypted",
    ],
  ]);
}

export function rootVolumeOf(props: RootVolumeProps): Capacity & Encryption {
  return {
    size: props.rootVolumeSize,
    volumeType: props.rootVolumeType,
    iops: props.rootVolumeIops,
    throughput: props.rootVolumeThroughput,
    encrypted: props.rootVolumeEncrypted,
    kmsKey: props.rootVolumeKmsKey,
  };
}

export function rootVolumeProps(volume: Capacity & Encryption): RootVolumeProps {
  return {
    rootVolumeSize: volume.size,
    rootVolumeType: volume.volumeType,
    rootVolumeIops: volume.iops,
    rootVolumeThroughput: volume.throughput,
    rootVolumeEncrypted: volume.encrypted,
    rootVolumeKmsKey: volume.kmsKey,
  };
}

/** The root mapping for a new instance or template. It always sets DeleteOnTermination, which some images turn off. */
export function rootMapping(device: string | undefined, props: RootVolumeProps): BlockDeviceMapping[] {
  const Ebs = { ...ebsOf(props), Encrypted: props.rootVolumeEncrypted ?? true, DeleteOnTermination: true };
  return device ? [{ DeviceName: device, Ebs }] : [];
}

export function ebsOf(props: RootVolumeProps): EbsBlockDevice {
  const { size, volumeType, iops, throughput, encrypted, kmsKey } = rootVolumeOf(props);
  return {
    VolumeSize: size,
    VolumeType: volumeType,
    Iops: iops,
    Throughput: throughput,
    Encrypted: kmsKey ? true : encrypted,
    KmsKeyId: kmsKey,
  };
}

type Metadata = z.output<typeof metadataOptions>;

export function metadataRequest(options: Metadata): InstanceMetadataOptionsRequest {
  return {
    HttpTokens: options.httpTokens,
    HttpEndpoint: options.httpEndpoint,
    HttpPutResponseHopLimit: options.httpPutResponseHopLimit,
    InstanceMetadataTags: options.instanceMetadataTags,
  };
}

/** Missing fields have AWS's defaults, which differ from Davit's. */
export function readMetadata(options: InstanceMetadataOptionsRequest = {}): Metadata {
  return {
    httpTokens: options.HttpTokens ?? "optional",
    httpEndpoint: options.HttpEndpoint ?? "enabled",
    httpPutResponseHopLimit: options.HttpPutResponseHopLimit ?? 1,
    instanceMetadataTags: options.InstanceMetadataTags ?? "disabled",
  };
}

export function profileName(profile: { Arn?: string; Name?: string } | undefined): string | undefined {
  return profile?.Name ?? profile?.Arn?.split("/").at(-1);
}

export const NEW_PROFILE: Patience = {
  on: /Invalid IAM Instance Profile|has no associated IAM Roles/i,
  minutes: 2,
  why: "IAM to make the instance profile known",
};

export const NO_CAPACITY: Patience = {
  on: /^InsufficientInstanceCapacity/,
  minutes: 5,
  why: "AWS to have room for this instance type",
};
