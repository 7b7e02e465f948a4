import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { IMAGE } from "../../harness/aws/mod.ts";
import { actions, assertOrder } from "../../harness/project.ts";
import { servedDuring } from "./balancing_support.ts";
import { zones } from "./contracts/balancing.ts";
import { startAwsProject } from "./support.ts";

function balancer(targetType: "instance" | "ip" = "instance") {
  const { vpc, subnets } = zones();
  const targetGroup = aws.targetGroup("app", { vpc, protocol: "HTTP", port: 80, targetType });
  const loadBalancer = aws.loadBalancer("main", { scheme: "internal", subnets });
  return {
    subnets,
    targetGroup,
    listener: aws.listener("app", { loadBalancer, protocol: "HTTP", port: 80, targetGroup }),
  };
}

for (const targetType of ["instance", "ip"] as const) {
  Deno.test(`the instances of a target group of type ${targetType} restart one at a time, drained`, async () => {
    await using project = await startAwsProject();
    const code = (instanceType: string) => () => {
      const { subnets: [subnet], targetGroup, listener } = balancer(targetType);
      const attachments = ["a", "b"].map((name) => {
        const instance = aws.instance(name, { image: IMAGE, instanceType, subnet });
        return aws.targetAttachment(name, { targetGroup, target: targetType === "ip" ? instance.privateIp : instance });
      });
      return { listener, attachments };
    };
    await project.deploy(code("t3.micro"));
    const states = await servedDuring(project.cloud, () => project.deploy(code("t3.small")));
    assert.deepEqual(states, ["HTTP:80 → HTTP:80 ×2", "HTTP:80 → HTTP:80 ×1"]);
    const turn = (name: string) => [
      `drain aws.instance.${name} aws.targetAttachment.${name}`,
      `update type aws.instance.${name}`,
      `start aws.instance.${name}`,
      `restore aws.targetAttachment.${name}`,
    ];
    assert.deepEqual(project.done(), ["a", "b"].flatMap(turn));

    project.cloud.faults.fail("RegisterTargets", "AccessDenied");
    await assert.rejects(project.apply(code("t3.medium")), /AccessDenied/);
    await project.deploy(code("t3.medium"));
    assert.deepEqual(project.done(), ["restore aws.targetAttachment.a", ...turn("b")]);
  });
}

Deno.test("no target leaves while a peer is unhealthy, and one that is to stay stopped stays registered", async () => {
  await using project = await startAwsProject();
  const code = (instanceType: string, state?: "stopped") => () => {
    const { subnets: [subnet], targetGroup, listener } = balancer();
    const attachments = ["a", "b"].map((name) => {
      const target = aws.instance(name, { image: IMAGE, instanceType, subnet, ...name === "a" && { state } });
      return aws.targetAttachment(name, { targetGroup, target });
    });
    return { listener, attachments };
  };
  await project.deploy(code("t3.micro"));
  const sick = (await project.show("aws.instance.b")).id!;
  await project.cloud.setHealthy(sick, false);
  await assert.rejects(
    project.apply(code("t3.small")),
    RegExp(`${sick} to be healthy[^]*instance.a was left in service`),
  );
  assert.deepEqual(project.done(), []);

  project.cloud.faults.rewrite(/^StartInstances$/, () => project.cloud.setHealthy(sick, true));
  await project.apply(code("t3.small"), { target: ["aws.instance.b"] });
  await project.deploy(code("t3.medium", "stopped"));
  assert.deepEqual(project.done().filter((step) => step.startsWith("drain")), [
    "drain aws.instance.b aws.targetAttachment.b",
  ]);
  assertOrder(project.done(), ["restore aws.targetAttachment.b", "update type aws.instance.a"]);
});

Deno.test("listener rules trade priorities in place, and none is ever behind a rule that was last", async () => {
  await using project = await startAwsProject();
  const code = (...priorities: number[]) => () => {
    const { listener, targetGroup } = balancer();
    return priorities.map((priority, n) =>
      aws.listenerRule(`r${n}`, { listener, priority, targetGroup, conditions: { paths: [`/${n}`] } })
    );
  };
  await project.deploy(code(1, 2, 3, 4));
  const ListenerArn = (await project.show("aws.listener.app")).id;
  const seen = new Set<string>();
  project.cloud.faults.rewrite(/^SetRulePriorities$/, async () => {
    const { Rules } = await project.cloud.elb.describeRules({ ListenerArn });
    seen.add(Rules!.map(({ Priority }) => Priority).sort().join());
  }, { times: Infinity });
  const plan = await project.deploy(code(2, 3, 1, 4));
  assert.deepEqual(actions(plan), [0, 1, 2].map((n) => `update aws.listenerRule.r${n}`));
  assert.deepEqual([...seen], ["1,2,3,4,default"]);
});
