import { IAM } from "@aws-sdk/client-iam";
import { Route53 } from "@aws-sdk/client-route-53";
import { SecretsManager } from "@aws-sdk/client-secrets-manager";
import { SSM } from "@aws-sdk/client-ssm";
import { outputsOf, scope, z } from "davit";
import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import type { Aws } from "../../harness/aws/mod.ts";
import { actions } from "../../harness/project.ts";
import { startAwsProject } from "./support.ts";

async function vpcNamed(cloud: Aws, Value: string, CidrBlock = "10.9.0.0/16") {
  const TagSpecifications = [{ ResourceType: "vpc" as const, Tags: [{ Key: "Name", Value }] }];
  return (await cloud.ec2.createVpc({ CidrBlock, TagSpecifications })).Vpc!.VpcId!;
}

Deno.test("scopes, look-ups and another deployment's outputs work together, and leave what is not ours", async () => {
  await using project = await startAwsProject();
  const vpcId = await vpcNamed(project.cloud, "shared");
  const before = await project.cloud.inventory();
  await using platform = await project.open(() => ({ vpcId }), { name: "platform" });
  await platform.apply(await platform.plan());
  const code = () => {
    const shared = aws.lookup.vpc({ tags: { Name: "shared" } });
    const availabilityZone = aws.lookup.availabilityZones().names.map((names) => names[0]);
    const { vpc } = scope("core", () => ({ vpc: aws.vpc("main", { cidrBlock: "10.0.0.0/16" }) }));
    return {
      inner: aws.subnet("inner", { vpc: shared, cidrBlock: "10.9.1.0/24", availabilityZone }),
      group: aws.securityGroup("web", { vpc: outputsOf("platform", { outputs: { vpcId: z.string() } }).vpcId }),
      rule: aws.securityGroupRule("ssh", {
        securityGroup: aws.lookup.securityGroup({ vpc, groupName: "default" }),
        ...{ direction: "ingress", protocol: "tcp", port: 22, cidr: "10.0.0.0/8" },
      }),
    };
  };
  await project.deploy(code);
  const { props } = await project.show("aws.subnet.inner");
  assert.deepEqual([props.vpc, props.availabilityZone], [vpcId, "us-east-1a"]);
  await project.destroy(code);
  assert.deepEqual(await project.cloud.inventory(), before);
});

Deno.test("EC2's look-ups share one list for each kind, and name the candidates", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const [VpcId, twin] = [await vpcNamed(cloud, "shared"), await vpcNamed(cloud, "shared", "10.8.0.0/16")];
  const ids = [];
  for (const [i, zone] of ["b", "a"].entries()) {
    const input = { VpcId, CidrBlock: `10.9.${i}.0/24`, AvailabilityZone: `us-east-1${zone}` };
    ids.unshift((await cloud.ec2.createSubnet(input)).Subnet!.SubnetId);
  }
  await project.apply(() => {
    const vpc = aws.lookup.vpc({ tags: { Name: "shared" }, cidrBlock: "10.9.0.0/16" });
    return {
      all: aws.lookup.subnets({ vpc }).ids,
      one: aws.lookup.subnet({ vpc, availabilityZone: "us-east-1b" }).cidrBlock,
      block: aws.lookup.vpc({ default: true }).cidrBlock,
      account: aws.lookup.account().id,
    };
  });
  assert.deepEqual(await project.outputs(), {
    all: ids,
    one: "10.9.0.0/24",
    block: "172.31.0.0/16",
    account: cloud.account,
  });
  assert.deepEqual([cloud.count("DescribeVpcs"), cloud.count("DescribeSubnets")], [1, 1]);

  const named = (Name: string) => project.plan(() => aws.lookup.vpc({ tags: { Name } }));
  await assert.rejects(
    named("shared"),
    new RegExp(`2 match in .*${twin} \\(Name: "shared", cidrBlock: "10.8.0.0/16"\\)`, "s"),
  );
  await assert.rejects(named("shar*"), new RegExp(`Nothing matches.*${VpcId} \\(Name: "shared"`, "s"));
  await assert.rejects(project.plan(() => aws.lookup.subnets({ vpc: twin })), /Nothing matches/);
});

