/** Deletes that AWS refuses while something uses the object. AWS does not say what, so Davit looks it up. */
import { DavitError, messageOf } from "davit/provider";
import { failedWith } from "../../core/errors.ts";
import type { CallOptions, Ctx } from "../../core/service.ts";
import { ec2 } from "../service.ts";

const IN_USE = /^(DependencyViolation|[\w.]*InUse)\b/;
/** The network interfaces of balancers, gateways and endpoints outlive them by minutes. */
const MOST_MINUTES = 20;
const MOST_NAMED = 5;
/** One page is enough for the message. */
const MaxResults = 100;

/** Sends a delete until it passes. `findBlockers` runs after the first refusal, and then once a minute. */
export async function onceFree(
  ctx: Ctx,
  send: (options: CallOptions) => Promise<unknown>,
  findBlockers: () => Promise<string[]>,
): Promise<void> {
  const start = ctx.clock.now();
  let blockers: string | undefined;
  while (true) {
    try {
      return void await send({ retry: blockers ? { on: IN_USE, minutes: 1, why: `${blockers} to go` } : [] });
    } catch (cause) {
      if (!failedWith(cause, IN_USE)) throw cause;
      // If this search is not permitted, keep waiting: the delete may still succeed.
      blockers = await findBlockers().then(listOf, (error) => `what still uses it (${messageOf(error)})`);
      if (ctx.clock.now() - start < MOST_MINUTES * 60_000) continue;
      const refusal = messageOf((cause as Error).cause);
      throw new DavitError(
        `Gave up after ${MOST_MINUTES}m of waiting for ${blockers} to go. Remove that, and apply again. ${refusal}`,
        { cause },
      );
    }
  }
}

function listOf(names: readonly string[]): string {
  const more = names.length > MOST_NAMED ? " and more" : "";
  return names.slice(0, MOST_NAMED).join(", ") + more || "what still uses it";
}

/** The interfaces that pass a filter, each with what it belongs to. */
export async function interfacesWith(ctx: Ctx, Name: string, id: string, onlyPublic = false): Promise<string[]> {
  const { NetworkInterfaces = [] } = await ec2(ctx, "DescribeNetworkInterfaces", {
    Filters: [{ Name, Values: [id] }],
    MaxResults,
  });
  return NetworkInterfaces.filter(({ Association }) => !onlyPublic || Association?.PublicIp).map((each) =>
    `${each.NetworkInterfaceId} (${each.Attachment?.InstanceId || each.Description || each.InterfaceType})`
  );
}

export async function usersOfGroup(ctx: Ctx, id: string): Promise<string[]> {
  const naming = ["ip-permission.group-id", "egress.ip-permission.group-id"].map(async (Name) => {
    const page = await ec2(ctx, "DescribeSecurityGroups", { Filters: [{ Name, Values: [id] }], MaxResults });
    return (page.SecurityGroups ?? []).filter(({ GroupId }) => GroupId !== id)
      .map(({ GroupId, GroupName }) => `a rule of ${GroupId} (${GroupName})`);
  });
  return [...new Set((await Promise.all([interfacesWith(ctx, "group-id", id), ...naming])).flat())];
}

/** What is in a VPC besides its default objects. Interfaces are covered by their subnets. */
export async function blockersOfVpc(ctx: Ctx, id: string): Promise<string[]> {
  const inside = { Filters: [{ Name: "vpc-id", Values: [id] }], MaxResults };
  const attached = { Filters: [{ Name: "attachment.vpc-id", Values: [id] }], MaxResults };
  const [{ Subnets = [] }, { SecurityGroups = [] }, { RouteTables = [] }, { NetworkAcls = [] }, ...rest] = await Promise
    .all([
      ec2(ctx, "DescribeSubnets", inside),
      ec2(ctx, "DescribeSecurityGroups", inside),
      ec2(ctx, "DescribeRouteTables", inside),
      ec2(ctx, "DescribeNetworkAcls", inside),
      ec2(ctx, "DescribeVpcEndpoints", inside),
      ec2(ctx, "DescribeInternetGateways", attached),
    ]);
  const [{ VpcEndpoints = [] }, { InternetGateways = [] }] = rest;
  return [
    ...Subnets.map((each) => each.SubnetId!),
    ...SecurityGroups.filter((each) => each.GroupName !== "default").map((each) =>
      `${each.GroupId} (${each.GroupName})`
    ),
    ...RouteTables.filter((each) => !each.Associations?.some(({ Main }) => Main)).map((each) => each.RouteTableId!),
    ...NetworkAcls.filter((each) => !each.IsDefault).map((each) => each.NetworkAclId!),
    ...VpcEndpoints.filter((each) => each.State?.toLowerCase() !== "deleted").map((each) => each.VpcEndpointId!),
    ...InternetGateways.map((each) => each.InternetGatewayId!),
  ];
}
