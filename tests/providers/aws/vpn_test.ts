import { secret } from "davit";
import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { actions, assertOrder } from "../../harness/project.ts";
import { startAwsProject } from "./support.ts";

type Extra = Partial<Parameters<typeof aws.vpnConnection>[1]>;
const Type = "ipsec.1";

function site(extra: Extra = {}, ipAddress = "192.0.2.1") {
  const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
  const vpn = aws.vpnConnection("office", {
    customerGateway: aws.customerGateway("office", { ipAddress }),
    vpnGateway: aws.vpnGateway("main", { vpc }),
    ...extra,
  });
  const { tunnel1Address, tunnel2Address, tunnel1PreSharedKey, tunnel2PreSharedKey } = vpn;
  return { tunnel1Address, tunnel2Address, tunnel1PreSharedKey, tunnel2PreSharedKey };
}

Deno.test("a customer gateway that looks like ours is never taken over, even one that lists do not show yet", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const theirs = await cloud.ec2.createCustomerGateway({ Type, IpAddress: "192.0.2.1", BgpAsn: 65000 });
  const id = theirs.CustomerGateway!.CustomerGatewayId!;
  const before = await cloud.inventory();
  const code =
    (props = {}, options = {}) => () => [aws.customerGateway("a", { ipAddress: "192.0.2.1", ...props }, options)];

  await assert.rejects(project.apply(code()), new RegExp(`${id} exists already.*adopt: true`));
  assert.equal(cloud.count("CreateCustomerGateway"), 0);
  cloud.faults.rewrite<{ CustomerGateways: [] }>("DescribeCustomerGateways", (reply) => reply.CustomerGateways = [], {
    times: 3,
  });
  await assert.rejects(project.apply(code()), new RegExp(`${id} exists already`));
  assert.equal(cloud.count("CreateCustomerGateway"), 1);
  await project.deploy(code({ deviceName: "second" }));
  await project.destroy();
  assert.deepEqual(await cloud.inventory(), before);

  assert.deepEqual(actions(await project.deploy(code({}, { adopt: true }))), ["adopt aws.customerGateway.a"]);
});

Deno.test("a VPN between the same gateways is never taken over", async () => {
  await using project = await startAwsProject();
  const { cloud, cloud: { ec2 } } = project;
  const { CustomerGatewayId } = (await ec2.createCustomerGateway({ Type, IpAddress: "192.0.2.1" })).CustomerGateway!;
  const { VpnGatewayId } = (await ec2.createVpnGateway({ Type })).VpnGateway!;
  await ec2.createVpnConnection({ Type, CustomerGatewayId, VpnGatewayId });
  const before = await cloud.inventory();
  const code = () => [aws.vpnConnection("a", { customerGateway: CustomerGatewayId!, vpnGateway: VpnGatewayId! })];

  await assert.rejects(project.apply(code), /vpn-\w+ exists already/);
  cloud.faults.rewrite<{ VpnConnections: [] }>("DescribeVpnConnections", (reply) => reply.VpnConnections = [], {
    times: 3,
  });
  await assert.rejects(project.apply(code), /vpn-\w+ exists already/);
  assert.equal(cloud.count("CreateVpnConnection"), 1);
  await project.destroy();
  assert.deepEqual(await cloud.inventory(), before);
});

