import { lazy, type ResourceOptions } from "davit";
import * as aws from "davit/aws";
import { guard } from "../../../lib/plan/guard.ts";
import { assert } from "../../harness/assert.ts";
import { actions, assertOrder } from "../../harness/project.ts";
import { startAwsProject } from "./support.ts";

function network({ base = "10.0", natIn = "outer", ownIp = false } = {}) {
  const vpc = aws.vpc("main", { cidrBlock: `${base}.0.0/16`, enableDnsHostnames: true });
  const gateway = aws.internetGateway("main", { vpc });
  const subnets = Object.fromEntries(
    ["outer", "spare", "inner"].map((name, n) => [name, aws.subnet(name, { vpc, cidrBlock: `${base}.${n}.0/24` })]),
  );
  const nat = aws.natGateway("main", {
    subnet: subnets[natIn],
    elasticIp: ownIp ? undefined : aws.elasticIp("nat", {}),
  });
  const routing = Object.entries({ outer: gateway, inner: nat }).map(([name, target]) => {
    const routeTable = aws.routeTable(name, { vpc });
    return [
      aws.route(name, { routeTable, destination: "0.0.0.0/0", target }),
      aws.routeTableAssociation(name, { subnet: subnets[name], routeTable }),
    ];
  });
  const web = aws.securityGroup("web", { vpc, ingress: [{ protocol: "tcp", port: 443, cidr: "0.0.0.0/0" }] });
  const db = aws.securityGroup("db", { vpc, ingress: [{ protocol: "tcp", port: 5432, group: web }], egress: [] });
  return { subnets, routing, db, address: nat.publicIp };
}

const count = (inventory: string[], kind: string) => inventory.filter((line) => line.startsWith(`${kind} `)).length;
const refusals = ({ calls }: { calls: { error?: string }[] }) => calls.flatMap(({ error }) => error ?? []);

for (const ownIp of [false, true]) {
  Deno.test(`a NAT gateway waits for an address that ${ownIp ? "it allocated" : "is declared"} to become visible`, async () => {
    await using project = await startAwsProject();
    const fault = project.cloud.faults.fail("CreateNatGateway", "InvalidElasticIpID.NotFound", { times: 5 });
    await project.deploy(() => network({ ownIp }));
    const inventory = await project.cloud.inventory();
    assert.deepEqual([fault.hits, count(inventory, "elastic-ip"), count(inventory, "natgateway")], [5, 1, 1]);
  });
}

Deno.test("every call that names a fresh id outwaits its lag", async () => {
  await using project = await startAwsProject();
  project.cloud.faults.lag(4);
  await project.apply(network);
  const lagged = new Set(
    project.cloud.calls.filter(({ error }) => /NotFound/.test(error ?? "")).map(({ action }) => action),
  );
  assert.ok(lagged.size >= 5, [...lagged].join());
  await project.cloud.settle();
  assert.deepEqual((await project.plan(network)).changes, []);
  assert.equal(count(await project.cloud.inventory(), "subnet"), 3);
});

Deno.test("a mistyped id fails at once, even beside a fresh one", async () => {
  await using project = await startAwsProject();
  const code = () => {
    const subnet = aws.subnet("a", { vpc: aws.vpc("main", { cidrBlock: "10.0.0.0/16" }), cidrBlock: "10.0.0.0/24" });
    // The plan leaves the id unchecked, since what this waits for might make the address.
    return aws.natGateway("main", { subnet, elasticIp: "eipalloc-0123456789abcdef0" }, { dependsOn: [subnet] });
  };
  await assert.rejects(
    project.apply(code),
    /aws.natGateway.main: CreateNatGateway: .*NotFound.*eipalloc-0123456789abcdef0/,
  );
  assert.equal(project.cloud.count("CreateNatGateway"), 1);
  await using site = await project.open();
  assert.deepEqual((await site.list()).map(({ address }) => address), ["aws.subnet.a", "aws.vpc.main"]);
});

Deno.test("a NAT gateway that turns failed shows why, and the next apply tries afresh", async () => {
  await using project = await startAwsProject();
  project.cloud.faults.failNatGateway("InsufficientFreeAddressesInSubnet", "Subnet has no free addresses");
  await assert.rejects(project.apply(network), /Subnet has no free addresses \(InsufficientFreeAddressesInSubnet\)/);
  const plan = await project.deploy(network);
  assert.deepEqual(actions(plan), ["create aws.natGateway.main", "create aws.route.inner"]);
  guard(plan, {});
  const tokens = project.cloud.calls.filter(({ action }) => action === "CreateNatGateway").map(({ params }) =>
    params.ClientToken
  );
  assert.equal(new Set(tokens).size, 2);
  assert.equal(count(await project.cloud.inventory(), "natgateway"), 1);
});

