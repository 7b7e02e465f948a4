/** A version of a launch template: the props that make it up, to and from the API's shape. */
import type { _InstanceType, RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import { sorted, z } from "davit/provider";
import type { Ctx } from "../../core/service.ts";
import { withLateArrivals } from "../../core/sets.ts";
import { readTags, tagChanges, tagList, tags } from "../../core/tags.ts";
import type { Capacity } from "./ebs.ts";
import { findImage, rootDeviceOf } from "./images.ts";
import { findKeyName, keyNameOf } from "./key_pair.ts";
import {
  ebsOf,
  launchShape,
  metadataRequest,
  profileName,
  readMetadata,
  rootMapping,
  rootVolumeProps,
  rootVolumeShape,
} from "./launch.ts";
import { decodeUserData, encodeUserData } from "./user_data.ts";

export type Data = RequestLaunchTemplateData;

const rootVolume = rootVolumeShape((schema) => schema);

export const dataShape = {
  ...launchShape,
  ...rootVolume,
  ebsOptimized: z.boolean().optional(),
  spot: z.boolean().default(false).describe("Launches Spot Instances, at up to the on-demand price."),
  instanceTags: tags.describe("For the instances and their volumes."),
};

type Props = z.output<z.ZodObject<typeof dataShape>>;
type Key = keyof Props;

export const DATA: readonly Key[] = (Object.keys(dataShape) as Key[]).filter((key) =>
  key !== "image" && key !== "role"
);

/** The device of the data's root volume. If the image is gone, it is taken to be where Davit puts it: first. */
async function rootDeviceIn(ctx: Ctx, { ImageId, BlockDeviceMappings = [] }: Data): Promise<string | undefined> {
  const image = ImageId && BlockDeviceMappings.length > 0 ? await findImage(ctx, ImageId) : undefined;
  return image?.RootDeviceName ?? BlockDeviceMappings.at(0)?.DeviceName;
}

export async function readData(ctx: Ctx, data: Data, appliedKey: string | undefined): Promise<Partial<Props>> {
  const [device, appliedName] = await Promise.all([
    rootDeviceIn(ctx, data),
    appliedKey && findKeyName(ctx, appliedKey),
  ]);
  const root = data.BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === device)?.Ebs ?? {};
  const primary = data.NetworkInterfaces?.find(({ DeviceIndex }) => !DeviceIndex);
  return {
    imageId: data.ImageId,
    instanceType: data.InstanceType,
    keyPair: data.KeyName && data.KeyName === appliedName ? appliedKey : data.KeyName,
    securityGroups: sorted(primary?.Groups ?? data.SecurityGroupIds ?? []),
    publicIp: Boolean(primary?.AssociatePublicIpAddress),
    userData: decodeUserData(data.UserData),
    iamInstanceProfile: profileName(data.IamInstanceProfile),
    metadataOptions: readMetadata(data.MetadataOptions),
    monitoring: Boolean(data.Monitoring?.Enabled),
    ...rootVolumeProps({
      size: root.VolumeSize,
      volumeType: root.VolumeType as Capacity["volumeType"],
      iops: root.Iops,
      throughput: root.Throughput,
      encrypted: root.Encrypted,
      kmsKey: root.KmsKeyId,
    }),
    ebsOptimized: data.EbsOptimized,
    spot: data.InstanceMarketOptions?.MarketType === "spot",
    instanceTags: readTags(data.TagSpecifications?.find(({ ResourceType }) => ResourceType === "instance")?.Tags).tags,
  };
}

/** The version after `base`. Only what changed is touched, so that what no prop covers is carried over. */
export async function dataFor(
  ctx: Ctx,
  base: Data,
  { props: p, planned, changed }: { props: Props; planned: Partial<Props>; changed(key: Key): boolean },
): Promise<Data> {
  const data = { ...base };
  if (changed("imageId")) data.ImageId = p.imageId;
  if (changed("instanceType")) data.InstanceType = p.instanceType as _InstanceType;
  if (changed("keyPair")) data.KeyName = p.keyPair && await keyNameOf(ctx, p.keyPair);
  if (changed("userData")) data.UserData = encodeUserData(p.userData);
  if (changed("monitoring")) data.Monitoring = { Enabled: p.monitoring };
  if (changed("ebsOptimized")) data.EbsOptimized = p.ebsOptimized;
  if (changed("spot")) data.InstanceMarketOptions = p.spot ? { MarketType: "spot" } : undefined;
  if (changed("iamInstanceProfile")) {
    data.IamInstanceProfile = p.iamInstanceProfile ? { Name: p.iamInstanceProfile } : undefined;
  }
  if (changed("metadataOptions")) {
    data.MetadataOptions = { ...base.MetadataOptions, ...metadataRequest(p.metadataOptions) };
  }
  if (changed("securityGroups") || changed("publicIp")) {
    // Only an interface can override the subnet's default for public addresses, and the groups must then be set on it.
    const all = base.NetworkInterfaces ?? [];
    const old = all.find(({ DeviceIndex }) => !DeviceIndex);
    const groups = withLateArrivals(
      old?.Groups ?? base.SecurityGroupIds ?? [],
      planned.securityGroups,
      p.securityGroups,
    );
    const primary = {
      DeleteOnTermination: true,
      ...old,
      DeviceIndex: 0,
      Groups: groups.length > 0 ? groups : undefined,
      ...changed("publicIp") && { AssociatePublicIpAddress: p.publicIp },
    };
    data.NetworkInterfaces = [primary, ...all.filter(({ DeviceIndex }) => DeviceIndex)];
    data.SecurityGroupIds = undefined;
  }
  if (changed("imageId") || (Object.keys(rootVolume) as Key[]).some(changed)) {
    const roots = await Promise.all([rootDeviceOf(ctx, p.imageId), rootDeviceIn(ctx, base)]);
    const others = base.BlockDeviceMappings?.filter(({ DeviceName }) => !roots.includes(DeviceName)) ?? [];
    const old = base.BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === roots[1])?.Ebs;
    // A snapshot belongs to its image, so it is dropped when the image changes.
    const kept = { DeleteOnTermination: true, ...old, ...changed("imageId") && { SnapshotId: undefined }, ...ebsOf(p) };
    const root = rootMapping(roots[0], p).map((fresh) => base.ImageId ? { ...fresh, Ebs: kept } : fresh);
    data.BlockDeviceMappings = [...root, ...others];
  }
  if (changed("instanceTags")) {
    const all = base.TagSpecifications ?? [];
    const types = ["instance", "volume"] as const;
    const { removed } = tagChanges(planned.instanceTags, p.instanceTags);
    const ours = types.map((ResourceType) => {
      const now = all.find((each) => each.ResourceType === ResourceType)?.Tags ?? [];
      const kept = now.filter(({ Key = "" }) => !removed.includes(Key) && !Object.hasOwn(p.instanceTags, Key));
      return { ResourceType, Tags: [...kept, ...tagList(p.instanceTags)] };
    });
    data.TagSpecifications = [
      ...ours.filter(({ Tags }) => Tags.length > 0),
      ...all.filter((each) => !types.some((type) => type === each.ResourceType)),
    ];
  }
  return data;
}
