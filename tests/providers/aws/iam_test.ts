import { IAM } from "@aws-sdk/client-iam";
import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { actions, assertOrder } from "../../harness/project.ts";
import { network, SMALL } from "./contracts/compute.ts";
import { allow, allowing, EC2 } from "./contracts/iam.ts";
import * as read from "./read_back/iam.ts";
import { startAwsProject } from "./support.ts";

const AssumeRolePolicyDocument = JSON.stringify({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: EC2 } }],
});

Deno.test("a role made a moment ago is refused by its users for a while, and one apply succeeds", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  cloud.faults.lag(3, { kinds: ["iam:role", "iam:principal", "iam:profile-role"] });
  await project.deploy(() => {
    const role = aws.role("web", { trust: EC2 });
    const subnet = network().subnet("a", 0);
    const launchTemplate = aws.launchTemplate("web", { ...SMALL, role });
    return [
      aws.role("next", { trust: role.arn }),
      aws.instance("web", { ...SMALL, subnet, role }),
      aws.autoScalingGroup("web", { launchTemplate, subnets: [subnet], minSize: 1, maxSize: 1 }),
    ];
  });
  assert.deepEqual(["CreateRole", "RunInstances", "CreateAutoScalingGroup"].map(cloud.count), [1 + 4, 4, 4]);
});

Deno.test("a server starts only once its role has its policies, also when both change", async () => {
  await using project = await startAwsProject();
  const code = (action: string, privateIp: string) => () => {
    const managedPolicies = [aws.policy(action, { document: allowing(`${action}:*`) })];
    const role = aws.role("web", { trust: EC2, managedPolicies, grants: [aws.grant.write(aws.logGroup(action, {}))] });
    return aws.instance("web", { ...SMALL, subnet: network().subnet("a", 0), privateIp, role });
  };
  const called = () => project.cloud.calls.splice(0).map(({ action }) => action);
  await project.deploy(code("s3", "10.0.0.8"));
  assertOrder(called(), ["AttachRolePolicy", "PutRolePolicy", "AddRoleToInstanceProfile", "RunInstances"]);
  await project.deploy(code("sqs", "10.0.0.9"));
  assertOrder(called(), ["AttachRolePolicy", "PutRolePolicy", "DetachRolePolicy", "RunInstances"]);
});

Deno.test("another role reaches a running instance through a new profile, and a template through its own", async () => {
  await using project = await startAwsProject();
  const code = (name: string, path = "/") => () => {
    const role = aws.role("web", { name, path, trust: EC2 });
    return [
      aws.instance("web", { ...SMALL, subnet: network().subnet("a", 0), role }),
      aws.launchTemplate("web", { ...SMALL, role }),
    ];
  };
  await project.deploy(code("one"));
  const expected = [
    "replace aws.instance.web[profile]",
    "replace aws.role.web",
    "update aws.instance.web",
    "update aws.launchTemplate.web[profile]",
  ];
  const visible = (lines: string[]) => lines.filter((line) => line !== "update aws.launchTemplate.web");
  assert.deepEqual(visible(actions(await project.deploy(code("two")))), expected);
  assertOrder(project.done(), [
    "update profile aws.instance.web",
    "delete aws.instance.web[profile]",
    "delete aws.role.web",
  ]);
  // The name stays, so the old role goes first.
  assert.deepEqual(visible(actions(await project.deploy(code("two", "/team/")))), expected);
  const { id } = await project.show("aws.instance.web[profile]");
  assert.equal((await read.instanceProfile(project.cloud, id!)).role, "two");
  assert.equal(project.cloud.count("RunInstances"), 1);
});

