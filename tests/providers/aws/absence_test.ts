// What counts as gone, and reads that must work in a large account or while a zone is down.
import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { IMAGE } from "../../harness/aws/mod.ts";
import { actions } from "../../harness/project.ts";
import { startAwsProject } from "./support.ts";

const network = () => {
  const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
  return { vpc, subnet: aws.subnet("a", { vpc, cidrBlock: "10.0.0.0/24" }) };
};

Deno.test("another object's not-found code is waited out, and never means that this one is gone", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  await project.deploy(() => aws.elasticIp("nat", {}));
  const lasting = cloud.faults.fail("ReleaseAddress", "InvalidNetworkInterfaceID.NotFound", { times: Infinity });
  await assert.rejects(project.destroy(), /InvalidNetworkInterfaceID.NotFound/);
  lasting.remove();
  cloud.faults.fail("DescribeAddresses", "InvalidNetworkInterfaceID.NotFound");
  project.clock.advance(10 * 60_000);
  await assert.rejects(project.plan(() => ({})), /DescribeAddresses: InvalidNetworkInterfaceID.NotFound/);
  cloud.faults.fail("ReleaseAddress", "InvalidNetworkInterfaceID.NotFound", { times: 2 });
  await project.destroy();
  assert.deepEqual(await cloud.inventory(), []);
});

Deno.test("a delete that meets its own not-found succeeds at once, however young the id", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  await project.deploy(() => aws.targetGroup("app", { vpc: network().vpc, protocol: "HTTP", port: 80 }));
  cloud.faults.fail("DeleteTargetGroup", "TargetGroupNotFound", { forward: true, times: Infinity });
  cloud.faults.fail("DeleteVpc", "InvalidVpcID.NotFound", { forward: true, times: Infinity });
  await project.destroy();
  assert.deepEqual([cloud.count("DeleteTargetGroup"), cloud.count("DeleteVpc")], [1, 1]);
});

Deno.test("a new parent that is not visible yet does not pass for a finished delete", async () => {
  await using project = await startAwsProject();
  const code = (routed: boolean) => () => {
    const { vpc } = network();
    const [routeTable, target] = [aws.routeTable("main", { vpc }), aws.internetGateway("main", { vpc })];
    return [routeTable, target, routed && aws.route("out", { routeTable, destination: "0.0.0.0/0", target })];
  };
  await project.deploy(code(true));
  project.cloud.faults.fail("DeleteRoute", "InvalidRouteTableID.NotFound");
  await project.apply(code(false));
  assert.equal(project.cloud.count("DeleteRoute"), 2);
});

Deno.test("listings ask for pages, and instances are read by id while listing them fails", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const code = () => {
    const { subnet } = network();
    const instances = ["a", "b"].map((name) => aws.instance(name, { image: IMAGE, instanceType: "t3.micro", subnet }));
    return [instances, aws.networkInterface("spare", { subnet })];
  };
  await project.deploy(code);
  const listings = cloud.calls.filter(({ action }) =>
    /^Describe(Vpcs|Subnets|Instances|NetworkInterfaces)$/.test(action)
  );
  assert.deepEqual(listings.filter(({ params }) => !params.MaxResults), []);

  await cloud.ec2.terminateInstances({ InstanceIds: [(await project.show("aws.instance.b")).id!] });
  project.clock.advance(10 * 60_000);
  const outage = cloud.faults.fail(
    ({ action, params }) => action === "DescribeInstances" && !params["InstanceId.1"],
    "Unavailable",
    { times: Infinity },
  );
  assert.deepEqual(actions(await project.plan(code)), ["create aws.instance.b"]);
  assert.ok(outage.hits > 0);

  // Nor is an instance that state has lost made twice meanwhile.
  await using site = await project.open(code);
  await site.forget(["aws.instance.a"]);
  await assert.rejects(site.plan(), /aws.instance.a: i-\w+ carries this deployment's mark/);
});
