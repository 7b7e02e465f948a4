import type { Plan } from "davit";
import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { actions, assertOrder } from "../../harness/project.ts";
import { network, SMALL } from "./contracts/compute.ts";
import { startAwsProject } from "./support.ts";

type Props = Partial<Parameters<typeof aws.autoScalingGroup>[1]>;
type Project = Awaited<ReturnType<typeof startAwsProject>>;

const ADDRESS = "aws.autoScalingGroup.web";

const fleet = (props: Props = {}, instanceType = "t3.micro", port?: number) => () => {
  const { vpc, subnet } = network();
  const launchTemplate = aws.launchTemplate("web", { ...SMALL, instanceType });
  const targetGroups = port ? [aws.targetGroup("web", { vpc, protocol: "TCP", port })] : undefined;
  const shape = { launchTemplate, subnets: [subnet("a", 0)], minSize: 1, maxSize: 4, targetGroups };
  return { web: aws.autoScalingGroup("web", { ...shape, ...props }) };
};

const groups = async ({ cloud }: Project) => (await cloud.autoScaling.describeAutoScalingGroups()).AutoScalingGroups!;
const members = async (project: Project) => (await groups(project))[0].Instances!.map((each) => each.InstanceId);

Deno.test("a group follows its template's version, and replaces instances only if asked and allowed", async () => {
  await using project = await startAwsProject();
  await project.deploy(fleet());
  const first = await members(project);
  const quiet = await project.deploy(fleet({}, "t3.small"));
  assert.deepEqual(actions(quiet), [`update ${ADDRESS}`, "update aws.launchTemplate.web"]);
  assert.deepEqual(quiet.changes.flatMap(({ needs }) => needs), []);
  assert.equal((await groups(project))[0].LaunchTemplate?.Version, "2");
  assert.deepEqual(await members(project), first);

  const rolling = fleet({ instanceRefresh: {} }, "t3.large");
  project.cloud.faults.rewrite<{ InstanceRefreshes: object[] }>("DescribeInstanceRefreshes", (reply) => {
    Object.assign(reply.InstanceRefreshes[0], { Status: "Failed", StatusReason: "Health checks failed." });
  });
  await assert.rejects(project.apply(rolling), /refresh did not finish \(Failed\): Health checks failed/);
  const again = await project.deploy(rolling);
  assert.deepEqual(again.changes.map(({ address, needs }) => [address, needs]), [[ADDRESS, ["reboot"]]]);
  assert.equal(project.cloud.count("StartInstanceRefresh"), 2);
  assert.notDeepEqual(await members(project), first);
});

Deno.test("a capacity that is not declared belongs to the scaling policies", async () => {
  await using project = await startAwsProject();
  await project.deploy(fleet());
  const [{ AutoScalingGroupName }] = await groups(project);
  await project.cloud.autoScaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity: 3 });
  assert.deepEqual(actions(await project.plan(fleet())), []);
  await project.deploy(fleet({ maxSize: 5 }));
  assert.equal((await members(project)).length, 3);
});

Deno.test("a group that cannot launch says why, and its predecessor stays until it can", async () => {
  await using project = await startAwsProject();
  const { faults } = project.cloud;
  await project.deploy(fleet());
  type Listed = { AutoScalingGroups: { AutoScalingGroupName: string; Instances: object[] }[] };
  faults.rewrite<Listed>("DescribeAutoScalingGroups", ({ AutoScalingGroups }) => {
    for (const group of AutoScalingGroups) if (group.AutoScalingGroupName === "next") group.Instances = [];
  }, { times: Infinity });
  faults.rewrite<{ Activities: object[] }>("DescribeScalingActivities", (reply) => {
    reply.Activities = [{ StatusCode: "Failed", StatusMessage: "You have reached your vCPU limit." }];
  }, { times: Infinity });
  const next = fleet({ autoScalingGroupName: "next", capacityTimeout: "1s" });
  for (let run = 0; run < 2; run++) await assert.rejects(project.apply(next), /in service.*vCPU limit/s);
  assert.equal((await groups(project)).length, 2);

  faults.clear();
  await project.deploy(next);
  assert.deepEqual((await groups(project)).map((each) => each.AutoScalingGroupName), ["next"]);
});

Deno.test("a group joins a new target group before it leaves the old one", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  cloud.faults.pending(2, { kinds: ["target"] });
  await project.deploy(fleet({}, "t3.micro", 443));
  cloud.calls.length = 0;
  await project.deploy(fleet({}, "t3.micro", 8443));
  const order = ["AttachLoadBalancerTargetGroups", "DetachLoadBalancerTargetGroups", "DeleteTargetGroup"];
  assertOrder(cloud.calls.map(({ action }) => action), order);
  const { TargetHealthDescriptions } = await cloud.elb.describeTargetHealth({
    TargetGroupArn: (await project.show("aws.targetGroup.web")).id,
  });
  assert.deepEqual(TargetHealthDescriptions!.map(({ Target }) => Target?.Id), await members(project));
});

