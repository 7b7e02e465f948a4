import { secret, text } from "davit";
import * as aws from "davit/aws";
import * as local from "davit/local";
import { guard } from "../../../lib/plan/guard.ts";
import { assert } from "../../harness/assert.ts";
import { IMAGE } from "../../harness/aws/mod.ts";
import { actions, assertOrder } from "../../harness/project.ts";
import { network, PUBLIC_KEYS, SMALL } from "./contracts/compute.ts";
import { startAwsProject } from "./support.ts";

type Props = Partial<Parameters<typeof aws.instance>[1]>;
type Project = Awaited<ReturnType<typeof startAwsProject>>;

const ADDRESS = "aws.instance.web";

/** An instance in a subnet that hands out public addresses, and a file that holds the instance's. */
const server = (props: Props = {}, options?: Parameters<typeof aws.instance>[2]) => () => {
  const { vpc, gateway } = network();
  const subnet = aws.subnet("a", { vpc, cidrBlock: "10.0.0.0/24", mapPublicIpOnLaunch: true });
  const web = aws.instance("web", { ...SMALL, subnet, ...props }, options);
  const note = local.file("address", { path: "address", content: text`${web.publicIp.map((ip) => ip ?? "none")}` });
  return { gateway: gateway(), note };
};

async function live({ cloud, show }: Project) {
  const { Reservations } = await cloud.ec2.describeInstances({ InstanceIds: [(await show(ADDRESS)).id!] });
  return Reservations![0].Instances![0];
}

const noted = ({ folder }: Project) => Deno.readTextFile(`${folder.path}/address`);
const changes = ({ cloud }: Project) => cloud.calls.splice(0).filter((c) => c.mutating).map((c) => c.action);

Deno.test("an instance has no public address and only IMDSv2, unless it asks", async () => {
  await using project = await startAwsProject();
  await project.deploy(server());
  const { PublicIpAddress, MetadataOptions } = await live(project);
  assert.deepEqual([PublicIpAddress, MetadataOptions?.HttpTokens], [undefined, "required"]);

  await project.deploy(server({ publicIp: true }));
  assert.equal(await noted(project), (await live(project)).PublicIpAddress);
  await project.deploy(server());
  assert.equal(await noted(project), "none");

  await project.deploy(server({ publicIp: false }));
  const [{ NetworkInterfaceId }] = (await live(project)).NetworkInterfaces!;
  await project.cloud.ec2.modifyNetworkInterfaceAttribute({ NetworkInterfaceId, AssociatePublicIpAddress: true });
  await project.deploy(server({ publicIp: false }));
  assert.equal((await live(project)).PublicIpAddress, undefined);
});

Deno.test("a new type needs leave to reboot, stops and starts once, and dependents get the new address", async () => {
  await using project = await startAwsProject();
  project.cloud.faults.pending(1);
  await project.deploy(server({ publicIp: true }));
  const before = await live(project);
  const bigger = server({ publicIp: true, instanceType: "t3.large", userData: "new", ebsOptimized: true });
  changes(project);
  const plan = await project.plan(bigger);
  assert.deepEqual(plan.changes.find(({ address }) => address === ADDRESS)?.needs, ["reboot"]);
  assert.throws(() => guard(plan, { replace: true, delete: true }), /--allow-reboot/);
  await project.deploy(bigger);
  assert.deepEqual(changes(project), ["StopInstances", ...Array(3).fill("ModifyInstanceAttribute"), "StartInstances"]);
  const after = await live(project);
  assert.deepEqual([after.InstanceId, after.InstanceType, after.State?.Name], [
    before.InstanceId,
    "t3.large",
    "running",
  ]);
  assert.notEqual(after.PublicIpAddress, before.PublicIpAddress);
  assert.equal(await noted(project), after.PublicIpAddress);

  // AWS keeps a gateway attached while the VPC has public addresses.
  await project.destroy();
  assertOrder(changes(project), ["TerminateInstances", "DetachInternetGateway"]);
});

Deno.test("an instance is started again after a run ends between stop and start", async () => {
  await using project = await startAwsProject();
  await project.deploy(server({ publicIp: true }));
  const cases = [["StopInstances", "t3.small"], ["ModifyInstanceAttribute", "t3.large"]];
  for (const [action, instanceType] of cases) {
    const [code, end] = [server({ publicIp: true, instanceType }), new AbortController()];
    project.cloud.faults.drop(action, { hook: () => end.abort() });
    // Nothing that the ending run may still try gets through.
    const dead = project.cloud.faults.fail("StartInstances", "UnauthorizedOperation", { times: Infinity });
    await assert.rejects(project.apply(code, { signal: end.signal }));
    assert.equal((await live(project)).State?.Name, "stopped");

    dead.remove();
    await project.deploy(code);
    const { InstanceType, State, PublicIpAddress } = await live(project);
    assert.deepEqual([InstanceType, State?.Name, PublicIpAddress], [instanceType, "running", await noted(project)]);
  }
});

