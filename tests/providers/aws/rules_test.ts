import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { startAwsProject } from "./support.ts";

type Project = Awaited<ReturnType<typeof startAwsProject>>;

const vpc = () => aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
const blocks = (second: number, length: number) => Array.from({ length }, (_, n) => `10.${second}.${n}.0/24`);
const group = (cidrs: string[]) => () => ({
  web: aws.securityGroup("web", { vpc: vpc(), ingress: cidrs.map((cidr) => ({ protocol: "tcp", port: 443, cidr })) }),
});

async function sources(project: Project, egress = false) {
  const Filters = [{ Name: "group-id", Values: [(await project.show("aws.securityGroup.web")).id!] }];
  const { SecurityGroupRules } = await project.cloud.ec2.describeSecurityGroupRules({ Filters });
  return SecurityGroupRules!.filter(({ IsEgress }) => IsEgress === egress).map(({ CidrIpv4 }) => CidrIpv4).sort();
}

Deno.test("a group near its quota exchanges its rules, and keeps them if the new ones can never fit", async () => {
  await using project = await startAwsProject();
  await project.apply(group(blocks(1, 40)));
  for (const cidrs of [blocks(2, 35), blocks(3, 60)]) await project.deploy(group(cidrs));
  await assert.rejects(project.apply(group(blocks(4, 61))), /RulesPerSecurityGroupLimitExceeded/);
  assert.deepEqual(await sources(project), blocks(3, 60).sort());
});

const ALL_OUT = { direction: "egress", protocol: "all", cidr: "0.0.0.0/0", description: "Out" } as const;

Deno.test("an allow-all egress rule takes the place of AWS's own, whatever becomes of the group's list", async () => {
  await using project = await startAwsProject();
  const code = (egress?: []) => () => ({
    out: aws.securityGroupRule("out", { securityGroup: aws.securityGroup("web", { vpc: vpc(), egress }), ...ALL_OUT }),
  });
  for (const egress of [undefined, [] as [], undefined]) {
    await project.deploy(code(egress));
    assert.deepEqual(await sources(project, true), ["0.0.0.0/0"]);
  }
});

Deno.test("the allow-all rule of somebody else's group is not taken over", async () => {
  await using project = await startAwsProject();
  const { GroupId } = await project.cloud.ec2.createSecurityGroup({ GroupName: "theirs", Description: "Theirs" });
  const code = () => ({ out: aws.securityGroupRule("out", { securityGroup: GroupId!, ...ALL_OUT }) });
  await assert.rejects(project.apply(code), /has this rule already. Take it over with `adopt: "sgr-/);
});

Deno.test("a rule, a group and an ACL's subnet that arrive after the plan survive its apply", async () => {
  await using project = await startAwsProject();
  const { ec2 } = project.cloud;
  const code = (n: number) => () => {
    const main = vpc();
    const subnets = [0, 1, 2].map((i) => aws.subnet(`s${i}`, { vpc: main, cidrBlock: `10.0.${i}.0/24` }));
    const groups = [0, 1, 2].map((i) => aws.securityGroup(`g${i}`, { vpc: main }));
    return {
      ...{ subnets, groups },
      web: aws.securityGroup("web", { vpc: main, ingress: [{ protocol: "all", cidr: `10.${n}.0.0/16` }] }),
      acl: aws.networkAcl("acl", { vpc: main, subnets: [subnets[n]] }),
      nic: aws.networkInterface("nic", { subnet: subnets[0], securityGroups: [groups[n]] }),
    };
  };
  await project.apply(code(0));
  const idOf = async (address: string) => (await project.show(`aws.${address}`)).id!;
  const [GroupId, g0, g2, SubnetId, NetworkAclId, NetworkInterfaceId] = await Array.fromAsync(
    [
      "securityGroup.web",
      "securityGroup.g0",
      "securityGroup.g2",
      "subnet.s2",
      "networkAcl.acl",
      "networkInterface.nic",
    ],
    idOf,
  );
  {
    await using site = await project.open(code(1));
    const plan = await site.plan();
    await ec2.authorizeSecurityGroupIngress({ GroupId, IpProtocol: "-1", CidrIp: "10.9.0.0/16" });
    await ec2.modifyNetworkInterfaceAttribute({ NetworkInterfaceId, Groups: [g0, g2] });
    const held = (await ec2.describeNetworkAcls()).NetworkAcls!.flatMap(({ Associations }) => Associations!);
    const AssociationId = held.find((each) => each.SubnetId === SubnetId)!.NetworkAclAssociationId;
    await ec2.replaceNetworkAclAssociation({ AssociationId, NetworkAclId });
    await site.apply(plan);
  }
  assert.deepEqual(await sources(project), ["10.1.0.0/16", "10.9.0.0/16"]);
  const shown = JSON.stringify((await project.plan(code(1))).changes);
  assert.deepEqual([g2, SubnetId, g0].map((id) => shown.includes(id)), [true, true, false]);
});
