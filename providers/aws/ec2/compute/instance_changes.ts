/** What can change in an instance that exists. */
import type { ModifyInstanceAttributeRequest } from "@aws-sdk/client-ec2";
import type { Handler, Window } from "davit/provider";
import type { Aws, Ctx } from "../../core/service.ts";
import { ec2 } from "../service.ts";
import { modifyVolume, refuseShrink } from "./ebs.ts";
import { type Outputs, type Props, PUBLIC } from "./instance_schema.ts";
import { hasAutomaticAddress, primaryInterface, setPower, settled } from "./instances.ts";
import { setGroups, setSourceDestCheck } from "./interfaces.ts";
import { metadataRequest, NEW_PROFILE, profileName, rootVolumeOf } from "./launch.ts";
import { userDataBytes } from "./user_data.ts";

type Change = Handler<Props, Outputs, Aws>;

export const ROOT_CAPACITY = ["rootVolumeSize", "rootVolumeType", "rootVolumeIops", "rootVolumeThroughput"] as const;

export const window: Window<Props, Outputs, Aws> = {
  closing: "start",
  reboots: true,
  staysStopped: ({ state }) => state === "stopped",
  affects: PUBLIC,
  duty: async (ctx, { id }) => (await settled(ctx, id)).State!.Name!,
  open: (ctx, { id }) => setPower(ctx, id, "stopped"),
  async close(ctx, { id, props, wants }, stateBefore) {
    if ((wants("state") ? props.state : stateBefore) === "running") await setPower(ctx, id, "running");
  },
};

export const handlers: Record<string, Change> = {
  securityGroups: {
    keys: ["securityGroups"],
    run: (ctx, { outputs, planned, props }) =>
      setGroups(ctx, outputs.networkInterface!, planned.securityGroups, props.securityGroups),
  },
  sourceDestCheck: {
    keys: ["sourceDestCheck"],
    run: (ctx, { outputs, props }) => setSourceDestCheck(ctx, outputs.networkInterface!, props.sourceDestCheck),
  },
  publicIp: { keys: ["publicIp"], affects: PUBLIC, run: (ctx, { id, props }) => setPublicIp(ctx, id, props.publicIp) },
  profile: { keys: ["iamInstanceProfile"], run: (ctx, { id, props }) => setProfile(ctx, id, props.iamInstanceProfile) },
  metadata: {
    keys: ["metadataOptions"],
    async run(ctx, { id, props }) {
      await ec2(ctx, "ModifyInstanceMetadataOptions", { InstanceId: id, ...metadataRequest(props.metadataOptions) });
    },
  },
  monitoring: {
    keys: ["monitoring"],
    async run(ctx, { id, props }) {
      await ec2(ctx, props.monitoring ? "MonitorInstances" : "UnmonitorInstances", { InstanceIds: [id] });
    },
  },
  protection: attribute("disableApiTermination", (Value) => ({ DisableApiTermination: { Value } })),
  rootVolume: {
    keys: ROOT_CAPACITY,
    accepts: (before, after) => refuseShrink(before.rootVolumeSize, after.rootVolumeSize),
    run: (ctx, { outputs, props }) => modifyVolume(ctx, outputs.rootVolume!, rootVolumeOf(props)),
  },
  type: { ...attribute("instanceType", (Value) => ({ InstanceType: { Value } })), inWindow: true },
  ebsOptimized: { ...attribute("ebsOptimized", (Value) => ({ EbsOptimized: { Value } })), inWindow: true },
  // Unlike RunInstances, this takes bytes, which the SDK encodes.
  userData: {
    ...attribute("userData", (data) => ({ UserData: { Value: userDataBytes(data) } })),
    inWindow: true,
  },
  state: {
    keys: ["state"],
    // A stopped instance is changed first, and not started only to be stopped again.
    after: ["type", "ebsOptimized", "userData"],
    affects: PUBLIC,
    run: (ctx, { id, props }) => setPower(ctx, id, props.state),
  },
};

function attribute<K extends keyof Props>(
  key: K,
  request: (value: Props[K]) => Omit<ModifyInstanceAttributeRequest, "InstanceId">,
): Change {
  return {
    keys: [key],
    async run(ctx, { id, props }) {
      await ec2(ctx, "ModifyInstanceAttribute", { InstanceId: id, ...request(props[key]) });
    },
  };
}

async function setPublicIp(ctx: Ctx, id: string, wanted: boolean): Promise<void> {
  const { NetworkInterfaceId } = primaryInterface(await settled(ctx, id))!;
  await ec2(ctx, "ModifyNetworkInterfaceAttribute", { NetworkInterfaceId, AssociatePublicIpAddress: wanted });
  await ctx.poll(`the public address to ${wanted ? "come" : "go"}`, async () => {
    const instance = await settled(ctx, id);
    return instance.State?.Name === "stopped" ||
      (wanted ? Boolean(instance.PublicIpAddress) : !hasAutomaticAddress(instance));
  });
}

async function setProfile(ctx: Ctx, id: string, Name: string | undefined): Promise<void> {
  const isRunning = (await settled(ctx, id)).State?.Name === "running";
  const current = async (): Promise<{ AssociationId?: string; name?: string } | undefined> => {
    const { IamInstanceProfileAssociations: all } = await ec2(ctx, "DescribeIamInstanceProfileAssociations", {
      Filters: [{ Name: "instance-id", Values: [id] }],
    });
    const found = all?.find(({ State }) => State === "associated" || State === "associating");
    return found && { AssociationId: found.AssociationId, name: profileName(found.IamInstanceProfile) };
  };
  const { AssociationId, name } = await current() ?? {};
  if (name === Name) return;
  const IamInstanceProfile = { Name };
  const options = { retry: NEW_PROFILE };
  // Only a running instance can swap its profile in one call.
  if (AssociationId && Name && isRunning) {
    await ec2(ctx, "ReplaceIamInstanceProfileAssociation", { AssociationId, IamInstanceProfile }, options);
  } else {
    if (AssociationId) await ec2.remove(ctx, "DisassociateIamInstanceProfile", { AssociationId });
    const retry = [NEW_PROFILE, { on: /existing association/, minutes: 2, why: "the old profile to go" }];
    if (Name) await ec2(ctx, "AssociateIamInstanceProfile", { InstanceId: id, IamInstanceProfile }, { retry });
  }
  await ctx.poll(
    "the profile to change",
    async () => profileName((await settled(ctx, id)).IamInstanceProfile) === Name,
  );
}
