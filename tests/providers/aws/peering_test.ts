import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { startAwsProject } from "./support.ts";

const home = () => aws.vpc("home", { cidrBlock: "10.0.0.0/16" });

Deno.test("a plain id in another region is accepted there", async () => {
  await using project = await startAwsProject();
  const far = project.cloud.at({ region: "eu-west-1" });
  const peerVpc = (await far.ec2.createVpc({ CidrBlock: "10.1.0.0/16" })).Vpc!.VpcId!;
  await project.deploy(() => ({
    status: aws.vpcPeering("a", { vpc: home(), peerVpc, peerRegion: far.region }).status,
  }));
  assert.deepEqual(await project.outputs(), { status: "active" });
  assert.equal(project.cloud.calls.find(({ action }) => action.startsWith("Accept"))?.region, far.region);
});

Deno.test("another account's peering waits for that account, and is asked for again if it was rejected", async () => {
  await using project = await startAwsProject();
  const other = project.cloud.at({ account: "210987654321" });
  const peerVpc = (await other.ec2.createVpc({ CidrBlock: "10.1.0.0/16" })).Vpc!.VpcId!;
  const before = await project.cloud.inventory();
  const code = (extra = {}) => () => {
    const { id, status } = aws.vpcPeering("a", { vpc: home(), peerVpc, peerOwnerId: other.account, ...extra });
    return { id, status };
  };
  const request = async () => ({ VpcPeeringConnectionId: String((await project.outputs()).id) });

  await project.deploy(code());
  assert.equal((await project.outputs()).status, "pending-acceptance");
  await other.ec2.rejectVpcPeeringConnection(await request());
  assert.deepEqual(actions(await project.deploy(code())), ["replace aws.vpcPeering.a"]);

  await assert.rejects(project.plan(code({ peerAllowDnsResolution: true })), /Only account 210987654321 can/);
  await assert.rejects(project.apply(code({ allowDnsResolution: true })), /once account 210987654321 has accepted/);
  await other.ec2.acceptVpcPeeringConnection(await request());
  await project.deploy(code({ allowDnsResolution: true }));
  assert.equal((await project.outputs()).status, "active");
  assert.equal(project.cloud.count("AcceptVpcPeeringConnection"), 0);
  await project.destroy();
  assert.deepEqual(await project.cloud.inventory(), before);
});

Deno.test("a region that contradicts the peer's own is refused", async () => {
  await using project = await startAwsProject();
  const peer = () => aws.vpc("b", { cidrBlock: "10.1.0.0/16" });
  const code = () => [aws.vpcPeering("a", { vpc: home(), peerVpc: peer(), peerRegion: "eu-west-1" })];
  await assert.rejects(project.apply(code), /peerVpc is in us-east-1.*Remove peerRegion/);
  assert.equal(project.cloud.count("CreateVpcPeeringConnection"), 0);
});

Deno.test("overlapping ranges fail with the reason, and mending them is enough", async () => {
  await using project = await startAwsProject();
  const code =
    (cidrBlock: string) => () => [aws.vpcPeering("a", { vpc: home(), peerVpc: aws.vpc("b", { cidrBlock }) })];
  await assert.rejects(project.apply(code("10.0.0.0/17")), /failed.*ranges do not overlap/);
  await project.deploy(code("10.1.0.0/16"));
  assert.equal(project.cloud.count("DeleteVpcPeeringConnection"), 0);
});

Deno.test("somebody else's peering of the same VPCs is never taken over, whichever of them asked", async () => {
  await using project = await startAwsProject();
  const { cloud, cloud: { ec2 } } = project;
  const made = await Promise.all(["10.0.0.0/16", "10.1.0.0/16"].map((CidrBlock) => ec2.createVpc({ CidrBlock })));
  const [a, b] = made.map(({ Vpc }) => Vpc!.VpcId!);
  await ec2.createVpcPeeringConnection({ VpcId: a, PeerVpcId: b });
  const before = await cloud.inventory();
  const code = (vpc: string, peerVpc: string, options = {}) => () => [aws.vpcPeering("a", { vpc, peerVpc }, options)];

  await assert.rejects(project.apply(code(b, a)), /pcx-\w+ exists already/);
  cloud.faults.rewrite<{ VpcPeeringConnections: [] }>(
    /^DescribeVpcPeering/,
    (reply) => reply.VpcPeeringConnections = [],
    { times: 3 },
  );
  await assert.rejects(project.apply(code(a, b)), /pcx-\w+ exists already/);
  assert.equal(cloud.count("CreateVpcPeeringConnection"), 1);
  await project.destroy();
  assert.deepEqual(await cloud.inventory(), before);

  await project.deploy(code(a, b, { adopt: true }));
  assert.equal((await project.show("aws.vpcPeering.a")).outputs.status, "active");
});
