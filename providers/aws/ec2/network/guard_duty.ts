/**
 * GuardDuty's runtime monitoring puts an endpoint and a security group into each VPC that has machines. They serve
 * only that VPC, and block its deletion.
 */
import type { Filter, VpcEndpoint } from "@aws-sdk/client-ec2";
import type { Ctx } from "../../core/service.ts";
import { ec2 } from "../service.ts";

function managedIn(vpc: string): { Filters: Filter[]; MaxResults: number } {
  return {
    Filters: [{ Name: "vpc-id", Values: [vpc] }, { Name: "tag:GuardDutyManaged", Values: ["true"] }],
    MaxResults: 100,
  };
}

async function endpointsIn(ctx: Ctx, vpc: string): Promise<VpcEndpoint[]> {
  const { VpcEndpoints = [] } = await ec2(ctx, "DescribeVpcEndpoints", managedIn(vpc));
  return VpcEndpoints.filter(({ ServiceName = "", State = "" }) =>
    ServiceName.includes(".guardduty-data") && !/^delet/i.test(State)
  );
}

/** Removes GuardDuty's endpoint from one subnet. It keeps serving the VPC from the others. */
export async function evictFromSubnet(ctx: Ctx, vpc: string, subnet: string): Promise<void> {
  const retry = { on: /^(InvalidState|IncorrectState)\b/, minutes: 10, why: "GuardDuty's endpoint to finish changing" };
  for (const { VpcEndpointId, SubnetIds = [] } of await endpointsIn(ctx, vpc)) {
    if (!SubnetIds.includes(subnet)) continue;
    await ec2(ctx, "ModifyVpcEndpoint", { VpcEndpointId, RemoveSubnetIds: [subnet] }, { retry });
  }
}

export async function evictFromVpc(ctx: Ctx, vpc: string): Promise<void> {
  const VpcEndpointIds = (await endpointsIn(ctx, vpc)).map(({ VpcEndpointId }) => VpcEndpointId!);
  if (VpcEndpointIds.length > 0) await ec2.remove(ctx, "DeleteVpcEndpoints", { VpcEndpointIds });
  const { SecurityGroups = [] } = await ec2(ctx, "DescribeSecurityGroups", managedIn(vpc));
  const retry = { on: /^DependencyViolation/, minutes: 5, why: "GuardDuty's endpoint to go" };
  for (const { GroupId, GroupName = "" } of SecurityGroups) {
    if (GroupName.startsWith("GuardDutyManaged")) await ec2.remove(ctx, "DeleteSecurityGroup", { GroupId }, { retry });
  }
}
