import { trace } from "davit/testing";
import type { Aws } from "../../../harness/aws/mod.ts";
import { type Doc, fields, ms, namedGroups, pairs, pluck, type Reader } from "./fields.ts";

const decoded = (base64: string | undefined) => base64 && new TextDecoder().decode(Uint8Array.fromBase64(base64));

export const keyPair: Reader = async ({ ec2 }, id) => {
  const pair = fields((await ec2.describeKeyPairs({ KeyPairIds: [id] })).KeyPairs);
  return { ...pair, publicKey: trace(pair.keyFingerprint) };
};

async function keyPairNamed({ ec2 }: Aws, name: string | undefined) {
  return name && fields((await ec2.describeKeyPairs({ KeyNames: [name] })).KeyPairs).keyPair;
}

export const volume: Reader = async ({ ec2 }, id) => fields((await ec2.describeVolumes({ VolumeIds: [id] })).Volumes);

function rootVolume(volume: Doc = {}) {
  return {
    rootVolumeSize: volume.size ?? volume.volumeSize,
    rootVolumeType: volume.volumeType,
    rootVolumeIops: volume.iops,
    rootVolumeThroughput: volume.throughput,
    rootVolumeEncrypted: volume.encrypted,
    rootVolumeKmsKey: volume.kmsKey,
  };
}

export const instance: Reader = async (cloud, InstanceId) => {
  const { ec2 } = cloud;
  const machine = fields((await ec2.describeInstances({ InstanceIds: [InstanceId] })).Reservations![0].Instances);
  const { UserData } = await ec2.describeInstanceAttribute({ InstanceId, Attribute: "userData" });
  const protection = await ec2.describeInstanceAttribute({ InstanceId, Attribute: "disableApiTermination" });
  const { image: _image, ...rest } = machine;
  return {
    ...rest,
    ...rootVolume(await volume(cloud, machine.blockDeviceMappings[0].ebs.volume)),
    keyPair: await keyPairNamed(cloud, machine.keyName),
    securityGroups: await namedGroups(cloud, pluck(machine.securityGroups, "group")),
    sourceDestCheck: machine.networkInterfaces[0].sourceDestCheck,
    // A stopped instance has no address, and gets one back when it starts.
    publicIp: machine.state.name === "stopped" || machine.publicIpAddress !== undefined,
    privateIp: machine.privateIpAddress,
    userData: decoded(UserData?.Value),
    iamInstanceProfile: machine.iamInstanceProfile?.arn.split("/").at(-1),
    monitoring: machine.monitoring.state === "enabled",
    tenancy: machine.placement.tenancy,
    disableApiTermination: protection.DisableApiTermination?.Value,
    state: machine.state.name,
  };
};

export const volumeAttachment: Reader = async (cloud, id) => (await volume(cloud, id.split("_")[0])).attachments[0];

export const networkInterface: Reader = async (cloud, id) => {
  const nic = fields((await cloud.ec2.describeNetworkInterfaces({ NetworkInterfaceIds: [id] })).NetworkInterfaces);
  return {
    ...nic,
    securityGroups: await namedGroups(cloud, pluck(nic.groups, "group")),
    privateIp: nic.privateIpAddress,
    secondaryPrivateIps: pluck(nic.privateIpAddresses.filter(({ primary }: Doc) => !primary), "privateIpAddress"),
  };
};

export const networkInterfaceAttachment: Reader = async ({ ec2 }, id) => {
  const Filters = [{ Name: "attachment.attachment-id", Values: [id] }];
  const nic = fields((await ec2.describeNetworkInterfaces({ Filters })).NetworkInterfaces);
  return { ...nic, ...nic.attachment };
};

export const elasticIpAssociation: Reader = async ({ ec2 }, id) => {
  const address = fields((await ec2.describeAddresses()).Addresses!.find((each) => each.AssociationId === id));
  return { ...address, elasticIp: address.allocation, privateIp: address.privateIpAddress };
};

export const launchTemplate: Reader = async (cloud, LaunchTemplateId) => {
  const { ec2 } = cloud;
  const template = (await ec2.describeLaunchTemplates({ LaunchTemplateIds: [LaunchTemplateId] })).LaunchTemplates;
  const versions = await ec2.describeLaunchTemplateVersions({ LaunchTemplateId, Versions: ["$Default"] });
  const { image: _image, ...data } = fields(versions.LaunchTemplateVersions).launchTemplateData;
  const [nic] = data.networkInterfaces ?? [];
  return {
    ...fields(template),
    ...data,
    ...rootVolume(data.blockDeviceMappings?.[0].ebs),
    keyPair: await keyPairNamed(cloud, data.keyName),
    securityGroups: nic?.groups ?? data.securityGroupIds,
    publicIp: nic?.associatePublicIpAddress,
    userData: decoded(data.userData),
    iamInstanceProfile: data.iamInstanceProfile?.name,
    monitoring: data.monitoring?.enabled,
    spot: data.instanceMarketOptions?.marketType === "spot",
    instanceTags: pairs(data.tagSpecifications?.find(({ resourceType }: Doc) => resourceType === "instance")?.tags),
  };
};

export const autoScalingGroup: Reader = async ({ autoScaling }, id) => {
  const group = fields(
    (await autoScaling.describeAutoScalingGroups({ AutoScalingGroupNames: [id] })).AutoScalingGroups,
  );
  return {
    ...group,
    launchTemplate: group.launchTemplate.launchTemplateId,
    launchTemplateVersion: group.launchTemplate.version,
    subnets: group.vPCZoneIdentifier.split(","),
    healthCheckGracePeriod: ms(group.healthCheckGracePeriod),
    defaultInstanceWarmup: ms(group.defaultInstanceWarmup),
    maxInstanceLifetime: ms(group.maxInstanceLifetime),
  };
};
