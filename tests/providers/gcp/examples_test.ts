import { open } from "davit";
import * as web from "../../../examples/gcp/deploy.ts";
import * as twoClouds from "../../../examples/two-clouds/deploy.ts";
import { assert } from "../../harness/assert.ts";
import { startAws } from "../../harness/aws/mod.ts";
import { actions } from "../../harness/project.ts";
import { start } from "./support.ts";

Deno.test("the Google example deploys, plans with one list a type, takes a new image and leaves nothing", async () => {
  await using site = await start();
  async function apply(version: number, destroy = false) {
    await using opened = await open(web, { ...site.options, vars: { archive: `gs://images/web-${version}.tar.gz` } });
    const plan = await opened.plan({ destroy });
    await opened.apply(plan, { allow: { replace: true, delete: true } });
    return { plan, outputs: await opened.outputs() };
  }
  const { outputs } = await apply(1);
  assert.equal(outputs.url, `http://${(await site.live("gcp.address.web")).address}/`);
  assert.equal((await site.live("gcp.instanceGroup.web")).members.length, 2);

  site.sent();
  assert.deepEqual((await apply(1)).plan.changes, []);
  const types = "addresses backendServices firewalls forwardingRules healthChecks images instanceGroups instances " +
    "listInstances networks routers subnetworks";
  assert.deepEqual(site.cloud.calls.map(({ path }) => path.split("/").at(-1)).sort(), types.split(" "));

  assert.deepEqual(actions((await apply(2)).plan), [
    "replace gcp.image.web",
    "replace gcp.instance.a",
    "replace gcp.instance.b",
    "update gcp.instanceGroup.web",
  ]);
  await apply(2, true);
  assert.deepEqual(site.cloud.inventory(), {});
  assert.deepEqual(site.cloud.mutations().filter(({ status }) => status !== 200), []);
});

Deno.test("the two-clouds example hands each cloud's address to the other in one apply", async () => {
  await using site = await start();
  await using amazon = await startAws({ region: "eu-west-1" });
  const before = await amazon.inventory();
  await using opened = await open(twoClouds, { ...site.options, env: { ...site.env, ...amazon.env } });
  await opened.apply(await opened.plan());
  assert.deepEqual((await opened.plan()).changes, []);

  const { Addresses } = await amazon.ec2.describeAddresses();
  assert.deepEqual((await site.live("gcp.firewall.from-aws")).sourceRanges, [`${Addresses![0].PublicIp}/32`]);
  const GroupIds = [(await site.show("aws.securityGroup.from-google")).id!];
  const [{ IpPermissions }] = (await amazon.ec2.describeSecurityGroups({ GroupIds })).SecurityGroups!;
  assert.equal(IpPermissions![0].IpRanges![0].CidrIp, `${(await site.live("gcp.address.egress")).address}/32`);

  await opened.destroy();
  assert.deepEqual([await amazon.inventory(), site.cloud.inventory()], [before, {}]);
});