Deno.test("a NAT gateway moves to another subnet with its address, and its routes follow", async () => {
  await using project = await startAwsProject();
  project.cloud.faults.pending(2);
  await project.deploy(() => network({ ownIp: true }));
  const before = await project.outputs();
  const plan = await project.deploy(() => network({ ownIp: true, natIn: "spare" }));
  assert.deepEqual(actions(plan), ["replace aws.natGateway.main", "update aws.route.inner"]);
  assert.equal(plan.changes[0].order, "delete-first");
  assert.match(plan.warnings.join(), /outage/);
  assert.deepEqual(await project.outputs(), before);
  assert.deepEqual(refusals(project.cloud), []);
});

for (const answer of ["an error", "an empty list"]) {
  Deno.test(`an address that was released by hand leaves the code quietly, when AWS answers with ${answer}`, async () => {
    await using project = await startAwsProject();
    await project.deploy(() => aws.elasticIp("a", {}));
    await project.cloud.ec2.releaseAddress({ AllocationId: (await project.show("aws.elasticIp.a")).id });
    if (answer === "an error") {
      project.cloud.faults.fail(
        (call) => Object.values(call.params).includes("allocation-id"),
        "InvalidAllocationID.NotFound",
        { times: Infinity },
      );
    }
    assert.deepEqual(actions(await project.deploy(() => ({}))), ["forget aws.elasticIp.a"]);
  });
}

for (const code of ["InvalidAllocationID.NotFound", "AuthFailure"]) {
  Deno.test(`an address that is released between the plan and its step counts as deleted, despite ${code}`, async () => {
    await using project = await startAwsProject();
    await project.deploy(() => aws.elasticIp("a", {}));
    project.clock.advance(600_000);
    await using site = await project.open();
    const plan = await site.plan();
    await project.cloud.ec2.releaseAddress({ AllocationId: plan.changes[0].id });
    project.cloud.faults.fail("ReleaseAddress", code, { times: Infinity });
    await site.apply(plan, { allow: { delete: true } });
    assert.deepEqual([await site.list(), project.cloud.count("ReleaseAddress")], [[], 1]);
  });
}

Deno.test("a VPC that was deleted by hand is reported, and rebuilt", async () => {
  await using project = await startAwsProject();
  const code = () => aws.subnet("a", { vpc: aws.vpc("main", { cidrBlock: "10.0.0.0/16" }), cidrBlock: "10.0.0.0/24" });
  await project.deploy(code);
  await project.cloud.ec2.deleteSubnet({ SubnetId: (await project.show("aws.subnet.a")).id });
  await project.cloud.ec2.deleteVpc({ VpcId: (await project.show("aws.vpc.main")).id });
  const { drift } = await project.check(code);
  assert.deepEqual(drift.map(({ address, status }) => `${status} ${address}`).sort(), [
    "gone aws.subnet.a",
    "gone aws.vpc.main",
  ]);
  assert.deepEqual(actions(await project.deploy(code)), ["create aws.subnet.a", "create aws.vpc.main"]);
});

Deno.test("a new range for a VPC needs leave, and then rebuilds all inside it in a working order", async () => {
  await using project = await startAwsProject();
  project.cloud.faults.pending(1);
  await project.deploy(network);
  const { length } = await project.cloud.inventory();
  const moved = () => network({ base: "10.7" });
  const plan = await project.plan(moved);
  assert.throws(() => guard(plan, { delete: true }), { kind: "refused", message: /aws.vpc.main.*--allow-replace/ });
  assert.ok(plan.changes.every(({ action, address }) => action === "replace" && address !== "aws.elasticIp.nat"));
  await project.deploy(moved);
  assert.equal((await project.cloud.inventory()).length, length);
  await project.destroy();
  assert.deepEqual([await project.cloud.inventory(), refusals(project.cloud)], [[], []]);
});

Deno.test("two security groups name each other, and are created and destroyed", async () => {
  await using project = await startAwsProject();
  await project.deploy(() => {
    const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
    const web = aws.securityGroup("web", { vpc, egress: [{ protocol: "tcp", port: 5432, group: lazy(() => db) }] });
    const db = aws.securityGroup("db", { vpc, ingress: [{ protocol: "tcp", port: 5432, group: web }] });
    return web;
  });
  await project.destroy();
  assert.deepEqual([await project.cloud.inventory(), refusals(project.cloud)], [[], []]);
});

for (const groupName of [undefined, "web"]) {
  Deno.test(`a group in use is replaced without a stall, ${groupName ? "even under a fixed name" : "the new one first"}`, async () => {
    await using project = await startAwsProject();
    const code = (description: string) => () => {
      const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
      const web = aws.securityGroup("web", { vpc, description, groupName });
      return aws.securityGroup("db", { vpc, ingress: [{ protocol: "tcp", port: 5432, group: web }] });
    };
    await project.deploy(code("one"));
    assert.deepEqual(actions(await project.deploy(code("two"))), [
      "replace aws.securityGroup.web",
      "update aws.securityGroup.db",
    ]);
    const [create, repoint, remove] = [
      "create aws.securityGroup.web",
      "update ingress aws.securityGroup.db",
      "delete aws.securityGroup.web",
    ];
    const release = "release aws.securityGroup.web aws.securityGroup.db";
    assert.deepEqual(project.done(), groupName ? [release, remove, create, repoint] : [create, repoint, remove]);
    assert.deepEqual(refusals(project.cloud), []);
  });
}

