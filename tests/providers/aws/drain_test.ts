import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { IMAGE, startAws } from "../../harness/aws/mod.ts";
import { assertOrder } from "../../harness/project.ts";
import { failed, startReleases } from "../ssh/release/support.ts";
import { hostFor } from "../ssh/support.ts";
import { drainContracts } from "./contracts/drain.ts";
import { testContracts } from "./support.ts";
import { served, servedDuring } from "./balancing_support.ts";
import { zones } from "./contracts/balancing.ts";

testContracts(drainContracts);

const NAMES = ["a", "b"];

async function start() {
  const cloud = await startAws();
  const site = await startReleases(NAMES, cloud.env);
  /** The hosts are local servers: their instances' addresses are made up, and are only ever registered. */
  const code = (
    { subnet = 0, port = 80, instanceType = "t3.micro", targetType = "instance" as "instance" | "ip", reach = 3 } = {},
  ) =>
  () => {
    const { vpc, subnets } = zones();
    const targetGroup = aws.targetGroup("app", { vpc, protocol: "TCP", port, targetType });
    const loadBalancer = aws.loadBalancer("main", {
      type: "network",
      scheme: "internal",
      subnets: subnets.slice(0, reach),
    });
    const hosts = NAMES.map((name) => {
      const machine = aws.instance(name, { image: IMAGE, instanceType, subnet: subnets[subnet] });
      return hostFor(name, site.servers[name], { machine });
    });
    return {
      listener: aws.listener("app", { loadBalancer, protocol: "TCP", port: 443, targetGroup }),
      app: site.release({ hosts, drain: aws.drain(targetGroup, { timeout: "1m" }) }),
    };
  };
  return {
    ...site,
    cloud,
    code,
    async [Symbol.asyncDispose]() {
      await site[Symbol.asyncDispose]();
      await cloud[Symbol.asyncDispose]();
    },
  };
}

Deno.test("a release keeps its instances in a target group through a switch, a replacement and a new group", async () => {
  await using site = await start();
  const { cloud, project, code } = site;
  const before = await cloud.inventory();
  await project.deploy(code());
  assert.deepEqual(await served(cloud), ["TCP:443 → TCP:80 ×2"]);

  // Each host switches while it is out, and no longer draining.
  const seen: string[] = [];
  const TargetGroupArn = (await project.show("aws.targetGroup.app")).id;
  const watch = cloud.faults.rewrite(/egisterTargets$/, async () => {
    const { TargetHealthDescriptions } = await cloud.elb.describeTargetHealth({ TargetGroupArn });
    seen.push(`${site.running()} ${TargetHealthDescriptions!.map((each) => each.TargetHealth!.State).sort()}`);
  }, { times: Infinity });
  cloud.faults.pending(3);
  await site.build("2");
  await project.deploy(code());
  watch.remove();
  cloud.faults.pending(0);
  assert.deepEqual(seen, ["11 draining,healthy", "21 healthy,initial", "21 draining,healthy", "22 healthy,initial"]);

  const restarting = await servedDuring(cloud, () => project.deploy(code({ instanceType: "t3.small" })));
  assert.deepEqual(restarting, ["TCP:443 → TCP:80 ×2", "TCP:443 → TCP:80 ×1"]);
  assertOrder(
    project.done(),
    NAMES.flatMap((
      n,
    ) => [`drain ssh.host.${n} ssh.release.app[${n}]`, `start aws.instance.${n}`, `restore ssh.release.app[${n}]`]),
  );

  const replacing = await servedDuring(cloud, () => project.deploy(code({ subnet: 1 })));
  assert.deepEqual(replacing.filter((line) => !/×[234]$/.test(line)), []);
  assertOrder(project.done(), ["restore ssh.release.app[b]", "delete ssh.release.app[b]", "delete aws.instance.b"]);
  assert.deepEqual(await served(cloud), ["TCP:443 → TCP:80 ×2"]);

  const moving = await servedDuring(cloud, () => project.deploy(code({ subnet: 1, port: 81, targetType: "ip" })));
  assert.deepEqual(moving, ["TCP:443 → TCP:80 ×2", "TCP:443 → TCP:81 ×2"]);

  await project.destroy();
  assert.deepEqual(await cloud.inventory(), before);
});

Deno.test("a release stops at a target that the group finds unhealthy, or that is there on another port", async () => {
  await using site = await start();
  const { cloud, project, code } = site;
  await project.apply(code());
  const [Id, TargetGroupArn] = await Promise.all(
    ["aws.instance.a", "aws.targetGroup.app"].map(async (address) => (await project.show(address)).id!),
  );
  await cloud.setHealthy(Id, false);
  await site.build("2");
  assert.match((await failed(project.apply(code()))).message, /Gave up after 1m.*AWS says: Target.FailedHealthChecks/);
  assert.equal(site.running(), "21");
  await cloud.setHealthy(Id, true);
  await project.apply(code());

  await cloud.elb.registerTargets({ TargetGroupArn, Targets: [{ Id, Port: 8080 }] });
  await cloud.elb.deregisterTargets({ TargetGroupArn, Targets: [{ Id, Port: 80 }] });
  await cloud.settle();
  await site.build("3");
  assert.match((await failed(project.apply(code()))).message, /on port 8080, not 80. Give aws.drain a port/);
  assert.equal(site.running(), "22");
});

Deno.test("machines in a zone that the balancer does not serve never replace those that it does", async () => {
  await using site = await start();
  const { cloud, project, code } = site;
  await project.apply(code({ reach: 2 }));
  const { message } = await failed(project.apply(code({ reach: 2, subnet: 2 })));
  assert.match(message, /AWS says: Target.NotInUse/);
  assert.equal(cloud.count("TerminateInstances"), 0);
});