Deno.test("a new version of an adopted template keeps what no prop covers", async () => {
  await using project = await startAwsProject();
  const { ec2 } = project.cloud;
  const data = {
    ImageId: SMALL.image,
    InstanceType: "t3.nano" as const,
    UserData: btoa("TOKEN=hush"),
    CreditSpecification: { CpuCredits: "standard" },
    BlockDeviceMappings: [{ DeviceName: "/dev/sdf", Ebs: { VolumeSize: 100 } }],
    TagSpecifications: [{ ResourceType: "instance" as const, Tags: [{ Key: "Cost", Value: "42" }] }],
  };
  await ec2.createLaunchTemplate({ LaunchTemplateName: "old", LaunchTemplateData: data });
  await project.deploy(() => ({
    old: aws.launchTemplate("old", { ...SMALL, launchTemplateName: "old", instanceTags: { Role: "web" } }, {
      adopt: true,
    }),
  }));
  const { LaunchTemplateVersions } = await ec2.describeLaunchTemplateVersions({ Versions: ["$Default"] });
  assert.deepEqual(LaunchTemplateVersions![0].LaunchTemplateData, {
    ...data,
    InstanceType: "t3.micro",
    TagSpecifications: [
      { ResourceType: "instance", Tags: [{ Key: "Cost", Value: "42" }, { Key: "Role", Value: "web" }] },
      { ResourceType: "volume", Tags: [{ Key: "Role", Value: "web" }] },
    ],
  });
  assert.doesNotMatch(JSON.stringify(await project.show("aws.launchTemplate.old")), /hush/);
});

Deno.test("a template that is given by id is used in its default version", async () => {
  await using project = await startAwsProject();
  await project.deploy(() => {
    const launchTemplate = aws.launchTemplate("web", SMALL).id;
    const subnets = [network().subnet("a", 0)];
    return { web: aws.autoScalingGroup("web", { launchTemplate, subnets, minSize: 0, maxSize: 1 }) };
  });
  assert.equal((await groups(project))[0].LaunchTemplate?.Version, "$Default");
  const { LaunchTemplateVersions } = await project.cloud.ec2.describeLaunchTemplateVersions({ Versions: ["$Default"] });
  const { NetworkInterfaces, MetadataOptions } = LaunchTemplateVersions![0].LaunchTemplateData!;
  assert.deepEqual([NetworkInterfaces![0].AssociatePublicIpAddress, MetadataOptions?.HttpTokens], [false, "required"]);
});

Deno.test("sizes that contradict each other are refused", async () => {
  await using project = await startAwsProject();
  await assert.rejects(project.plan(fleet({ minSize: 5 })), /maxSize.*Cannot be less than minSize/s);
  await assert.rejects(project.plan(fleet({ desiredCapacity: 5 })), /desiredCapacity.*between minSize and maxSize/s);
});

Deno.test("a group that replaces another starts at its capacity, within its own sizes", async () => {
  await using project = await startAwsProject();
  const capacities = async () => (await groups(project)).map(({ DesiredCapacity }) => DesiredCapacity);
  await project.apply(fleet({ autoScalingGroupName: "one" }));
  await project.cloud.autoScaling.setDesiredCapacity({ AutoScalingGroupName: "one", DesiredCapacity: 4 });
  await project.apply(fleet({ autoScalingGroupName: "one" }), { replace: [ADDRESS] });
  assert.deepEqual(await capacities(), [4]);
  await project.deploy(fleet({ autoScalingGroupName: "two", maxSize: 3 }));
  assert.deepEqual(await capacities(), [3]);
  await project.deploy(fleet({ autoScalingGroupName: "three", desiredCapacity: 1 }));
  assert.deepEqual(await capacities(), [1]);
});

Deno.test("a group stays until its successor passes the balancer's health checks", async () => {
  await using project = await startAwsProject();
  const { faults } = project.cloud;
  const code = (autoScalingGroupName: string) => () => {
    const { vpc, subnet } = network();
    const subnets = [subnet("a", 0)];
    const targetGroup = aws.targetGroup("web", { vpc, protocol: "TCP", port: 80 });
    const loadBalancer = aws.loadBalancer("web", { type: "network", subnets });
    const shape = { launchTemplate: aws.launchTemplate("web", SMALL), subnets, minSize: 1, maxSize: 1 };
    return [
      aws.listener("web", { loadBalancer, protocol: "TCP", port: 80, targetGroup }),
      aws.autoScalingGroup("web", {
        ...shape,
        autoScalingGroupName,
        targetGroups: [targetGroup],
        capacityTimeout: "5s",
      }),
    ];
  };
  await project.apply(code("one"));
  const first = await members(project);
  faults.rewrite<{ TargetHealthDescriptions: { TargetHealth: object }[] }>("DescribeTargetHealth", (reply) => {
    for (const each of reply.TargetHealthDescriptions) {
      each.TargetHealth = { State: "unhealthy", Reason: "Target.Timeout" };
    }
  }, { times: Infinity });
  for (let run = 0; run < 2; run++) {
    await assert.rejects(project.apply(code("two")), /instances of two.*Target.Timeout/);
  }
  assert.deepEqual(await members(project), first);
  faults.clear();
  await project.deploy(code("two"));
  assert.equal((await groups(project)).length, 1);
});

