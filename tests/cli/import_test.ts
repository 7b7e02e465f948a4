import { IAM } from "@aws-sdk/client-iam";
import { S3 } from "@aws-sdk/client-s3";
import { SSM } from "@aws-sdk/client-ssm";
import { assert } from "../harness/assert.ts";
import { network, ONE_INSTANCE } from "../harness/aws/fixtures.ts";
import { type Aws, startAws } from "../harness/aws/mod.ts";
import { startImport, stateOf, tf, withVariables } from "./import_support.ts";
import { assertFails } from "./support.ts";

const name = ({ ec2 }: Pick<Aws, "ec2">, id: string, Value: string, Key = "Name") =>
  ec2.createTags({ Resources: [id], Tags: [{ Key, Value }] });

const changes = (aws: Aws) => aws.calls.filter(({ mutating }) => mutating).map(({ action }) => action);

Deno.test("import aws writes a VPC and all inside it as a module that only adopts", async () => {
  await using aws = await startAws();
  const { ec2, elb } = aws;
  const { VpcId, SubnetId, otherSubnet, RouteTableId, InternetGatewayId, GroupId } = await network(aws);
  await ec2.createRoute({ RouteTableId, DestinationCidrBlock: "0.0.0.0/0", GatewayId: InternetGatewayId });
  await ec2.associateRouteTable({ RouteTableId, SubnetId });
  const AllocationId = (await ec2.allocateAddress({})).AllocationId!;
  const NatGatewayId = (await ec2.createNatGateway({ SubnetId, AllocationId })).NatGateway!.NatGatewayId!;
  const { RouteTables } = await ec2.describeRouteTables({ Filters: [{ Name: "vpc-id", Values: [VpcId] }] });
  const main = RouteTables!.find((each) => each.RouteTableId !== RouteTableId)!.RouteTableId!;
  await ec2.createRoute({ RouteTableId: main, DestinationCidrBlock: "0.0.0.0/0", NatGatewayId });
  const db = (await ec2.createSecurityGroup({ VpcId, GroupName: "db", Description: "db" })).GroupId!;
  for (const [to, from] of [[db, GroupId], [GroupId, db]]) {
    const rule = { IpProtocol: "tcp", FromPort: 5432, ToPort: 5432, UserIdGroupPairs: [{ GroupId: from }] };
    await ec2.authorizeSecurityGroupIngress({ GroupId: to, IpPermissions: [rule] });
  }
  const UserData = btoa("#!/bin/sh\necho `id` ${HOME} \\\n");
  const { Instances } = await ec2.runInstances({ ...ONE_INSTANCE, SubnetId, SecurityGroupIds: [GroupId], UserData });
  const InstanceId = Instances![0].InstanceId!;
  const VolumeId = (await ec2.createVolume({ AvailabilityZone: "us-east-1a", Size: 8 })).VolumeId!;
  await ec2.attachVolume({ VolumeId, InstanceId, Device: "/dev/sdf" });
  await ec2.associateAddress({ InstanceId, AllocationId: (await ec2.allocateAddress({})).AllocationId });
  const { LoadBalancers } = await elb.createLoadBalancer({ Name: "front", Subnets: [SubnetId, otherSubnet] });
  const { TargetGroups } = await elb.createTargetGroup({ Name: "app", VpcId, Protocol: "HTTP", Port: 8080 });
  const [{ LoadBalancerArn }, { TargetGroupArn }] = [LoadBalancers![0], TargetGroups![0]];
  await elb.registerTargets({ TargetGroupArn, Targets: [{ Id: InstanceId }] });
  const DefaultActions = [{ Type: "forward" as const, TargetGroupArn }];
  await elb.createListener({ LoadBalancerArn, Protocol: "HTTP", Port: 80, DefaultActions });
  await name(aws, VpcId, "shop");
  await name(aws, SubnetId, "Zürich 東京");
  await name(aws, otherSubnet, "Zürich 東京");
  await name(aws, InstanceId, '"); Deno.exit(9); // \u2028\u001b[2J*/${1}');
  await name(aws, RouteTableId, "default");
  await name(aws, RouteTableId, "`'\\", '"}, evil: {');

  await using cli = await startImport(aws.env);
  const { stderr, stdout } = await cli.ok("import", "aws", VpcId, SubnetId, "--keep-text", "--out", "deploy.ts");
  const text = cli.read("deploy.ts");
  assert.deepEqual([stdout, changes(aws)], ["", []]);
  assert.match(stderr, new RegExp(`It comes and goes with its VPC.*\n(    .*\n)*    ${main}\n`));
  assert.ok(
    text.includes(
      `export const shopVpc = aws.vpc("shop", {\n  cidrBlock: "10.0.0.0/16",\n  tags: { Name: "shop" },\n}`,
    ),
  );
  assert.match(text, /deployment\(\{\n {2}name: "\S+-[0-9a-f]{6}",/);
  assert.match(text, /group: lazy\(\(\) => webSecurityGroup\)/);
  for (const id of [VpcId, SubnetId, GroupId, db, InternetGatewayId, NatGatewayId, AllocationId]) {
    assert.equal(text.split(`"${id}"`).length, 2, `${id} should stand only in its own adopt`);
  }
  await cli.vet("fmt", "lint");

  const addresses = await cli.adoptAll();
  assert.deepEqual(addresses.filter((each) => each.startsWith("aws.subnet.")), [
    "aws.subnet.Zürich-東京",
    "aws.subnet.Zürich-東京-2",
  ]);
  assert.deepEqual(
    addresses.map((each) => each.split(".")[1]).join(" "),
    "elasticIp elasticIp elasticIpAssociation instance internetGateway listener loadBalancer natGateway route route " +
      "routeTable routeTableAssociation securityGroup securityGroup subnet subnet targetAttachment targetGroup " +
      "volume volumeAttachment vpc",
  );
  assert.deepEqual([...new Set(changes(aws))].sort(), ["AddTags", "CreateTags"]);

  const again = await cli.run("import", "aws", VpcId);
  assertFails(again, 1, /carries the mark of another deployment \(\S+:default\)\.\n {4}vpc-[^]*nothing to import/);
});

Deno.test("import aws refuses what it cannot find, and --out loses no file", async () => {
  await using aws = await startAws();
  await using cli = await startImport(aws.env);
  const { VpcId, GroupId } = await network(aws);
  assertFails(await cli.run("import", "aws", "web"), 1, /"web" is not the id of anything/);
  assertFails(
    await cli.run("import", "aws", VpcId, "vpc-0123abcd"),
    1,
    /vpc-0123abcd: It does not exist in \d+ us-east-1/,
  );
  aws.faults.fail("DescribeSubnets", { code: "UnauthorizedOperation", status: 403 });
  assertFails(await cli.run("import", "aws", VpcId, "--out", "new.ts"), 1, /UnauthorizedOperation/);
  assert.ok(!cli.exists("new.ts"));

  assert.match((await cli.ok("import", "aws", GroupId, "--out", "new.ts")).stderr, /`davit plan new.ts` shows/);

  const toFile = () => cli.run("import", "aws", GroupId, "--out", "deploy.ts");
  cli.write("deploy.ts", "// mine\n");
  assertFails(await toFile(), 1, /deploy.ts exists, and Davit did not write it/);
  cli.write("deploy.ts", (await cli.ok("import", "aws", GroupId)).stdout.replaceAll("\n", "\r\n"));
  assert.equal((await toFile()).code, 0);
  const edited = `${cli.read("deploy.ts")}// mine\n`;
  cli.write("deploy.ts", edited);
  assertFails(await toFile(), 1, /deploy.ts has been edited since/);
  assert.equal(cli.read("deploy.ts"), edited);

  const Filters = [{ Name: "vpc-id", Values: [VpcId] }, { Name: "group-name", Values: ["default"] }];
  const [builtIn] = (await aws.ec2.describeSecurityGroups({ Filters })).SecurityGroups!;
  assert.match((await cli.ok("import", "aws", builtIn.GroupId!)).stdout, /retain: true/);
});

Deno.test("import terraform makes scopes of modules, folds split types in, and follows the live objects", async () => {
  await using aws = await startAws();
  const west = aws.at({ region: "eu-west-1" });
  const [home, away] = [await network(aws), await network(west, "10.1")];
  const rule = { IpProtocol: "tcp", FromPort: 443, ToPort: 443, IpRanges: [{ CidrIp: "10.0.0.0/8" }] };
  const { SecurityGroupRules } = await aws.ec2.authorizeSecurityGroupIngress({
    GroupId: home.GroupId,
    IpPermissions: [rule],
  });
  const route = {
    RouteTableId: away.RouteTableId,
    DestinationCidrBlock: "0.0.0.0/0",
    GatewayId: away.InternetGatewayId,
  };
  await west.ec2.createRoute(route);
  const s3 = aws.client(S3);
  await s3.createBucket({ Bucket: "shop-assets" });
  await s3.putBucketVersioning({ Bucket: "shop-assets", VersioningConfiguration: { Status: "Enabled" } });
  await aws.client(SSM).putParameter({ Name: "/shop/key", Type: "SecureString", Value: "hunter2-live" });
  const trust = {
    Statement: { Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } },
  };
  await aws.client(IAM).createRole({ RoleName: "web", AssumeRolePolicyDocument: JSON.stringify(trust) });
  const policy = (more: object) =>
    JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Allow", Action: "s3:GetObject", ...more }] });
  const Resource = "arn:aws:s3:::shop-assets/*";
  await aws.client(IAM).putRolePolicy({ RoleName: "web", PolicyName: "read", PolicyDocument: policy({ Resource }) });
  const Principal = { AWS: `arn:aws:iam::${aws.account}:role/web` };
  await s3.putBucketPolicy({ Bucket: "shop-assets", Policy: policy({ Resource, Principal }) });
  const launch = (UserData: string) =>
    aws.ec2.runInstances({ ...ONE_INSTANCE, SubnetId: home.SubnetId, UserData: btoa(UserData) });
  const [marked, telling] = [await launch("hunter3"), await launch("export DB_PASSWORD=hunter4")];

  const arn = (region: string, account = aws.account) => `arn:aws:ec2:${region}:${account}:x`;
  const state = stateOf(
    tf("module.net.aws_vpc.this", {
      index_key: 0,
      attributes: { id: home.VpcId, arn: arn("us-east-1"), cidr_block: "stale" },
    }),
    tf(
      'module.net.module.zones["a/b"].aws_subnet.this',
      { index_key: 'x"y', attributes: { id: home.SubnetId } },
      { index_key: "x y", attributes: { id: home.otherSubnet }, status: "tainted" },
      { index_key: "x y", attributes: { id: "subnet-0123abcd" }, deposed: "00ff" },
    ),
    tf(
      "module.net.aws_instance.jump",
      {
        index_key: 0,
        attributes: { id: marked.Instances![0].InstanceId },
        sensitive_attributes: [[{ type: "get_attr", value: "user_data" }]],
      },
      { index_key: 1, attributes: { id: telling.Instances![0].InstanceId } },
    ),
    tf("aws_security_group.web", { id: home.GroupId }),
    tf("aws_security_group_rule.https", { security_group_rule_id: SecurityGroupRules![0].SecurityGroupRuleId }),
    tf("aws_vpc.away@west", { id: away.VpcId, arn: arn("eu-west-1") }),
    tf("aws_route_table.away@west", { id: away.RouteTableId, route: [{ cidr_block: "0.0.0.0/0" }] }),
    tf("aws_s3_bucket.assets", { id: "shop-assets" }),
    tf("aws_s3_bucket_versioning.assets", { bucket: "shop-assets" }),
    tf("aws_s3_bucket_policy.theirs", { bucket: "their-bucket" }),
    tf("aws_ssm_parameter.key", { name: "/shop/key", value: "hunter2-stale" }),
    tf("aws_iam_role.web", { name: "web" }),
    tf("aws_iam_role.partner@partner", { name: "web", arn: arn("", "999999999999") }),
    tf("aws_vpc.gone", { id: "vpc-0123abcd" }),
    tf("data.aws_vpc.shared", { id: home.VpcId }),
    tf("aws_lambda_function.hook", { id: "hook" }),
  );
  await using cli = await startImport(aws.env);
  const { stderr, code } = await cli.call(["import", "terraform", "-", "--out", "deploy.ts"], {
    env: aws.env,
    stdin: state,
  });
  assert.equal(code, 0, stderr);
  const text = cli.read("deploy.ts");
  assert.deepEqual(changes(aws), []);
  assert.doesNotMatch(text + stderr, /hunter/);
  for (
    const told of [
      /data source.*\n +data\.aws_vpc\.shared/,
      /left over.*\n.*\(deposed 00ff\)/,
      /no type for aws_lambda_function/,
      /does not exist.*\n +aws_vpc\.gone/,
      /It is in 999999999999.*\n +aws_iam_role\.partner/,
      /their-bucket, which this state does not hold/,
      /tainted.*\n.*aws_subnet\.this\["x y"\]/,
    ]
  ) assert.match(stderr, told);
  assert.match(text, /versioning: true/);
  assert.match(text, /port: 443/);
  assert.match(text, /AWS: lazy\(\(\) => webRole.arn\)[^]*Resource: text`\$\{assetsBucket.arn\}\/\*`/);
  await cli.vet("fmt", "lint");

  const secrets = {
    KEY_VALUE: "hunter2-live",
    NET_JUMP_0_USER_DATA: "hunter3",
    NET_JUMP_1_USER_DATA: "export DB_PASSWORD=hunter4",
  };
  for (const variable of Object.keys(secrets)) assert.match(stderr, new RegExp(`  ${variable}: `));
  using _ = withVariables(secrets);
  assert.deepEqual(await cli.adoptAll(), [
    "aws.bucket.assets",
    "aws.instance.net/jump-0",
    "aws.instance.net/jump-1",
    "aws.parameter.key",
    "aws.role.web",
    "aws.route.away-default",
    "aws.routeTable.away",
    "aws.securityGroup.web",
    "aws.subnet.net/zones-a-b/this-x-y",
    "aws.subnet.net/zones-a-b/this-x-y-2",
    "aws.vpc.away",
    "aws.vpc.net/this",
  ]);
});

Deno.test("import terraform says what is wrong with a file that is no state of version 4", async () => {
  await using cli = await startImport({});
  const many = Array.from({ length: 50_001 }, (_, index_key) => ({ index_key, attributes: {} }));
  const files: [string, RegExp][] = [
    ["", /not a JSON object/],
    [stateOf(tf("aws_vpc.a", { id: "x" })).slice(0, -9), /cut short/],
    ['{"version":5,"resources":7}', /version 5, and Davit reads version 4. Upgrade Davit/],
    ['{"version":3,"modules":[]}', /version 3.*Terraform 0.12/],
    ['{"version":3,"backend":{}}', /where a backend keeps the state.*terraform state pull/],
    ['{"format_version":"1.0"}', /terraform show -json/],
    ['{"encrypted_data":"AA"}', /encrypted/],
    [
      stateOf({ ...tf("aws_vpc.a"), instances: [{ attributes: "hunter2" }] }),
      /damaged at resources\[0\]\.instances\[0\]\.attributes\. `/,
    ],
    [stateOf({ ...tf("aws_vpc.a"), type: " AWS_VPC" }), /damaged at resources\[0\]\.type/],
    [`{"version":4,"resources":${"[".repeat(5000)}`, /nested too deeply/],
    [stateOf({ ...tf("aws_vpc.a"), instances: many }), /at most 50,000 objects/],
    [`\ufeff${stateOf(tf("aws_vpc.a", { id: {} }), tf("constructor.b", {}))}`, /no id for it[^]*nothing to import/],
  ];
  for (const [text, message] of files) {
    cli.write("terraform.tfstate", text);
    assertFails(await cli.run("import", "terraform", "terraform.tfstate"), 1, message);
  }
});
