import type { _InstanceType, Instance, InstanceAttribute } from "@aws-sdk/client-ec2";
import type { Live, Subject } from "davit/provider";
import { internetFor, privateAddress } from "../../core/links.ts";
import { arnOf, type Ctx } from "../../core/service.ts";
import { instanceProfile, profileFor } from "../../iam/instance_profile.ts";
import { defineEc2, tagged } from "../define.ts";
import { ec2 } from "../service.ts";
import { capacityOf, encryptionOf, volumes } from "./ebs.ts";
import { resolveImage, rootDeviceOf } from "./images.ts";
import { handlers, ROOT_CAPACITY, window } from "./instance_changes.ts";
import { type Outputs, outputs, type Props, props } from "./instance_schema.ts";
import { hasAutomaticAddress, instances, isEnding, primaryInterface, rootVolumeId } from "./instances.ts";
import { interfaces, leaveGroups, readGroups } from "./interfaces.ts";
import { keyNameOf } from "./key_pair.ts";
import {
  metadataRequest,
  NEW_PROFILE,
  NO_CAPACITY,
  profileName,
  readMetadata,
  rootMapping,
  rootVolumeOf,
  rootVolumeProps,
} from "./launch.ts";
import { decodeUserData, encodeUserData } from "./user_data.ts";

export const instance = defineEc2({
  type: "aws.instance",
  description: "A virtual machine.",
  listing: instances,
  props,
  outputs,
  loses: "its root volume",
  protection: {
    off: { disableApiTermination: false },
    reason: (_, { props }) => props.disableApiTermination && "It has termination protection",
  },
  expand: (p, part) => profileFor(p, part, "instance"),
  parts: [instanceProfile],
  resolve: { imageId: resolveImage },
  claims: (p) => [p.privateIp !== undefined && privateAddress(p.subnet, p.privateIp)],
  needs: { publicIp: (p, lookup) => p.publicIp ? internetFor([p.subnet], lookup) : [] },
  async view(item, subject, ctx): Promise<Live<Props, Outputs> | undefined> {
    if (isEnding(item)) return ending(item, subject);
    const state = item.State?.Name;
    const primary = primaryInterface(item);
    return {
      // The key pair is left out: it cannot change, and its id may be long gone.
      props: {
        subnet: item.SubnetId,
        imageId: item.ImageId,
        instanceType: item.InstanceType,
        securityGroups: readGroups(primary?.Groups, subject.props.securityGroups),
        // A missing address proves nothing: the instance may be stopped, or have an elastic IP.
        ...hasAutomaticAddress(item) && { publicIp: true },
        iamInstanceProfile: profileName(item.IamInstanceProfile),
        metadataOptions: readMetadata(item.MetadataOptions),
        monitoring: item.Monitoring?.State === "enabled" || item.Monitoring?.State === "pending",
        privateIp: item.PrivateIpAddress,
        sourceDestCheck: primary?.SourceDestCheck ?? true,
        ebsOptimized: Boolean(item.EbsOptimized),
        tenancy: item.Placement?.Tenancy as Props["tenancy"],
        state: state === "stopping" || state === "stopped" ? "stopped" : "running",
        ...await details(ctx, item, subject),
      },
      outputs: {
        arn: arnOf(ctx, "ec2", `instance/${subject.id}`),
        availabilityZone: item.Placement?.AvailabilityZone,
        imageId: item.ImageId,
        privateIp: item.PrivateIpAddress,
        privateDnsName: item.PrivateDnsName,
        publicIp: item.PublicIpAddress,
        publicDnsName: item.PublicDnsName || undefined,
        ipv6Address: item.Ipv6Address ?? primary?.Ipv6Addresses?.[0]?.Ipv6Address,
        networkInterface: primary?.NetworkInterfaceId,
        rootVolume: rootVolumeId(item),
      },
      pending: state === "pending" || state === "stopping" ? state : undefined,
    };
  },
  async create(ctx, intent) {
    const p = intent.props;
    const [device, KeyName] = await Promise.all([rootDeviceOf(ctx, p.imageId), p.keyPair && keyNameOf(ctx, p.keyPair)]);
    const newKey = { on: /^InvalidKeyPair\.NotFound/, minutes: 2, why: "the key pair to become visible" };
    const { Instances } = await ec2(ctx, "RunInstances", {
      MinCount: 1,
      MaxCount: 1,
      ImageId: p.imageId,
      InstanceType: p.instanceType as _InstanceType,
      KeyName,
      // Only an interface's settings can override the subnet's default for public addresses.
      NetworkInterfaces: [{
        DeviceIndex: 0,
        SubnetId: p.subnet,
        Groups: p.securityGroups.length > 0 ? p.securityGroups : undefined,
        PrivateIpAddress: p.privateIp,
        AssociatePublicIpAddress: p.publicIp,
        DeleteOnTermination: true,
      }],
      BlockDeviceMappings: rootMapping(device, p),
      UserData: encodeUserData(p.userData),
      IamInstanceProfile: p.iamInstanceProfile ? { Name: p.iamInstanceProfile } : undefined,
      MetadataOptions: metadataRequest(p.metadataOptions),
      Monitoring: { Enabled: p.monitoring },
      EbsOptimized: p.ebsOptimized,
      Placement: p.tenancy && { Tenancy: p.tenancy },
      DisableApiTermination: p.disableApiTermination,
      ClientToken: intent.token,
      TagSpecifications: [
        ...tagged(instances, ctx, intent),
        ...tagged(interfaces, ctx, intent),
        ...device ? tagged(volumes, ctx, intent) : [],
      ],
    }, { retry: [NEW_PROFILE, NO_CAPACITY, ...p.keyPair && ctx.isFresh(p.keyPair) ? [newKey] : []] });
    return { id: Instances![0].InstanceId! };
  },
  sets: [
    "instanceType",
    "securityGroups",
    "publicIp",
    "userData",
    "iamInstanceProfile",
    "metadataOptions",
    "monitoring",
    "ebsOptimized",
    "disableApiTermination",
    ...ROOT_CAPACITY,
  ],
  handlers,
  window,
  release: {
    securityGroups: (ctx, { outputs, props }, ids) =>
      leaveGroups(ctx, outputs.networkInterface!, props.securityGroups, ids),
  },
  async delete(ctx, { id }) {
    await ec2.remove(ctx, "TerminateInstances", { InstanceIds: [id] });
    // An instance holds its addresses, groups and volumes until it is terminated.
    const isGone = async (): Promise<boolean> =>
      ((await instances.get(ctx, id))?.State?.Name ?? "terminated") === "terminated";
    await ctx.poll(`${id} to terminate`, isGone, 20 * 60_000);
  },
});

