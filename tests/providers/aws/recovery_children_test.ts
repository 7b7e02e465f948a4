// `state recover` and the objects that carry no mark, once the code no longer says where they are.
import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { IMAGE, OTHER_IMAGE } from "../../harness/aws/mod.ts";
import { actions, type Code } from "../../harness/project.ts";
import { startAwsProject } from "./support.ts";

type Project = Awaited<ReturnType<typeof startAwsProject>>;

function network() {
  const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
  const subnet = aws.subnet("a", { vpc, cidrBlock: "10.0.0.0/24", availabilityZone: "us-east-1a" });
  return { vpc, subnet };
}

const server = (image: string, subnet: ReturnType<typeof aws.subnet>) =>
  aws.instance("web", { image, instanceType: "t3.micro", subnet });

/** Deploys `before`, and applies `after` until `call` fails. Returns the ids that `before` had made, by address. */
async function interrupt(project: Project, before: Code, after: Code, call: string) {
  await project.deploy(before);
  await using site = await project.open();
  const ids = new Map((await site.list()).map(({ address, id }) => [address, id!]));
  project.cloud.faults.fail(call, "UnauthorizedOperation");
  await assert.rejects(project.apply(after), /UnauthorizedOperation/);
  return ids;
}

async function unrecovered(project: Project, code: Code) {
  await using site = await project.open(code, { state: ":memory:" });
  return (await site.recoverState()).unrecovered;
}

Deno.test("a route of a replaced table is named, though the code has given it another destination", async () => {
  await using project = await startAwsProject();
  const code = (cidrBlock: string, destination: string) => () => {
    const vpc = aws.vpc("main", { cidrBlock });
    const routeTable = aws.routeTable("main", { vpc });
    return [aws.route("out", { routeTable, destination, target: aws.internetGateway("main", { vpc }) })];
  };
  const after = code("10.1.0.0/16", "8.8.0.0/16");
  await project.deploy(code("10.0.0.0/16", "0.0.0.0/0"));
  const { id } = await project.show("aws.route.out");
  project.cloud.faults.fail("CreateRoute", "UnauthorizedOperation");
  await assert.rejects(project.apply(after), /UnauthorizedOperation/);
  const named = (await unrecovered(project, after)).filter((each) => each.id);
  assert.deepEqual(named.map((each) => [each.address, each.id]), [["aws.route", id]]);
  assert.match(named[0].reason, /belongs to the old aws.routeTable.main/);
});

Deno.test("the target of a replaced instance is recovered, and is named if its port has changed too", async () => {
  const code = (image: string, port: number) => () => {
    const { vpc, subnet } = network();
    const targetGroup = aws.targetGroup("web", { vpc, protocol: "HTTP", port: 80, deregistrationDelay: "1s" });
    return [aws.targetAttachment("web", { targetGroup, target: server(image, subnet), port })];
  };
  await using project = await startAwsProject();
  const ids = await interrupt(project, code(IMAGE, 80), code(OTHER_IMAGE, 80), "DeregisterTargets");
  await using site = await project.open(code(OTHER_IMAGE, 80), { state: ":memory:" });
  assert.deepEqual((await site.recoverState()).unrecovered, []);
  assert.deepEqual(actions(await site.plan()), ["delete aws.instance.web", "delete aws.targetAttachment.web"]);

  const left = await unrecovered(project, code(OTHER_IMAGE, 81));
  assert.ok(left.some(({ id }) => id === ids.get("aws.targetAttachment.web")), JSON.stringify(left));
});

Deno.test("every kind of child is named when the code has moved it, and none when it has not", async () => {
  await using project = await startAwsProject();
  const code = (n: 0 | 1) => () => {
    const { vpc, subnet } = network();
    const instance = server(IMAGE, subnet);
    const two = <T>(make: (name: string, i: number) => T) => ["x", "y"].map(make);
    const subnets = two((name, i) => aws.subnet(name, { vpc, cidrBlock: `10.0.${i + 1}.0/24` }));
    const volumes = two((name) => aws.volume(name, { size: 1, availabilityZone: "us-east-1a" }));
    const interfaces = two((name) => aws.networkInterface(name, { subnet }));
    const addresses = two((name) => aws.elasticIp(name, {}));
    const routeTable = aws.routeTable("main", { vpc });
    const launchTemplate = aws.launchTemplate("web", { image: IMAGE, instanceType: "t3.micro" });
    const group = aws.autoScalingGroup("web", { launchTemplate, subnets: [subnet], minSize: 0, maxSize: 1 });
    const zone = aws.hostedZone("main", { name: "example.com" });
    return [subnets, volumes, interfaces, addresses, [
      aws.route("it", { routeTable, destination: `8.${n}.0.0/16`, target: aws.internetGateway("main", { vpc }) }),
      aws.routeTableAssociation("it", { routeTable, subnet: subnets[n] }),
      aws.volumeAttachment("it", { instance, volume: volumes[n], device: "/dev/sdf" }),
      aws.networkInterfaceAttachment("it", { instance, networkInterface: interfaces[n] }),
      aws.elasticIpAssociation("it", { instance, elasticIp: addresses[n] }),
      aws.dnsRecord("it", { zone, name: `www${n}.example.com`, values: ["192.0.2.1"] }),
      aws.scalingPolicy("it", {
        autoScalingGroup: group,
        targetValue: 50,
        metric: n ? "ASGAverageNetworkIn" : undefined,
      }),
    ]];
  };
  await project.deploy(code(0));
  assert.deepEqual(await unrecovered(project, code(0)), []);
  await using site = await project.open();
  const children = (await site.list()).filter(({ address }) => address.endsWith(".it"));
  assert.deepEqual(
    (await unrecovered(project, code(1))).flatMap(({ address, id }) => id ? `${address} ${id}` : []).sort(),
    children.map(({ type, id }) => `${type} ${id}`).sort(),
  );
});
