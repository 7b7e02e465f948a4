import { createServer } from "node:net";
import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { actions, startProject } from "../../harness/project.ts";
import { startAwsProject } from "./support.ts";

const one = () => aws.vpc("main", { cidrBlock: "10.0.0.0/16" });

Deno.test("a create whose socket closes is not sent again by the runtime, though reads keep theirs alive", async () => {
  // Only a raw socket can hang up on a connection that was kept alive.
  const seen: { action: string; socket: number }[] = [];
  let sockets = 0;
  const server = createServer((socket) => {
    const number = ++sockets;
    socket.on("error", () => {}).on("data", (data) => {
      if (String(data).includes("TagFilters")) return socket.write("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}");
      const action = /Action=(\w+)/.exec(String(data))?.[1];
      if (!action) return;
      const isSearch = /Name=tag%3Adavit%3Aowner/.test(String(data));
      if (!isSearch) seen.push({ action, socket: number });
      const bodies: Record<string, string> = {
        GetCallerIdentity:
          "<R><GetCallerIdentityResult><Account>123456789012</Account><Arn>arn:aws:iam::1:root</Arn></GetCallerIdentityResult></R>",
        AllocateAddress: "<R><allocationId>eipalloc-1</allocationId><publicIp>192.0.2.1</publicIp></R>",
        // The look-up finds what the lost create made.
        DescribeVpcs:
          `<R><vpcSet><item><vpcId>vpc-1</vpcId><state>available</state><tagSet><item><key>davit:token</key><value>${
            /Value\.1=([\w-]+)/.exec(String(data))?.[1]
          }</value></item></tagSet></item></vpcSet></R>`,
      };
      const body = isSearch ? "<R></R>" : bodies[action];
      if (body) {
        socket.write(`HTTP/1.1 200 OK\r\nConnection: keep-alive\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
      } else socket.destroy();
    });
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  await using _ = server;
  const endpoint = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  await using project = await startProject({
    env: {
      AWS_REGION: "us-east-1",
      AWS_ENDPOINT_URL: endpoint,
      AWS_ACCESS_KEY_ID: "dummy",
      AWS_SECRET_ACCESS_KEY: "dummy",
    },
  });
  await project.apply(() => aws.vpc("main", { cidrBlock: "10.0.0.0/16" }, { dependsOn: [aws.elasticIp("first", {})] }));

  const socketsOf = (action: string) => seen.filter((call) => call.action === action).map(({ socket }) => socket);
  assert.equal(socketsOf("CreateVpc").length, 1);
  assert.notDeepEqual(socketsOf("CreateVpc"), socketsOf("AllocateAddress"));
  assert.deepEqual([socketsOf("DescribeVpcs").length, new Set(socketsOf("DescribeVpcs")).size], [2, 1]);
  assert.equal((await project.show("aws.vpc.main")).id, "vpc-1");
});

Deno.test("a create that failed on the server's side is looked up, and sent again only if it made nothing", async () => {
  for (const forward of [true, false]) {
    await using project = await startAwsProject();
    project.cloud.faults.fail("CreateVpc", "InternalError", { forward });
    await project.deploy(one);
    assert.deepEqual([
      project.cloud.count("CreateVpc"),
      (await project.cloud.inventory()).filter((line) => line.startsWith("vpc ")).length,
    ], [
      forward ? 1 : 2,
      1,
    ]);
  }
});

Deno.test("a read that is forbidden fails the plan, and never means absent", async () => {
  await using project = await startAwsProject();
  await project.deploy(one);
  project.cloud.faults.fail("DescribeVpcs", "UnauthorizedOperation");
  await assert.rejects(project.plan(one), /aws.vpc.main: DescribeVpcs: UnauthorizedOperation/);
});

Deno.test("an object whose mark was removed is still found, and marked again", async () => {
  await using project = await startAwsProject();
  await project.deploy(one);
  await project.cloud.ec2.deleteTags({
    Resources: [(await project.show("aws.vpc.main")).id!],
    Tags: [{ Key: "davit:owner" }],
  });
  assert.deepEqual((await project.deploy(one)).changes.map(({ action }) => action), ["update"]);
});

Deno.test("another region, account or endpoint is an error, and never an empty cloud", async () => {
  await using project = await startAwsProject();
  await using other = await startAwsProject();
  await project.deploy(one);
  const planIn = async (env: Record<string, string>, code: () => unknown) => {
    await using site = await project.open(code, { env });
    return await site.plan();
  };
  const west = project.cloud.at({ region: "eu-west-1" }).env;
  await assert.rejects(planIn(west, one), /lives in 123456789012 us-east-1.*lead to 123456789012 eu-west-1/);
  assert.deepEqual(actions(await planIn(west, () => ({}))), ["delete aws.vpc.main"]);
  for (const env of [project.cloud.at({ account: "210987654321" }).env, other.cloud.env]) {
    for (const code of [one, () => ({})]) await assert.rejects(planIn(env, code), /lives in 123456789012 us-east-1/);
  }
});

Deno.test("children take their parent's provider, default tags apply, and references do not cross regions", async () => {
  await using project = await startAwsProject();
  const provider = aws.config({ region: "eu-west-1", defaultTags: { Team: "web", Tier: "any" } });
  const west = () =>
    aws.routeTable("west", { vpc: aws.vpc("west", { cidrBlock: "10.0.0.0/16" }, { provider }), tags: { Tier: "1" } });
  await project.deploy(west);
  const table = await project.show("aws.routeTable.west");
  assert.deepEqual([table.location.region, table.props.tags], ["eu-west-1", { Team: "web", Tier: "1" }]);
  await assert.rejects(
    project.plan(() =>
      aws.routeTableAssociation("a", {
        routeTable: west(),
        subnet: aws.subnet("a", { vpc: one(), cidrBlock: "10.0.0.0/24" }),
      })
    ),
    /routeTable: aws.routeTable.west is in \d+ eu-west-1/,
  );
  await project.destroy();
  assert.deepEqual(await project.cloud.inventory(), []);
});

Deno.test("a role is assumed, and credentials for another account than the named one are refused", async () => {
  await using project = await startAwsProject();
  const code = (settings: object) => () =>
    aws.vpc("main", { cidrBlock: "10.0.0.0/16" }, { provider: aws.config(settings) });
  await assert.rejects(
    project.plan(code({ account: "210987654321" })),
    /are for account 123456789012, but aws.config\(\) names 2109/,
  );
  await project.apply(code({ assumeRole: "arn:aws:iam::123456789012:role/deployer" }));
  const keyOf = (action: string) => project.cloud.calls.find((call) => call.action === action)!.accessKey;
  assert.equal(project.cloud.count("AssumeRole"), 1);
  assert.notEqual(keyOf("CreateVpc"), keyOf("AssumeRole"));
});
