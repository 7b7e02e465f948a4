import * as aws from "davit/aws";
import { contract } from "davit/testing";
import { IMAGE, OTHER_IMAGE } from "../../../harness/aws/mod.ts";
import * as read from "../read_back/compute.ts";
import { instanceProfile } from "../read_back/iam.ts";
import { hardAws as setUp } from "../support.ts";

/** Nobody has their private halves. */
export const PUBLIC_KEYS = [
  "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIE5/7cFl4KPLl5X1Lc58UNFzV771wwmfTSzICrB1hEUW one",
  "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAINJ0dNLayPGvY3rQ7F9x2Av1TXjXc49Y2Kn4B77J35ZM",
];

const tags = { tags: { Team: "web" } };
const KMS_KEY = "arn:aws:kms:us-east-1:123456789012:key/0b5c4a1e-0000-4000-8000-000000000000";

export const SMALL = { image: IMAGE, instanceType: "t3.micro" };

/** Functions, so that only what a test uses is declared. */
export function network() {
  const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
  return {
    vpc,
    gateway: () => aws.internetGateway("main", { vpc }),
    group: (name: string) => aws.securityGroup(name, { vpc }),
    subnet: (name: string, n: number) =>
      aws.subnet(name, { vpc, cidrBlock: `10.0.${n}.0/24`, availabilityZone: "us-east-1a" }),
  };
}

async function withProfiles() {
  const ground = await setUp();
  await Promise.all(["reader", "writer"].map(ground.addInstanceProfile));
  return ground;
}

const parts = { "aws.instanceProfile": { readBack: instanceProfile } };
const ec2Role = () => aws.role("web", { trust: "ec2.amazonaws.com" });

const rootVolume = { rootVolumeType: "gp3", rootVolumeIops: 4000, rootVolumeThroughput: 200 } as const;
const rootEncryption = { rootVolumeEncrypted: true, rootVolumeKmsKey: KMS_KEY };