Deno.test("an instance is started again when AWS refuses its new type, is slow to take it, or loses an answer", async () => {
  await using project = await startAwsProject();
  await project.deploy(server());
  await assert.rejects(project.apply(server({ instanceType: "t3.colossal" })), /t3\.colossal/);
  assert.equal((await live(project)).State?.Name, "running");

  const message = "LaunchPlan instance type does not match attribute value t3.small";
  const slow = project.cloud.faults.fail("StartInstances", { code: "InvalidParameterValue", message });
  await project.deploy(server({ instanceType: "t3.small" }));
  assert.deepEqual([slow.hits, (await live(project)).State?.Name], [1, "running"]);

  const lost = ["StopInstances", "StartInstances"].map((action) => project.cloud.faults.drop(action));
  await project.deploy(server({ instanceType: "t3.large" }));
  assert.deepEqual([...lost.map(({ hits }) => hits), (await live(project)).State?.Name], [1, 1, "running"]);
});

Deno.test("a stopped instance stays stopped through a change of type, declared so or not", async () => {
  await using project = await startAwsProject();
  await project.deploy(server());
  await project.cloud.ec2.stopInstances({ InstanceIds: [(await live(project)).InstanceId!] });
  await project.deploy(server({ instanceType: "t3.small" }));
  await project.deploy(server({ instanceType: "t3.large", state: "stopped" }));
  assert.equal(project.cloud.count("StartInstances"), 0);

  await project.deploy(server({ instanceType: "t3.small", state: "running" }));
  assert.equal((await live(project)).State?.Name, "running");
  changes(project);
  await project.deploy(server({ instanceType: "t3.large", state: "stopped" }));
  assert.equal(project.cloud.count("StartInstances"), 0);
  const { InstanceType, State } = await live(project);
  assert.deepEqual([InstanceType, State?.Name], ["t3.large", "stopped"]);
});

Deno.test("a newer image replaces an instance only when asked to", async () => {
  await using project = await startAwsProject();
  const { ec2, faults } = project.cloud;
  const publish = async (Name: string) => (await ec2.registerImage({ Name, RootDeviceName: "/dev/sda1" })).ImageId;
  // Their dates would otherwise be the same second.
  faults.rewrite<{ Images: { Name: string; CreationDate: string }[] }>("DescribeImages", ({ Images }) => {
    for (const image of Images) image.CreationDate = `${image.Name.match(/\d{4}/) ?? 2000}-01-01T00:00:00.000Z`;
  }, { times: Infinity });
  const [newest] = [await publish("app-a-2025"), await publish("app-b-2024"), await publish("other-2030")];
  const image = { owner: "self", name: "app-*" };
  await project.deploy(server({ image }));
  assert.equal((await live(project)).ImageId, newest);

  const newer = await publish("app-a-2026");
  project.cloud.calls.length = 0;
  assert.deepEqual(actions(await project.plan(server({ image }))), []);
  assert.equal(project.cloud.count("DescribeImages"), 0);
  await project.deploy(server({ image, instanceType: "t3.small" }));
  assert.equal((await live(project)).ImageId, newest);

  const isReplaced = async (code: () => unknown) => actions(await project.plan(code)).includes(`replace ${ADDRESS}`);
  assert.equal(await isReplaced(server({ image: newest })), false);
  assert.equal(await isReplaced(server({ image: IMAGE }, { ignore: ["image"] })), false);
  assert.equal(await isReplaced(server({ image: { ...image, name: "other-*" } })), true);
  await project.apply(server({ image }), { replace: [ADDRESS] });
  assert.equal((await live(project)).ImageId, newer);
});

Deno.test("an image that is missing or ambiguous is named, with the fix", async () => {
  await using project = await startAwsProject();
  const image = { owner: "self", name: "app-*" };
  await assert.rejects(project.plan(server({ image })), /self has no image named "app-\*" in us-east-1/);
  for (const Name of ["app-x86", "app-arm"]) await project.cloud.ec2.registerImage({ Name });
  project.cloud.faults.rewrite<{ Images: { Architecture: string }[] }>("DescribeImages", ({ Images }) => {
    Images.forEach((each, i) => each.Architecture = ["arm64", "x86_64"][i]);
  });
  await assert.rejects(project.plan(server({ image })), /arm64 and x86_64\. Set image\.architecture/);
  await assert.rejects(project.apply(server({ image: "ami-00000000" })), /There is no image ami-00000000 in us-east-1/);
});