/** A terminated instance is absent, unless it never came up. Then it is broken, so that the user sees why. */
function ending(
  { State, StateReason }: Instance,
  { outputs }: Subject<Props, Outputs>,
): Live<Props, Outputs> | undefined {
  const failed = !outputs.arn && StateReason?.Code !== "Client.UserInitiatedShutdown";
  if (failed) return { props: {}, broken: `AWS terminated it at launch: ${StateReason?.Message ?? "no reason given"}` };
  return State?.Name === "terminated" ? undefined : { props: {}, broken: "It is being terminated." };
}

/** The props that need further calls. */
async function details(ctx: Ctx, item: Instance, subject: Subject<Props, Outputs>): Promise<Partial<Props>> {
  const { id, wants } = subject;
  const attribute = async (Attribute: "userData" | "disableApiTermination"): Promise<InstanceAttribute | undefined> =>
    wants(Attribute) ? await ec2(ctx, "DescribeInstanceAttribute", { InstanceId: id, Attribute }) : undefined;
  const wantsRoot = ([...ROOT_CAPACITY, "rootVolumeEncrypted", "rootVolumeKmsKey"] as const).some(wants);
  const volumeId = wantsRoot ? rootVolumeId(item) : undefined;
  const [data, protection, root] = await Promise.all([
    attribute("userData"),
    attribute("disableApiTermination"),
    volumeId ? volumes.get(ctx, volumeId) : undefined,
  ]);
  return {
    ...data && { userData: decodeUserData(data.UserData?.Value) },
    ...protection && { disableApiTermination: Boolean(protection.DisableApiTermination?.Value) },
    ...root && rootVolumeProps({ ...capacityOf(root), ...encryptionOf(root, rootVolumeOf(subject.props)) }),
  };
}