Deno.test("policies that AWS rewrites give an empty second plan", async () => {
  await using project = await startAwsProject();
  const Condition = { Bool: { "aws:SecureTransport": true }, NumericLessThan: { "aws:MultiFactorAuthAge": [60] } };
  const statement = { Effect: "Allow", Action: ["s3:PutObject", "s3:GetObject"], Resource: ["*"], Condition };
  const document = { Version: "2012-10-17", Statement: [statement, { Sid: "Two", ...allow("sqs:*") }] };
  const trusted = { Effect: "Allow", Action: ["sts:AssumeRole"], Principal: { AWS: ["222222222222"] }, Condition };
  await project.deploy(() => [
    aws.policy("text", { document: `\uFEFF${JSON.stringify(document, null, 4)}\r\n` }),
    aws.role("web", { trust: { Statement: trusted }, inlinePolicies: { own: document }, grants: [statement] }),
  ]);
  const { trust } = await read.role(project.cloud, (await project.show("aws.role.web")).id!);
  assert.deepEqual(trust.Statement[0].Principal, { AWS: "arn:aws:iam::222222222222:root" });
  assert.deepEqual((await project.check()).drift, []);
});

Deno.test("a role's name that exists, in any case, is taken over only by adopt, with its own policies", async () => {
  await using project = await startAwsProject();
  const iam = project.cloud.client(IAM);
  await iam.createRole({ RoleName: "Web", AssumeRolePolicyDocument });
  await iam.putRolePolicy({ RoleName: "Web", PolicyName: "theirs", PolicyDocument: JSON.stringify(allowing("s3:*")) });
  const code = (name: string, adopt?: true) => () =>
    aws.role("web", { name, trust: EC2, inlinePolicies: { ours: allowing("sqs:*") } }, { adopt });
  for (const name of ["Web", "web"]) await assert.rejects(project.apply(code(name)), /Web exists already/);
  await project.destroy();
  assert.equal(project.cloud.count(({ service, action }) => service === "iam" && !/^(Get|List)/.test(action)), 0);
  await project.deploy(code("Web", true));
  assert.deepEqual(Object.keys((await read.role(project.cloud, "Web")).inlinePolicies).sort(), ["ours", "theirs"]);
});

Deno.test("with another default region, global objects are neither lost nor made again", async () => {
  await using project = await startAwsProject();
  const code = () => {
    const managedPolicies = [aws.policy("read", { document: allowing("s3:*") })];
    return [
      aws.instanceProfile("web", { role: aws.role("web", { trust: EC2, managedPolicies }) }),
      aws.openIdConnectProvider("ci", { url: "https://token.example" }),
    ];
  };
  await project.deploy(code);
  const { env } = project.cloud.at({ region: "eu-west-1" });
  {
    await using lost = await project.open(code, { env, state: project.folder.at("lost.db") });
    await assert.rejects(lost.plan(), /state does not hold it/);
  }
  await using site = await project.open(code, { env });
  assert.deepEqual((await site.plan()).changes, []);
  await site.destroy();
  assert.deepEqual(await project.cloud.inventory(), []);
});

Deno.test("many roles are read in two calls, and drift in one is still seen", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const props = { trust: EC2, description: "Web", maxSessionDuration: "2h", grants: [allow("s3:*")] };
  const code = () => Array.from({ length: 10 }, (_, n) => aws.role(`r${n}`, { name: `r${n}`, ...props }));
  await project.deploy(code);
  await cloud.client(IAM).deleteRolePolicy({ RoleName: "r3", PolicyName: "davit-grants" });
  cloud.calls.length = 0;
  assert.deepEqual(actions(await project.plan(code)), ["update aws.role.r3"]);
  assert.equal(cloud.count(({ service }) => service === "iam"), 2);
});

Deno.test("a policy is not detached from a role of somebody else's, and one of ours lets go of it", async () => {
  await using project = await startAwsProject();
  const iam = project.cloud.client(IAM);
  const code = (description: string) => () => {
    const policy = aws.policy("read", { name: "read", description, document: allowing("s3:*") });
    return aws.role("web", { trust: EC2, managedPolicies: [policy] });
  };
  await project.deploy(code("one"));
  assert.deepEqual(actions(await project.deploy(code("two"))), ["replace aws.policy.read", "update aws.role.web"]);
  await iam.createRole({ RoleName: "theirs", AssumeRolePolicyDocument });
  await iam.attachRolePolicy({ RoleName: "theirs", PolicyArn: (await project.show("aws.policy.read")).id });
  await assert.rejects(project.destroy(), /still used by the role theirs/);
});