Deno.test("roles, zones, parameters and secrets are found, and a value is read only if it is used", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const trust = {
    Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }],
  };
  const { Role } = await cloud.client(IAM).createRole({
    RoleName: "ops",
    AssumeRolePolicyDocument: JSON.stringify({ Version: "2012-10-17", ...trust }),
  });
  await cloud.client(Route53).createHostedZone({ Name: "shop.example", CallerReference: "theirs" });
  await cloud.client(SSM).putParameter({ Name: "/shop/plain", Type: "String", Value: "hello" });
  await cloud.client(SSM).putParameter({ Name: "/shop/hidden", Type: "SecureString", Value: "first-password" });
  const { ARN } = await cloud.client(SecretsManager).createSecret({ Name: "db", SecretString: "second-password" });

  const plan = await project.deploy(() => {
    const zone = aws.lookup.hostedZone({ name: "Shop.Example.", private: false });
    return [
      aws.dnsRecord("www", { zone, name: "www.shop.example", type: "A", values: ["192.0.2.1"] }),
      aws.instanceProfile("p", { role: aws.lookup.role({ name: "ops" }) }),
      aws.role("reader", { trust: "ec2.amazonaws.com", grants: aws.grant.read(aws.lookup.secret({ name: "db" })) }),
    ];
  });
  assert.ok(JSON.stringify(plan.changes).includes(ARN!));
  assert.equal(cloud.count("BatchGetSecretValue"), 0);

  const values = await project.apply(() => ({
    arn: aws.lookup.role({ name: "ops" }).arn,
    plain: aws.lookup.parameter({ name: "/shop/plain" }).value,
    hidden: aws.lookup.parameter({ name: "/shop/hidden" }).value,
    db: aws.lookup.secret({ name: "db" }).value,
  }));
  assert.deepEqual(await project.outputs(), {
    arn: Role!.Arn,
    plain: "hello",
    hidden: "first-password",
    db: "second-password",
  });
  assert.deepEqual(values.outputs.filter(({ secret }) => secret).map(({ path }) => path), ["hidden", "db"]);
  await assert.rejects(
    project.plan(() => [
      aws.lookup.role({ name: "opps" }),
      aws.lookup.parameter({ name: "/shop/plane" }),
      aws.lookup.secret({ name: "dv" }),
      aws.lookup.hostedZone({ name: "shop.example", private: true }),
    ]),
    ({ message }: Error) => [/ ops\b/, /\/shop\/plain/, / db\b/, /private: false/].every((each) => each.test(message)),
  );
});

Deno.test("a plain id that names nothing fails the plan, in one call for all, and none once it is applied", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const vpc = await vpcNamed(cloud, "shared");
  const tables = (...ids: string[]) => () => ids.map((vpc, i) => aws.routeTable(`t${i}`, { vpc }));
  await assert.rejects(
    project.plan(tables(vpc, vpc, "vpc-0bad", vpc)),
    /^DavitError: aws.routeTable.t2: vpc: There is no vpc-0bad in 123456789012 us-east-1[^\n]*$/,
  );
  assert.equal(cloud.count("DescribeVpcs"), 1);
  await project.deploy(tables(vpc));
  assert.equal(cloud.count("DescribeVpcs"), 2);

  const route = (target: string) => () =>
    aws.route("r", { routeTable: aws.routeTable("t0", { vpc }), destination: "0.0.0.0/0", target });
  await assert.rejects(project.plan(route("igw-0bad")), /target: There is no igw-0bad/);
  const listener = `arn:aws:elasticloadbalancing:us-east-1:${cloud.account}:loadbalancer/app/gone/0123456789abcdef`;
  const others = () => [
    aws.instanceProfile("p", { role: "nobody" }),
    aws.listener("l", { loadBalancer: listener, port: 80, protocol: "HTTP", fixedResponse: { status: 200 } }),
  ];
  await assert.rejects(project.plan(others), /There is no nobody.*There is no arn:.*gone/s);
});

Deno.test("ids that may be another account's pass, and so do those that cannot be checked, with a warning", async () => {
  await using project = await startAwsProject();
  const vpc = await vpcNamed(project.cloud, "shared");
  const code = () => [
    aws.vpcPeering("p", { vpc, peerVpc: "vpc-0theirs", peerOwnerId: "210987654321" }),
    aws.securityGroup("g", { vpc, ingress: [{ protocol: "tcp", port: 22, group: "sg-0theirs" }] }),
    aws.route("r", { routeTable: aws.routeTable("t", { vpc }), destination: "0.0.0.0/0", target: "tgw-0theirs" }),
  ];
  assert.equal(actions(await project.plan(code)).length, 4);
  project.cloud.faults.fail("DescribeVpcs", { code: "UnauthorizedOperation", status: 403 });
  assert.match((await project.plan(code)).warnings.join(), /aws.vpc could not be checked.*UnauthorizedOperation/);
});