export const computeContracts = [
  contract({
    type: aws.keyPair,
    readBack: read.keyPair,
    setUp,
    scenario: () => ({
      props: { publicKey: PUBLIC_KEYS[0] },
      updates: [tags],
      replacements: [{ keyName: "admin" }, { publicKey: PUBLIC_KEYS[1] }],
    }),
  }),
  contract({
    type: aws.instance,
    readBack: read.instance,
    parts,
    setUp: withProfiles,
    scenario() {
      const { gateway, group, subnet } = network();
      const [subnets, groups] = [["a", "b"].map(subnet), ["a", "b"].map(group)];
      const keyPair = aws.keyPair("admin", { publicKey: PUBLIC_KEYS[0] });
      const role = ec2Role();
      return {
        fixtures: [subnets, groups, keyPair, role, gateway()],
        props: { ...SMALL, subnet: subnets[0], userData: "#!/bin/sh\necho héllo" },
        updates: [
          { securityGroups: groups, sourceDestCheck: false, monitoring: true, disableApiTermination: true, ...tags },
          { iamInstanceProfile: "reader", metadataOptions: { httpPutResponseHopLimit: 1 }, publicIp: true },
          { rootVolumeSize: 20, ...rootVolume, iamInstanceProfile: "writer", disableApiTermination: undefined },
          { instanceType: "t3.small", userData: "#cloud-config", ebsOptimized: true, state: "stopped" as const },
          { iamInstanceProfile: "reader", securityGroups: undefined, rootVolumeSize: 30 },
          { userData: undefined, iamInstanceProfile: undefined, state: undefined, securityGroups: [groups[0]] },
        ],
        drift: { securityGroups: [groups[1]], metadataOptions: { httpTokens: "optional" as const } },
        replacements: [
          { image: OTHER_IMAGE },
          { subnet: subnets[1], privateIp: "10.0.1.9" },
          { keyPair, state: "stopped" as const },
          { tenancy: "dedicated" as const, role },
          rootEncryption,
        ],
      };
    },
  }),
  contract({
    type: aws.volume,
    readBack: read.volume,
    async setUp() {
      const ground = await setUp();
      const { VolumeId } = await ground.ec2.createVolume({ AvailabilityZone: "us-east-1a", Size: 4 });
      return { ...ground, snapshot: (await ground.ec2.createSnapshot({ VolumeId })).SnapshotId };
    },
    scenario: ({ snapshot }) => ({
      props: { availabilityZone: "us-east-1a", size: 10, volumeType: "gp2" as const, encrypted: false },
      updates: [
        tags,
        { size: 20, volumeType: undefined },
        { iops: 4000, throughput: 200 },
        { volumeType: "io2" as const, iops: 500, throughput: undefined },
        { volumeType: "gp3" as const, iops: undefined },
      ],
      replacements: [{ availabilityZone: "us-east-1b" }, { encrypted: true }, { kmsKey: KMS_KEY }, { snapshot }],
    }),
  }),
  contract({
    type: aws.volumeAttachment,
    readBack: read.volumeAttachment,
    setUp,
    scenario() {
      const subnet = network().subnet("a", 0);
      const instances = ["a", "b"].map((name) => aws.instance(name, { ...SMALL, subnet }));
      const { availabilityZone } = subnet;
      const volumes = ["a", "b"].map((name) => aws.volume(name, { availabilityZone, size: 1 }));
      return {
        fixtures: [instances, volumes],
        props: { instance: instances[0], volume: volumes[0], device: "/dev/sdf" },
        replacements: [{ device: "/dev/sdg" }, { volume: volumes[1] }, { instance: instances[1] }],
      };
    },
  }),
  contract({
    type: aws.networkInterface,
    readBack: read.networkInterface,
    setUp,
    scenario() {
      const { group, subnet } = network();
      const [subnets, groups] = [["a", "b"].map(subnet), ["a", "b"].map(group)];
      return {
        fixtures: [subnets, groups],
        props: { subnet: subnets[0] },
        updates: [
          { description: "Admin", securityGroups: groups, sourceDestCheck: false, ...tags },
          { secondaryPrivateIps: ["10.0.0.21", "10.0.0.20"], securityGroups: [] },
          { secondaryPrivateIps: ["10.0.0.21", "10.0.0.22"] },
        ],
        replacements: [
          { privateIp: "10.0.0.9" },
          { subnet: subnets[1], privateIp: undefined, secondaryPrivateIps: undefined },
        ],
      };
    },
  }),
  contract({
    type: aws.networkInterfaceAttachment,
    readBack: read.networkInterfaceAttachment,
    setUp,
    scenario() {
      const subnet = network().subnet("a", 0);
      const instances = ["a", "b"].map((name) => aws.instance(name, { ...SMALL, subnet }));
      const interfaces = ["a", "b"].map((name) => aws.networkInterface(name, { subnet }));
      return {
        fixtures: [instances, interfaces],
        props: { instance: instances[0], networkInterface: interfaces[0] },
        replacements: [{ deviceIndex: 2 }, { networkInterface: interfaces[1] }, { instance: instances[1] }],
      };
    },
  }),
  contract({
    type: aws.elasticIpAssociation,
    readBack: read.elasticIpAssociation,
    setUp,
    scenario() {
      const { gateway, subnet: declare } = network();
      const subnet = declare("a", 0);
      const instances = ["a", "b"].map((name) => aws.instance(name, { ...SMALL, subnet }));
      const networkInterface = aws.networkInterface("a", { subnet, secondaryPrivateIps: ["10.0.0.99"] });
      const addresses = ["a", "b"].map((name) => aws.elasticIp(name, {}));
      return {
        fixtures: [instances, networkInterface, addresses, gateway()],
        props: { elasticIp: addresses[0], instance: instances[0] },
        updates: [
          { instance: instances[1] },
          { instance: undefined, networkInterface },
          { privateIp: "10.0.0.99" },
          { instance: instances[1], networkInterface: undefined, privateIp: undefined },
        ],
        replacements: [{ elasticIp: addresses[1] }],
      };
    },
  }),
  contract({
    type: aws.launchTemplate,
    readBack: read.launchTemplate,
    parts,
    setUp: withProfiles,
    scenario() {
      const securityGroups = ["a", "b"].map(network().group);
      const keyPair = aws.keyPair("admin", { publicKey: PUBLIC_KEYS[0] });
      const role = ec2Role();
      return {
        fixtures: [securityGroups, keyPair, role],
        props: SMALL,
        updates: [
          { instanceType: "t3.small", ...tags },
          { securityGroups, keyPair, publicIp: true, userData: "héllo", iamInstanceProfile: "reader", spot: true },
          { image: OTHER_IMAGE, rootVolumeSize: 20, ...rootVolume, ...rootEncryption, ebsOptimized: true },
          { metadataOptions: { httpEndpoint: "disabled" as const }, monitoring: true, instanceTags: { Role: "web" } },
          { userData: undefined, rootVolumeSize: undefined, spot: undefined, iamInstanceProfile: undefined },
        ],
        replacements: [{ launchTemplateName: "web", role }],
      };
    },
  }),
  contract({
    type: aws.autoScalingGroup,
    readBack: read.autoScalingGroup,
    setUp,
    scenario() {
      const { vpc, subnet } = network();
      const subnets = ["a", "b"].map(subnet);
      const templates = ["a", "b"].map((name) => aws.launchTemplate(name, SMALL));
      const targetGroups = ["a", "b"].map((name) => aws.targetGroup(name, { vpc, protocol: "TCP", port: 443 }));
      return {
        fixtures: [subnets, templates, targetGroups],
        props: { launchTemplate: templates[0], subnets: [subnets[0]], minSize: 1, maxSize: 1 },
        updates: [
          { maxSize: 3, desiredCapacity: 2, subnets, targetGroups, ...tags },
          { launchTemplate: templates[1], instanceRefresh: {}, targetGroups: [targetGroups[1]], tags: { A: "b" } },
          { healthCheckType: "ELB" as const, healthCheckGracePeriod: "1m", terminationPolicies: ["OldestInstance"] },
          { defaultInstanceWarmup: "30s", maxInstanceLifetime: "7d", capacityRebalance: true, minSize: 0 },
          {
            defaultInstanceWarmup: undefined,
            maxInstanceLifetime: undefined,
            launchTemplateVersion: "$Latest" as const,
          },
          { newInstancesProtectedFromScaleIn: true, desiredCapacity: 1 },
        ],
        drift: { maxSize: 2, targetGroups: [] },
        replacements: [{ autoScalingGroupName: "web" }],
      };
    },
    exempt: { "drift instancesRun": "It records a refresh that was seen through, which AWS does not keep." },
  }),
];