Deno.test("a role without room for both its old and its new policies swaps them", async () => {
  await using project = await startAwsProject();
  const code = (name: string) => () => aws.role("web", { trust: EC2, inlinePolicies: { [name]: allowing("s3:*") } });
  await project.deploy(code("old"));
  const full = project.cloud.faults.fail("PutRolePolicy", { code: "LimitExceeded", status: 409 });
  await project.deploy(code("new"));
  assert.equal(full.hits, 1);
});

Deno.test("a grant names one object, and its key only for that object's data", async () => {
  await using project = await startAwsProject();
  await project.deploy(() => {
    const url = aws.parameter("url", { name: "/shop/url", value: "postgres://db", kmsKey: "alias/shop" });
    const grants = [aws.grant.read(url), aws.grant.write(aws.logGroup("web", { name: "web" }))];
    return aws.role("web", { name: "web", trust: EC2, grants });
  });
  const { grants } = await read.role(project.cloud, "web");
  const about = (prefix: string) => grants.find(({ Action }: { Action: string }) => String(Action).startsWith(prefix));
  const [url, logs] = ["ssm:us-east-1:123456789012:parameter/shop/url", "logs:us-east-1:123456789012:log-group:web"];
  assert.equal(grants.length, 3);
  assert.deepEqual(about("ssm").Action.sort(), ["ssm:GetParameter", "ssm:GetParameters"]);
  assert.equal(about("ssm").Resource, `arn:aws:${url}`);
  assert.deepEqual(about("kms").Condition, { StringLike: { "kms:EncryptionContext:PARAMETER_ARN": `arn:aws:${url}` } });
  assert.deepEqual(about("logs").Resource.sort(), [`arn:aws:${logs}`, `arn:aws:${logs}:*`]);
});

Deno.test("mistakes about roles are refused before any call", async () => {
  await using project = await startAwsProject();
  const refused = (code: () => unknown, message: RegExp) => assert.rejects(project.plan(code), message);
  await refused(() => aws.role("a", { trust: "ec2" }), /Takes a service such as/);
  await refused(() => aws.role("a", { trust: EC2, grants: [allowing("s3:*")] }), /statement/);
  await refused(() => aws.role("a", { trust: EC2, managedPolicies: ["ReadOnlyAccess"] }), /managedPolicies/);
  await refused(() => aws.grant.read(network().vpc as never), /not aws.vpc/);
  await refused(() => aws.launchTemplate("a", { ...SMALL, role: "a", iamInstanceProfile: "b" }), /its own profile/);
  assert.deepEqual(project.cloud.calls, []);
});

Deno.test("with global and regional types side by side, recovery finds each object once", async () => {
  await using project = await startAwsProject();
  const code = () => aws.role("web", { trust: EC2, grants: [aws.grant.write(aws.logGroup("web", {}))] });
  await project.deploy(code);
  await using site = await project.open(code, { state: project.folder.at("lost.db") });
  const { recovered, unrecovered } = await site.recoverState();
  assert.deepEqual([recovered.map(({ address }) => address), unrecovered], [["aws.logGroup.web", "aws.role.web"], []]);
});

Deno.test("a role that is made again under its name is trusted again in the same apply", async () => {
  await using project = await startAwsProject();
  const iam = project.cloud.client(IAM);
  const code = () => aws.role("next", { name: "next", trust: aws.role("web", { name: "web", trust: EC2 }).arn });
  await project.deploy(code);
  // IAM shows a deleted principal by its unique id, which no new role has.
  const PolicyDocument = AssumeRolePolicyDocument.replace(`"Service":"${EC2}"`, '"AWS":"AROADELETED"');
  project.cloud.faults.drop("DeleteRole", {
    hook: () => iam.updateAssumeRolePolicy({ RoleName: "next", PolicyDocument }),
  });
  await project.apply(code, { replace: ["aws.role.web"] });
  const { Role } = await iam.getRole({ RoleName: "next" });
  assert.match(decodeURIComponent(Role!.AssumeRolePolicyDocument!), /role\/web/);
});
