// `davit import` on state that OpenTofu wrote, and on 1,000 objects. `deno task test:import` runs it.
import { join } from "node:path";
import { openTofu } from "../bench/tools.ts";
import { startImport } from "../cli/import_support.ts";
import { assert } from "../harness/assert.ts";
import { type Aws, startAws } from "../harness/aws/mod.ts";
import { startCli, succeeded } from "../harness/cli.ts";

async function measured<T>(what: string, aws: Aws, work: () => Promise<T>): Promise<T> {
  aws.calls.length = 0;
  const start = performance.now();
  const result = await work();
  console.log(`${what}: ${((performance.now() - start) / 1000).toFixed(1)} s, ${aws.calls.length} calls`);
  return result;
}

const changes = (aws: Aws) => aws.calls.filter(({ mutating }) => mutating).map(({ action }) => action);

Deno.test("state that OpenTofu wrote becomes a module that only adopts", async () => {
  await using aws = await startAws();
  const source = (path: string) => [path, Deno.readTextFileSync(join(import.meta.dirname!, "workload", path))];
  const files = Object.fromEntries(["main.tf", "network/main.tf"].map(source));
  const tool = await openTofu({ files: { opentofu: files }, vars: () => [] });
  await using tofu = await startCli({ files, env: { ...aws.env, ...tool.env!(aws) } });
  await tool.prepare(tofu);
  succeeded(await tofu.spawn([], { program: tool.command("create") }).result);

  await using cli = await startImport(aws.env);
  const state = tofu.folder.at("terraform.tfstate");
  const { stderr } = await measured("import", aws, () => cli.ok("import", "terraform", state, "--out", "deploy.ts"));
  assert.deepEqual(changes(aws), []);
  assert.match(stderr, /^Skipped:\n.*data source.*\n +data\.aws_vpc\.home\n\n/);
  assert.doesNotMatch(cli.read("deploy.ts"), /dummy/);
  await cli.vet("fmt", "lint", "check");

  const secrets = {
    KEY_VALUE: "dummy-key",
    MAIL_VALUE: "dummy-mail",
    WEB_0_USER_DATA: "dummy-script",
    WEB_1_USER_DATA: "dummy-script",
  };
  for (const [variable, value] of Object.entries(secrets)) Deno.env.set(variable, value);
  assert.equal((await cli.adoptAll()).length, 30);
  assert.deepEqual(changes(aws).filter((action) => !action.includes("Tag")), []);
});

Deno.test("1,000 objects are imported in one run", async () => {
  await using aws = await startAws();
  const { ec2 } = aws;
  const vpcs: string[] = [];
  // Twenty objects in each.
  for (let n = 0; n < 50; n++) {
    const VpcId = (await ec2.createVpc({ CidrBlock: `10.${n}.0.0/16` })).Vpc!.VpcId!;
    const GatewayId = (await ec2.createInternetGateway({})).InternetGateway!.InternetGatewayId;
    await ec2.attachInternetGateway({ VpcId, InternetGatewayId: GatewayId });
    const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable!;
    await ec2.createRoute({ RouteTableId, GatewayId, DestinationCidrBlock: "0.0.0.0/0" });
    for (let i = 0; i < 6; i++) {
      const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock: `10.${n}.${i}.0/24` })).Subnet!;
      await ec2.associateRouteTable({ RouteTableId, SubnetId });
    }
    for (const GroupName of "abcd") await ec2.createSecurityGroup({ VpcId, GroupName, Description: "A group" });
    vpcs.push(VpcId);
  }

  await using cli = await startImport(aws.env);
  await measured("import", aws, () => cli.ok("import", "aws", ...vpcs, "--out", "deploy.ts"));
  assert.deepEqual(changes(aws), []);
  assert.ok(aws.calls.length < 200, "only a VPC's two DNS settings may cost a call for each object");
  await cli.vet("fmt", "check");
  assert.equal((await measured("plan, apply and plan", aws, () => cli.adoptAll())).length, 1000);
});