/** A group in the subnets with these numbers, which are the only ones declared. */
const spread = (numbers: number[], props: Props = {}) => () => {
  const { subnet } = network();
  const subnets = numbers.map((n) => subnet("abc"[n], n));
  const launchTemplate = aws.launchTemplate("web", SMALL);
  return { web: aws.autoScalingGroup("web", { launchTemplate, subnets, minSize: 1, maxSize: 1, ...props }) };
};

Deno.test("instances leave a subnet that their group gives up, protected ones too, and after a failure", async () => {
  await using project = await startAwsProject();
  const props = { newInstancesProtectedFromScaleIn: true };
  const needs = ({ changes }: Plan) => changes.find(({ address }) => address === ADDRESS)?.needs;
  await project.apply(spread([0], props));
  const first = await members(project);
  assert.deepEqual(needs(await project.deploy(spread([0, 1], props))), []);
  assert.deepEqual(await members(project), first);

  project.cloud.faults.fail("StartInstanceRefresh", "AccessDenied");
  await assert.rejects(project.apply(spread([1], props)), /AccessDenied/);
  assert.deepEqual(needs(await project.deploy(spread([1], props))), ["reboot"]);
  assert.notDeepEqual(await members(project), first);
});

Deno.test("a refresh may take any time while it makes progress, and one that stalls is explained and resumed", async () => {
  await using project = await startAwsProject();
  const { cloud, clock } = project;
  await project.apply(spread([0]));
  cloud.faults.pending(6, { kinds: ["auto-scaling-group"] });
  let [percentage, step] = [0, 10];
  cloud.faults.rewrite<{ InstanceRefreshes: object[] }>("DescribeInstanceRefreshes", ({ InstanceRefreshes }) => {
    clock.advance(40 * 60_000);
    Object.assign(InstanceRefreshes[0], { PercentageComplete: percentage += step, StatusReason: "Warming up." });
  }, { times: Infinity });
  await project.deploy(spread([1]));

  step = 0;
  await assert.rejects(project.apply(spread([2])), /Gave up after 60m.*get past \d+%.*Warming up/);
  step = 1;
  await project.deploy(spread([2]));
});

for (const isInUse of [true, false]) {
  Deno.test(`a group stays in its target group until it is healthy in ${isInUse ? "a used" : "an unused"} one`, async () => {
    await using project = await startAwsProject();
    const { cloud } = project;
    const code = (chosen: number) => () => {
      const { vpc, subnet } = network();
      const subnets = [subnet("a", 0)];
      const both = [80, 81].map((port) => aws.targetGroup(`p${port}`, { vpc, protocol: "TCP", port }));
      const loadBalancer = aws.loadBalancer("web", { type: "network", subnets });
      const listen = (port: number, n: number) =>
        aws.listener(`p${port}`, { loadBalancer, protocol: "TCP", port, targetGroup: both[n] });
      const shape = { launchTemplate: aws.launchTemplate("web", SMALL), subnets, minSize: 1, maxSize: 1 };
      const group = aws.autoScalingGroup("web", { ...shape, targetGroups: [both[chosen]], capacityTimeout: "5s" });
      return [group, ...both, listen(80, chosen), ...isInUse ? [listen(81, 1)] : []];
    };
    await project.apply(code(0));
    cloud.faults.rewrite<{ TargetHealthDescriptions: { TargetHealth: object }[] }>("DescribeTargetHealth", (reply) => {
      if (!isInUse && cloud.count("ModifyListener") === 0) return;
      for (const each of reply.TargetHealthDescriptions) {
        each.TargetHealth = { State: "initial", Reason: "Elb.Initial" };
      }
    }, { times: Infinity });
    for (let run = 0; run < 2; run++) await assert.rejects(project.apply(code(1)), /to be healthy.*Elb.Initial/);
    assert.deepEqual([cloud.count("ModifyListener"), cloud.count(/^DetachLoadBalancer/)], [isInUse ? 0 : 1, 0]);
    cloud.faults.clear();
    await project.deploy(code(1));
    assert.deepEqual((await groups(project))[0].TargetGroupARNs, [(await project.show("aws.targetGroup.p81")).id]);
  });
}

Deno.test("a group that changes its template and its target group refreshes before it leaves", async () => {
  await using project = await startAwsProject();
  await project.deploy(fleet({ instanceRefresh: {} }, "t3.micro", 443));
  project.cloud.calls.length = 0;
  await project.deploy(fleet({ instanceRefresh: {} }, "t3.small", 8443));
  const order = ["AttachLoadBalancerTargetGroups", "StartInstanceRefresh", "DetachLoadBalancerTargetGroups"];
  // The usual refresh follows too, and skips the instances that match.
  assertOrder([...new Set(project.cloud.calls.map(({ action }) => action))], order);
});
