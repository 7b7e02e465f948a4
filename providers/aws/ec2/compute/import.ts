/** EC2's machines for `davit import`. */
import type { Found } from "davit/provider";
import { ec2Id, type Rules, unlessUsual } from "../../core/import.ts";
import { contentsOfInstance, contentsOfInterface, groupOf, isStandalone } from "../contents.ts";
import { addresses } from "../network/elastic_ip.ts";
import { instances, isEnding } from "./instances.ts";
import { interfaces } from "./interfaces.ts";
import * as types from "./mod.ts";
import { type UserData, userDataBytes } from "./user_data.ts";

const withAssociation = addresses.finder("association-id", (address) => [address.AssociationId]);
const withAttachment = interfaces.finder("attachment.attachment-id", ({ Attachment }) => [Attachment?.AttachmentId]);

/** A launch knows its key pair by name, and a link by id. */
function launch({ props, location }: Found, imported: (type: string) => readonly Found[]): Record<string, unknown> {
  const isItsKey = (pair: Found): boolean =>
    pair.props.keyName === props.keyPair && pair.location.region === location.region;
  const userData = props.userData as UserData;
  return {
    keyPair: imported("aws.keyPair").find(isItsKey)?.id ?? props.keyPair,
    userData: typeof userData === "object" ? userDataBytes(userData) : userData,
  };
}

/** What a gp3 volume has at no extra price. */
const BASELINE = { iops: 3000, throughput: 125 };

export const rules: readonly Rules[] = [
  { type: types.keyPair, id: ec2Id("key"), terraform: { aws_key_pair: "key_pair_id" } },
  {
    type: types.instance,
    id: ec2Id("i"),
    terraform: { aws_instance: "id" },
    folds: { aws_ec2_instance_state: "instance_id" },
    async inspect(ctx, { id }) {
      const instance = await instances.get(ctx, id);
      if (instance && isEnding(instance)) return "It has been terminated.";
      const group = groupOf(instance);
      return group ? `It belongs to the auto scaling group ${group}.` : { props: { keyPair: instance?.KeyName } };
    },
    contents: (ctx, { id }) => contentsOfInstance(ctx, id),
    tidy: (instance, imported) => ({
      ...launch(instance, imported),
      ...unlessUsual(instance, { tenancy: "default", ebsOptimized: false }),
      ...instance.props.rootVolumeType === "gp3" &&
        unlessUsual(instance, { rootVolumeIops: BASELINE.iops, rootVolumeThroughput: BASELINE.throughput }),
    }),
    freeText: ["userData"],
  },
  {
    type: types.launchTemplate,
    id: ec2Id("lt"),
    terraform: { aws_launch_template: "id" },
    tidy: launch,
    freeText: ["userData"],
  },
  {
    type: types.volume,
    id: ec2Id("vol"),
    terraform: { aws_ebs_volume: "id" },
    isNamedAfterUser: true,
    tidy: (volume) => volume.props.volumeType === "gp3" ? unlessUsual(volume, BASELINE) : {},
  },
  {
    type: types.volumeAttachment,
    id: /^vol-[0-9a-f]+_i-[0-9a-f]+$/,
    terraform: { aws_volume_attachment: (each) => ({ id: `${each.text("volume_id")}_${each.text("instance_id")}` }) },
  },
  {
    type: types.networkInterface,
    id: ec2Id("eni"),
    terraform: {
      aws_network_interface: (each) => [
        { id: each.text("id") },
        ...each.blocks("attachment").map((one) => ({
          type: "aws.networkInterfaceAttachment",
          id: one.text("attachment_id"),
        })),
      ],
    },
    folds: { aws_network_interface_sg_attachment: "network_interface_id" },
    async inspect(ctx, { id }) {
      const found = await interfaces.get(ctx, id);
      return found && !isStandalone(found) ? "It is a part of the instance or the service that uses it." : undefined;
    },
    contents: (ctx, { id }) => contentsOfInterface(ctx, id),
  },
  {
    type: types.networkInterfaceAttachment,
    id: ec2Id("eni-attach"),
    terraform: { aws_network_interface_attachment: "id" },
    async inspect(ctx, { id }) {
      const [found] = await withAttachment(ctx, id);
      if (!found?.Attachment?.DeviceIndex) return "It gives no instance a further interface.";
      return { props: { instance: found.Attachment.InstanceId, networkInterface: found.NetworkInterfaceId } };
    },
  },
  {
    type: types.elasticIpAssociation,
    id: ec2Id("eipassoc"),
    terraform: {
      aws_eip_association: (each) => ({ id: each.text("id"), props: { elasticIp: each.text("allocation_id") } }),
    },
    async inspect(ctx, { id, props }) {
      const address = props?.elasticIp
        ? await addresses.get(ctx, props.elasticIp as string)
        : (await withAssociation(ctx, id)).at(0);
      const target = address?.NetworkInterfaceId && await interfaces.get(ctx, address.NetworkInterfaceId);
      const instance = target && !isStandalone(target) ? address.InstanceId : undefined;
      if (!target || !(instance || isStandalone(target))) return "It gives no instance or interface an address.";
      return {
        props: {
          elasticIp: address.AllocationId,
          ...instance ? { instance } : { networkInterface: target.NetworkInterfaceId },
          privateIp: address.PrivateIpAddress === target.PrivateIpAddress ? undefined : address.PrivateIpAddress,
        },
      };
    },
  },
];
