import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { startAwsProject } from "./support.ts";

async function start() {
  const project = await startAwsProject();
  const before = await project.cloud.inventory();
  await project.apply(() => {
    const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
    return [aws.subnet("main", { vpc, cidrBlock: "10.0.0.0/24" }), aws.securityGroup("main", { vpc })];
  });
  const idOf = async (type: string) => (await project.show(`aws.${type}.main`)).id!;
  const [VpcId, SubnetId, GroupId] = await Array.fromAsync(["vpc", "subnet", "securityGroup"], idOf);
  return { ...project, before, VpcId, SubnetId, GroupId };
}

Deno.test("a delete that is blocked names what is in its way", async () => {
  await using project = await start();
  const { cloud: { ec2, faults }, clock, VpcId, SubnetId, GroupId } = project;
  // Each look at what blocks a delete takes five minutes.
  faults.rewrite(/^Describe(NetworkInterfaces|InternetGateways)$/, () => clock.advance(300_000), { times: Infinity });
  const made = await ec2.createNetworkInterface({ SubnetId, Groups: [GroupId], Description: "Lambda" });
  const { NetworkInterfaceId } = made.NetworkInterface!;
  const named = `waiting for ${NetworkInterfaceId} \\(Lambda\\) to go`;
  await assert.rejects(project.destroy(), new RegExp(`${named}.*${named}`, "s"));
  assert.match(JSON.stringify(project.events.filter(({ type }) => /wait/.test(type))), /\(Lambda\) to go/);

  await ec2.deleteNetworkInterface({ NetworkInterfaceId });
  const other = await ec2.createSecurityGroup({ VpcId, GroupName: "k8s-elb", Description: "Left over" });
  await assert.rejects(project.destroy(), new RegExp(`waiting for ${other.GroupId} \\(k8s-elb\\) to go`));
});

Deno.test("GuardDuty's endpoint and group go with their VPC", async () => {
  await using project = await start();
  const { cloud, VpcId, SubnetId } = project;
  const Tags = [{ Key: "GuardDutyManaged", Value: "true" }];
  const { GroupId } = await cloud.ec2.createSecurityGroup({
    VpcId,
    GroupName: `GuardDutyManagedSecurityGroup-${VpcId}`,
    Description: "GuardDuty",
    TagSpecifications: [{ ResourceType: "security-group", Tags }],
  });
  await cloud.ec2.createVpcEndpoint({
    VpcId,
    VpcEndpointType: "Interface",
    ServiceName: "com.amazonaws.us-east-1.guardduty-data",
    PrivateDnsEnabled: false,
    SubnetIds: [SubnetId],
    SecurityGroupIds: [GroupId!],
    TagSpecifications: [{ ResourceType: "vpc-endpoint", Tags }],
  });
  cloud.faults.pending(2);
  await project.destroy();
  assert.deepEqual(await cloud.inventory(), project.before);
});
