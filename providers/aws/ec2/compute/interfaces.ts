/** What network interfaces and the primary interfaces of instances have in common. */
import type { GroupIdentifier, NetworkInterface } from "@aws-sdk/client-ec2";
import { set } from "davit/provider";
import { uses } from "../../core/links.ts";
import type { Ctx } from "../../core/service.ts";
import { withLateArrivals } from "../../core/sets.ts";
import { Listing } from "../listing.ts";
import { defaultGroupsOf } from "../network/security_group.ts";
import { ec2 } from "../service.ts";

export const interfaces: Listing<NetworkInterface> = new Listing({
  resourceType: "network-interface",
  idFilter: "network-interface-id",
  id: (item) => item.NetworkInterfaceId,
  tags: (item) => item.TagSet,
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeNetworkInterfaces", { Filters, NextToken })
      .then((page) => ({ items: page.NetworkInterfaces, next: page.NextToken })),
});

export const securityGroups = set(uses("securityGroup")).default([]).describe("With none, the VPC's default group.");

/** AWS attaches the default group if none is given, so that reads back as an empty list. */
export function readGroups(groups: readonly GroupIdentifier[] = [], applied: readonly string[] = []): string[] {
  const ids = groups.map((group) => group.GroupId!).sort();
  return groups.length === 1 && groups[0].GroupName === "default" && !applied.includes(ids[0]) ? [] : ids;
}

export async function setGroups(
  ctx: Ctx,
  id: string,
  before: readonly string[] | undefined,
  after: readonly string[],
): Promise<void> {
  const item = await interfaces.existing(ctx, id);
  const groups = withLateArrivals(readGroups(item.Groups, before), before, after);
  const Groups = groups.length > 0 ? groups : await defaultGroupsOf(ctx, item.VpcId!);
  await ec2(ctx, "ModifyNetworkInterfaceAttribute", { NetworkInterfaceId: id, Groups });
}

export function leaveGroups(ctx: Ctx, id: string, groups: readonly string[], leaving: string[]): Promise<void> {
  return setGroups(ctx, id, groups, groups.filter((group) => !leaving.includes(group)));
}

export async function setSourceDestCheck(ctx: Ctx, id: string, Value: boolean): Promise<void> {
  await ec2(ctx, "ModifyNetworkInterfaceAttribute", { NetworkInterfaceId: id, SourceDestCheck: { Value } });
}