Deno.test("tunnel keys, given or chosen, are in no plan, event, error or stored text", async () => {
  await using project = await startAwsProject();
  const seen: unknown[] = [await project.deploy(() => site({ tunnel2PreSharedKey: "given_key_1" })), ...project.events];
  const { tunnel1PreSharedKey: chosen, tunnel2PreSharedKey: given } = await project.outputs();
  assert.equal(given, "given_key_1");
  assert.match(String(chosen), /^k\w{24}$/);
  const { outputs } = await project.show("aws.vpnConnection.office");
  assert.match(String(outputs.customerGatewayConfiguration), /given_key_1/);

  const rotated = () => site({ tunnel1PreSharedKey: secret("given_key_2"), tunnel2PreSharedKey: "given_key_3" });
  project.cloud.faults.fail("ModifyVpnTunnelOptions", {
    code: "InvalidParameterValue",
    message: `given_key_2 ${chosen}`,
  });
  seen.push(String(await project.apply(rotated).catch((error) => error)), ...project.events);
  assert.match(JSON.stringify(seen), /InvalidParameterValue/);
  seen.push(await project.check(rotated), await project.plan(rotated));
  const bad = await project.plan(() => site({ tunnel1PreSharedKey: "given_key 4" })).catch(String);
  assert.match(String(bad), /tunnel1PreSharedKey.*8 to 64/s);
  for (const step of [() => {}, () => project.deploy(rotated)]) {
    seen.push(await step(), ...project.events);
    await using opened = await project.open();
    seen.push(await opened.exportState(), Deno.inspect(await opened.show("aws.vpnConnection.office"), { depth: 9 }));
    seen.push(Deno.inspect(await opened.outputs()));
  }
  assert.doesNotMatch(JSON.stringify([seen, bad]), new RegExp(`given_key|${chosen}|pre_shared_key`));
});

Deno.test("each tunnel keeps its identity, in whatever order AWS lists them, and they change one at a time", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  cloud.faults.pending(2);
  const tunnel2 = { startupAction: "start" as const, ikeVersions: ["ikev2" as const] };
  await project.deploy(() => site({ tunnel2 }));
  const { tunnel1Address, tunnel2Address } = await project.outputs();
  const changes = () =>
    cloud.calls.filter(({ action }) => action === "ModifyVpnTunnelOptions").map(({ params, error }) => [
      params.VpnTunnelOutsideIpAddress,
      params["TunnelOptions.StartupAction"],
      error,
    ]);
  assert.deepEqual(changes(), []);

  await project.deploy(() => site({ tunnel1: tunnel2 }));
  assert.deepEqual(changes(), [[tunnel1Address, "start", undefined], [tunnel2Address, "add", undefined]]);
  assert.partialDeepStrictEqual(await project.outputs(), { tunnel1Address, tunnel2Address });

  await project.deploy(() => site({ tunnel1: tunnel2, tunnel2: { startupAction: "add" } }));
  assert.equal(changes().length, 2, "spelling out what a tunnel has must not take it down");
});

Deno.test("an office that moves keeps its VPN, and so does a move to a transit gateway", async () => {
  await using project = await startAwsProject();
  const routed = { staticRoutesOnly: true, staticRoutes: ["192.168.0.0/24"] };
  await project.deploy(() => site(routed));
  const before = await project.outputs();

  await project.deploy(() => site(routed, "192.0.2.2"));
  assertOrder(project.cloud.calls.map(({ action }) => action), [
    "CreateCustomerGateway",
    "CreateCustomerGateway",
    "ModifyVpnConnection",
    "DeleteCustomerGateway",
  ]);
  const transitGateway = (await project.cloud.ec2.createTransitGateway({})).TransitGateway!.TransitGatewayId!;
  const moved = () => {
    const customerGateway = aws.customerGateway("office", { ipAddress: "192.0.2.2" });
    return [aws.vpnConnection("office", { customerGateway, transitGateway, staticRoutesOnly: true })];
  };
  await project.deploy(moved);
  await project.deploy(() => site(routed, "192.0.2.2"));
  assert.deepEqual(await project.outputs(), before);
});

Deno.test("a VPN gateway that was detached is attached again, with its propagation", async () => {
  await using project = await startAwsProject();
  const code = () => {
    const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
    const { id } = aws.vpnGateway("main", { vpc, propagateTo: [aws.routeTable("main", { vpc })] });
    return { VpcId: vpc.id, VpnGatewayId: id };
  };
  await project.deploy(code);
  const before = await project.cloud.inventory();
  await project.cloud.ec2.detachVpnGateway(await project.outputs() as { VpcId: string; VpnGatewayId: string });
  assert.deepEqual(actions(await project.deploy(code)), ["update aws.vpnGateway.main"]);
  assert.deepEqual(await project.cloud.inventory(), before);
});
