import * as aws from "davit/aws";
import { deployment } from "davit";
import * as threeTier from "../../../examples/three-tier/deploy.ts";
import { assert } from "../../harness/assert.ts";
import { IMAGE, OTHER_IMAGE } from "../../harness/aws/mod.ts";
import { actions, ALLOW_ALL } from "../../harness/project.ts";
import { assertRecovers } from "../../harness/recovery.ts";
import { startAwsProject } from "./support.ts";

const module = deployment({}, () => {
  const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
  const subnets = ["a", "b"].map((zone, n) =>
    aws.subnet(zone, { vpc, cidrBlock: `10.0.${n}.0/24`, availabilityZone: `us-east-1${zone}` })
  );
  const routeTable = aws.routeTable("é".repeat(300), { vpc });
  const target = aws.internetGateway("main", { vpc });
  const server = aws.instance("web", { image: IMAGE, instanceType: "t3.micro", subnet: subnets[0] });
  const targetGroup = aws.targetGroup("web", { vpc, protocol: "HTTP", port: 80 });
  const loadBalancer = aws.loadBalancer("web", { subnets });
  const launchTemplate = aws.launchTemplate("web", { image: IMAGE, instanceType: "t3.micro" });
  return {
    server: server.id,
    nat: aws.natGateway("main", { subnet: subnets[0] }),
    // Without an address in their marks, only their users tell these from the table and the address above.
    twins: [
      aws.natGateway("twin", { subnet: subnets[1] }),
      aws.routeTableAssociation("b", { routeTable: aws.routeTable("twin", { vpc }), subnet: subnets[1] }),
    ],
    route: aws.route("out", { routeTable, destination: "0.0.0.0/0", target }),
    association: aws.routeTableAssociation("a", { routeTable, subnet: subnets[0] }),
    attachment: aws.targetAttachment("web", { targetGroup, target: server }),
    listener: aws.listener("web", { loadBalancer, protocol: "HTTP", port: 80, targetGroup }),
    group: aws.autoScalingGroup("web", { launchTemplate, subnets, minSize: 0, maxSize: 1 }),
  };
});

/** Returns with nothing left in the account. */
async function assertRecoversOnAws(project: Awaited<ReturnType<typeof startAwsProject>>, code: object, vars = {}) {
  const { ec2, elb, autoScaling } = project.cloud;
  const before = await project.cloud.inventory();
  await assertRecovers(code, { ...project.options, vars }, async () => {
    await using site = await project.open(undefined, { state: project.folder.at("first.db") });
    const TagKeys = ["davit:state", "davit:address"];
    const Tags = TagKeys.map((Key) => ({ Key }));
    for (const { type, id } of await site.list()) {
      if (/route$|Association|Attachment/.test(type)) continue;
      if (id!.startsWith("arn:")) await elb.removeTags({ ResourceArns: [id!], TagKeys });
      else if (type !== "aws.autoScalingGroup") await ec2.deleteTags({ Resources: [id!], Tags });
      else {await autoScaling.deleteTags({
          Tags: Tags.map((tag) => ({ ...tag, ResourceId: id, ResourceType: "auto-scaling-group" })),
        });}
    }
  });
  assert.deepEqual(await project.cloud.inventory(), before);
}

Deno.test("all of three-tier is recovered, though its route tables and addresses look alike", async () => {
  await using project = await startAwsProject();
  await assertRecoversOnAws(project, threeTier, { image: IMAGE });
});

Deno.test("a volume that is still attached to the old half of a replacement is recovered, and moves", async () => {
  await using project = await startAwsProject();
  const code = (image: string) => () => {
    const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
    const subnet = aws.subnet("a", { vpc, cidrBlock: "10.0.0.0/24", availabilityZone: "us-east-1a" });
    const instance = aws.instance("db", { image, instanceType: "t3.micro", subnet });
    const volume = aws.volume("db", { size: 10, availabilityZone: "us-east-1a" });
    return [aws.volumeAttachment("db", { instance, volume, device: "/dev/sdf" })];
  };
  await project.deploy(code(IMAGE));
  project.cloud.faults.fail("DetachVolume", "UnauthorizedOperation");
  await assert.rejects(project.apply(code(OTHER_IMAGE)), /UnauthorizedOperation/);
  await using site = await project.open(code(OTHER_IMAGE), { state: ":memory:" });
  assert.deepEqual((await site.recoverState()).unrecovered, []);
  assert.deepEqual(actions(await site.plan()), ["delete aws.instance.db", "replace aws.volumeAttachment.db"]);
  await site.apply(await site.plan(), { allow: ALLOW_ALL });
  assert.deepEqual((await site.plan()).changes, []);
});

Deno.test("lost state is rebuilt from the tags, also from those of 0.1.0, which cause no diff", async () => {
  await using project = await startAwsProject();
  await assertRecoversOnAws(project, module);
  // The terminated instance is still listed, with its tags.
  assert.deepEqual((await project.check(module.build as () => unknown)).unrecorded, []);
});

Deno.test("check finds an object whose type neither the code nor state has, and bears a service that is closed to it", async () => {
  await using project = await startAwsProject();
  const vpc = () => aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
  await project.deploy(() => aws.subnet("a", { vpc: vpc(), cidrBlock: "10.0.0.0/24" }));
  await using site = await project.open(vpc);
  await site.forget(["aws.subnet.a"]);
  project.cloud.faults.fail("DescribeLoadBalancers", "AccessDenied");
  assert.deepEqual((await site.check({ allTypes: true })).unrecorded.map(({ address }) => address), ["aws.subnet.a"]);
});

Deno.test("a plan waits seconds, not minutes, for young objects that were deleted", async () => {
  await using project = await startAwsProject();
  const code = () => {
    const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16", enableDnsHostnames: true });
    const subnet = aws.subnet("a", { vpc, cidrBlock: "10.0.0.0/24" });
    const target = aws.instance("a", { image: IMAGE, instanceType: "t3.micro", subnet, userData: "#!/bin/sh" });
    const targetGroup = aws.targetGroup("a", { vpc, protocol: "HTTP", port: 80, deregistrationDelay: "1s" });
    return aws.targetAttachment("a", { targetGroup, target });
  };
  await project.deploy(code);
  await using here = await project.open(code);
  await using elsewhere = await project.open(code, { state: ":memory:" });
  await elsewhere.importState(await here.exportState());
  await elsewhere.destroy();
  const startedAt = project.clock.now();
  assert.deepEqual((await here.plan()).changes.map(({ action }) => action), Array(5).fill("create"));
  assert.ok(project.clock.now() - startedAt < 60_000);
});
