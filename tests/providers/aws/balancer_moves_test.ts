import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { zones } from "./contracts/balancing.ts";
import { startAwsProject } from "./support.ts";

const ADDRESS = "aws.loadBalancer.main";

/** Only the subnets that are named are declared. A name starts with its zone. */
const balancer = (type: "application" | "network", names: string[], network = "main") => () => {
  const vpc = aws.vpc(network, { cidrBlock: "10.0.0.0/16" });
  const subnets = names.map((name) => {
    const cidrBlock = `10.0.${parseInt(name, 16)}.0/24`;
    return aws.subnet(`${network}-${name}`, { vpc, cidrBlock, availabilityZone: `us-east-1${name[0]}` });
  });
  return { main: aws.loadBalancer("main", { type, subnets }) };
};

for (const type of ["application", "network"] as const) {
  Deno.test(`a balancer of type ${type} moves to subnets that do not exist yet, unless they are in another VPC`, async () => {
    await using project = await startAwsProject();
    await project.apply(balancer(type, ["a1", "b1"]));
    const { id } = await project.show(ADDRESS);
    for (const names of [["a2", "b2"], ["c1", "d1"]]) {
      assert.ok(actions(await project.deploy(balancer(type, names))).includes(`update ${ADDRESS}`));
    }
    assert.equal((await project.show(ADDRESS)).id, id);
    assert.ok(actions(await project.plan(balancer(type, ["c1", "d1"], "other"))).includes(`replace ${ADDRESS}`));
  });
}

Deno.test("a network balancer in one subnet can change zones, but not subnets within its zone", async () => {
  await using project = await startAwsProject();
  await project.apply(balancer("network", ["a1"]));
  assert.ok(actions(await project.plan(balancer("network", ["a2"]))).includes(`replace ${ADDRESS}`));
  assert.ok(actions(await project.deploy(balancer("network", ["b1"]))).includes(`update ${ADDRESS}`));
});

Deno.test("a balancer moves between subnets that are given by id", async () => {
  await using project = await startAwsProject();
  const ids = (await project.cloud.ec2.describeSubnets()).Subnets!.map(({ SubnetId }) => SubnetId!);
  const on = (from: number) => () => ({ main: aws.loadBalancer("main", { subnets: ids.slice(from, from + 2) }) });
  await project.apply(on(0));
  assert.deepEqual(actions(await project.deploy(on(2))), [`update ${ADDRESS}`]);
});

Deno.test("an attribute that leaves the code gets its earlier value back, after an interrupted write too", async () => {
  await using project = await startAwsProject();
  const { elb, faults } = project.cloud;
  const Key = "routing.http.desync_mitigation_mode";
  const code = (attributes?: Record<string, string>) => () => ({
    main: aws.loadBalancer("main", { subnets: zones().subnets, attributes }),
  });
  await project.apply(code());
  const LoadBalancerArn = (await project.show(ADDRESS)).id;
  const value = async () =>
    (await elb.describeLoadBalancerAttributes({ LoadBalancerArn })).Attributes!.find((each) => each.Key === Key)?.Value;

  for (const [Value, interrupted] of [["monitor", true], ["defensive", false]] as const) {
    await elb.modifyLoadBalancerAttributes({ LoadBalancerArn, Attributes: [{ Key, Value }] });
    if (interrupted) {
      faults.fail("ModifyLoadBalancerAttributes", "AccessDenied", { forward: true });
      await assert.rejects(project.apply(code({ [Key]: "strictest" })), /AccessDenied/);
    }
    await project.deploy(code({ [Key]: "strictest" }));
    assert.equal(await value(), "strictest");
    await project.deploy(code());
    assert.equal(await value(), Value);
  }
});

Deno.test("a tag that load balancing would refuse fails the plan, a default one too", async () => {
  await using project = await startAwsProject();
  const group = (tags: Record<string, string>, defaultTags = {}) => () => {
    const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" }, { provider: aws.config({ defaultTags }) });
    return { web: aws.targetGroup("web", { vpc, protocol: "TCP", port: 80, tags }) };
  };
  await assert.rejects(project.plan(group({ Team: "R&D" })), /"Team" has a character that this service refuses/);
  await assert.rejects(project.plan(group({}, { "Cost,centre": "1" })), /"Cost,centre" has a character/);
  await project.deploy(group({ Équipe: "a b_.:/=+-@" }));
});

Deno.test("a certificate that Amazon issued beats those that last longer or name the domain exactly", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const [amazon, ...others] = await Promise.all(
    ["*.shop.test", "www.shop.test", "www.shop.test"].map(cloud.addCertificate),
  );
  type Listed = { CertificateSummaryList: { CertificateArn: string }[] };
  cloud.faults.rewrite<Listed>("ListCertificates", ({ CertificateSummaryList }) => {
    for (const each of CertificateSummaryList) {
      const Type = ["PRIVATE", "IMPORTED"][others.indexOf(each.CertificateArn)];
      if (Type) Object.assign(each, { Type, NotAfter: Date.UTC(2099) / 1000 });
    }
  });
  const { changes } = await project.plan(() => {
    const loadBalancer = aws.loadBalancer("main", { subnets: zones().subnets });
    const secure = { protocol: "HTTPS", port: 443, certificate: { domain: "www.shop.test" } } as const;
    return { https: aws.listener("https", { loadBalancer, ...secure, fixedResponse: { status: 200 } }) };
  });
  assert.equal(changes.flatMap(({ props }) => props).find(({ path }) => path === "certificateArn")?.after, amazon);
});