Deno.test("a launch that fails says why, and the next run launches again", async () => {
  await using project = await startAwsProject();
  type Reply = { Reservations: { Instances: object[] }[] };
  const StateReason = {
    Code: "Client.VolumeLimitExceeded",
    Message: "Client.VolumeLimitExceeded: Volume limit exceeded",
  };
  // Once for the failed apply, and once for the next plan.
  let left = 2;
  project.cloud.faults.rewrite<Reply>("DescribeInstances", ({ Reservations }) => {
    if (Reservations.length === 0 || left-- <= 0) return;
    Object.assign(Reservations[0].Instances[0], { State: { Name: "terminated" }, StateReason });
  }, { times: Infinity });
  await assert.rejects(project.apply(server()), /terminated it at launch: .*Volume limit exceeded/);
  await project.deploy(server());
  assert.equal(project.cloud.count("RunInstances"), 2);
  assert.equal((await project.cloud.inventory()).filter((line) => line.startsWith("instance ")).length, 1);
});

Deno.test("secret user data reaches the instance, and neither plans nor state", async () => {
  await using project = await startAwsProject();
  const shown: unknown[] = [];
  for (const userData of [secret("TOKEN=first-hush"), secret("TOKEN=second-hush"), undefined]) {
    const code = () => {
      const template = aws.launchTemplate("web", { ...SMALL, userData });
      return { template, ...server({ userData })() };
    };
    shown.push(await project.deploy(code), [...project.events]);
    await using site = await project.open();
    shown.push(await site.exportState(), Deno.inspect(await site.show(ADDRESS), { depth: 9 }));
    const { InstanceId } = await live(project);
    const { UserData } = await project.cloud.ec2.describeInstanceAttribute({ InstanceId, Attribute: "userData" });
    assert.match(atob(UserData?.Value ?? ""), userData ? /^TOKEN=\w+-hush$/ : /^$/);
  }
  assert.doesNotMatch(JSON.stringify(shown), new RegExp(`hush|${btoa("TOKEN=")}`));
});

Deno.test("a plan reads many instances in one call, and pays for more only where props ask", async () => {
  await using project = await startAwsProject();
  const code = () => {
    const subnet = network().subnet("a", 0);
    const extras = [{}, {}, { rootVolumeSize: 9 }, { rootVolumeSize: 9 }, { userData: "hello" }];
    return { all: extras.map((extra, i) => aws.instance(`n${i}`, { ...SMALL, subnet, ...extra })) };
  };
  await project.apply(code);
  project.cloud.calls.length = 0;
  assert.deepEqual(actions(await project.plan(code)), []);
  const reads = ["DescribeInstances", "DescribeVolumes", "DescribeInstanceAttribute"];
  assert.deepEqual(reads.map(project.cloud.count), [1, 1, 1]);
});

Deno.test("an instance outlives a named group that must be deleted first, and a key that it ignores", async () => {
  await using project = await startAwsProject();
  const code = (n: number) => () => {
    const { vpc, subnet } = network();
    const group = aws.securityGroup("web", { vpc, groupName: "web", description: `Take ${n}` });
    const keyPair = aws.keyPair("admin", { publicKey: PUBLIC_KEYS[n] });
    const props = { ...SMALL, subnet: subnet("a", 0), securityGroups: [group], keyPair };
    return { web: aws.instance("web", props, { ignore: ["keyPair"] }) };
  };
  await project.deploy(code(0));
  assert.match((await live(project)).KeyName!, /^admin-/);
  assert.deepEqual(actions(await project.deploy(code(1))), [
    "replace aws.keyPair.admin",
    "replace aws.securityGroup.web",
    `update ${ADDRESS}`,
  ]);
});

Deno.test("props that AWS would refuse are refused before anything is made", async () => {
  await using project = await startAwsProject();
  const cases: [Props, RegExp][] = [
    [{ image: "ubuntu" }, /image.*ami-0abc/s],
    [{ image: { name: "app-*" } as never }, /image.*owner/s],
    [{ instanceType: "micro" }, /instanceType.*t3\.micro/s],
    [{ userData: "é".repeat(8193) }, /userData.*16 KiB/s],
    [{ iamInstanceProfile: "arn:aws:iam::123456789012:instance-profile/web" }, /not its ARN/],
    [{ rootVolumeIops: 4000 }, /rootVolumeIops.*Needs a rootVolumeType/s],
    [{ rootVolumeKmsKey: "alias/disks", rootVolumeEncrypted: false }, /Needs an encrypted volume/],
  ];
  for (const [props, message] of cases) await assert.rejects(project.apply(server(props)), message);
  assert.deepEqual(changes(project), []);
});

Deno.test("termination protection that was turned on by hand refuses the plan, until the code turns it off", async () => {
  await using project = await startAwsProject();
  await project.deploy(server());
  const { InstanceId } = await live(project);
  await project.cloud.ec2.modifyInstanceAttribute({ InstanceId, DisableApiTermination: { Value: true } });
  await assert.rejects(project.destroy(server()), { kind: "refused", message: /has termination protection/ });
  await project.apply(server({ disableApiTermination: false }), { replace: [ADDRESS] });
  assert.notEqual((await live(project)).InstanceId, InstanceId);
});