Deno.test("a group's list is the whole truth, except for rules that are resources, and a rule can move between them", async () => {
  await using project = await startAwsProject();
  const ssh = { protocol: "tcp", port: 22, cidr: "10.0.0.0/8" };
  const code = (inline: boolean, alone: boolean) => () => {
    const securityGroup = aws.securityGroup("web", {
      vpc: aws.vpc("main", { cidrBlock: "10.0.0.0/16" }),
      ingress: inline ? [ssh] : [],
    });
    return [securityGroup, alone && aws.securityGroupRule("ssh", { securityGroup, ...ssh })];
  };
  await project.deploy(code(false, true));
  const { id: GroupId } = await project.show("aws.securityGroup.web");
  await project.cloud.ec2.authorizeSecurityGroupIngress({
    GroupId,
    IpProtocol: "tcp",
    FromPort: 23,
    ToPort: 23,
    CidrIp: "0.0.0.0/0",
  });
  await project.deploy(code(false, true));
  const ports = async () =>
    (await project.cloud.ec2.describeSecurityGroups({ GroupIds: [GroupId!] })).SecurityGroups![0].IpPermissions!.map((
      p,
    ) => p.FromPort);
  assert.deepEqual(await ports(), [22]);
  await assert.rejects(project.plan(code(true, true)), /both need the same rule/);
  await project.deploy(code(true, false));
  await project.deploy(code(false, true));
  assert.deepEqual([await ports(), refusals(project.cloud)], [[22], []]);
});

Deno.test("a secondary block is added before its subnet, and removed after it", async () => {
  await using project = await startAwsProject();
  const code = (extra: boolean) => () => {
    const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16", secondaryCidrBlocks: extra ? ["10.1.0.0/16"] : [] });
    return [vpc, extra && aws.subnet("a", { vpc, cidrBlock: "10.1.0.0/24" })];
  };
  await project.deploy(code(true));
  await project.deploy(code(false));
  assertOrder(project.done(), ["delete aws.subnet.a", "update blocks aws.vpc.main"]);
});

Deno.test("a route that somebody else made is not taken over, except by adopt", async () => {
  await using project = await startAwsProject();
  const code = (options?: ResourceOptions<never>) => () => {
    const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
    const [routeTable, target] = [aws.routeTable("main", { vpc }), aws.internetGateway("main", { vpc })];
    return [routeTable, target, options && aws.route("out", { routeTable, destination: "0.0.0.0/0", target }, options)];
  };
  await project.deploy(code());
  const [table, gateway] = [await project.show("aws.routeTable.main"), await project.show("aws.internetGateway.main")];
  await project.cloud.ec2.createRoute({
    RouteTableId: table.id,
    DestinationCidrBlock: "0.0.0.0/0",
    GatewayId: gateway.id,
  });
  await assert.rejects(project.apply(code({})), /exists already.*adopt: true/);
  assert.deepEqual(actions(await project.deploy(code({ adopt: true }))), ["adopt aws.route.out"]);
});

Deno.test("all that is wrong with a deployment is reported at once, with its place, before any call", async () => {
  await using project = await startAwsProject();
  const error = await project.plan(() => {
    const vpc = aws.vpc("main", { cidrBlock: "10.0.0.9/16", enableDnsHostname: true } as never);
    const subnet = aws.subnet("a", { vpc, cidrBlock: "10.0.0/24" });
    return [
      aws.securityGroup("web", { vpc, ingress: [{ protocol: "tcp", cidr: "0.0.0.0/0" }] }),
      aws.routeTable("main", { vpc: subnet as never }),
      aws.routeTable("main", { vpc, tags: { "aws:x": "y" } }),
    ];
  }).catch((error) => error);
  for (
    const expected of [
      /aws.vpc.main: cidrBlock: .*"10.0.0.0\/16".*vpc_test.ts:\d+/,
      /aws.vpc.main: enableDnsHostname: .*Did you mean "enableDnsHostnames"/,
      /aws.subnet.a: cidrBlock: Takes an IPv4 CIDR block/,
      /aws.securityGroup.web: ingress\[0\]: A tcp rule takes port/,
      /aws.routeTable.main: vpc: Takes aws.vpc, but was given aws.subnet.a/,
      /aws.routeTable.main: The name is taken/,
      /aws.routeTable.main: tags.aws:x: /,
    ]
  ) assert.match(error.message, expected);
  assert.equal(project.cloud.calls.length, 0);
});
