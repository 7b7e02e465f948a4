/** Finding instances, and stopping and starting them. */
import type { Instance, InstanceNetworkInterface } from "@aws-sdk/client-ec2";
import { DavitError } from "davit/provider";
import type { Patience } from "../../core/errors.ts";
import type { Ctx } from "../../core/service.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { NO_CAPACITY } from "./launch.ts";

/** Terminated ones are listed too, since they tell why a launch failed. */
export const instances: Listing<Instance> = new Listing({
  resourceType: "instance",
  idFilter: "instance-id",
  id: (instance) => instance.InstanceId,
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeInstances", { Filters, NextToken }).then((page) => ({
      items: page.Reservations?.flatMap((reservation) => reservation.Instances ?? []),
      next: page.NextToken,
    })),
  one: async (ctx, id) =>
    (await ec2.get(ctx, "DescribeInstances", { InstanceIds: [id] }))?.Reservations?.[0]?.Instances?.[0],
});

export function primaryInterface({ NetworkInterfaces }: Instance): InstanceNetworkInterface | undefined {
  return NetworkInterfaces?.find(({ Attachment }) => !Attachment?.DeviceIndex && !Attachment?.NetworkCardIndex);
}

export function rootVolumeId({ BlockDeviceMappings, RootDeviceName }: Instance): string | undefined {
  return BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === RootDeviceName)?.Ebs?.VolumeId;
}

export function hasAutomaticAddress(instance: Instance): boolean {
  return primaryInterface(instance)?.Association?.IpOwnerId === "amazon";
}

export function isEnding({ State }: Instance): boolean {
  return State?.Name === "shutting-down" || State?.Name === "terminated";
}

/** The instance once it is running or stopped. In between, AWS refuses most changes. */
export function settled(ctx: Ctx, id: string): Promise<Instance> {
  return ctx.poll(`${id} to finish starting or stopping`, async () => {
    const instance = await instances.existing(ctx, id);
    if (isEnding(instance)) throw new DavitError(`${id} has been terminated. Plan again.`);
    return (instance.State?.Name === "running" || instance.State?.Name === "stopped") && instance;
  });
}

const UNSETTLED: Patience = { on: /^IncorrectInstanceState/, minutes: 2, why: "the instance to settle" };
const NEW_TYPE: Patience = { on: /LaunchPlan instance type does not match/, minutes: 2, why: "the new type to settle" };

/** The call is sent whatever the instance seems to be doing: it is harmless twice, and a read may be stale. */
export async function setPower(ctx: Ctx, id: string, state: "running" | "stopped"): Promise<void> {
  await settled(ctx, id);
  if (state === "stopped") await ec2(ctx, "StopInstances", { InstanceIds: [id] }, { retry: UNSETTLED });
  else await ec2(ctx, "StartInstances", { InstanceIds: [id] }, { retry: [UNSETTLED, NEW_TYPE, NO_CAPACITY] });
  let wasStarting = false;
  await ctx.poll(`${id} to be ${state}`, async () => {
    const instance = await instances.existing(ctx, id);
    const now = instance.State?.Name;
    const reason = instance.StateReason?.Message ?? "AWS gives no reason";
    const fellBack = wasStarting && now === "stopped" && !reason.includes("UserInitiated");
    if (isEnding(instance) || (state === "running" && fellBack)) {
      throw new DavitError(`${id} is ${now}, and not ${state}: ${reason}`);
    }
    wasStarting ||= now === "pending";
    return now === state;
  });
}
