// What `davit import` must not write: secrets, another deployment's objects, and a module that drops adopted ones.
import { SSM } from "@aws-sdk/client-ssm";
import { gzipSync } from "node:zlib";
import { OWNER_TAG } from "../../providers/aws/core/tags.ts";
import { assert } from "../harness/assert.ts";
import { network, ONE_INSTANCE } from "../harness/aws/fixtures.ts";
import { startAws } from "../harness/aws/mod.ts";
import { startImport, stateOf, tf, withVariables } from "./import_support.ts";
import { assertFails } from "./support.ts";

Deno.test("import writes no user data and no plain credential, unless it is told to keep text", async () => {
  await using aws = await startAws();
  await using cli = await startImport(aws.env);
  const { SubnetId } = await network(aws);
  const launch = async (UserData: string) =>
    (await aws.ec2.runInstances({ ...ONE_INSTANCE, SubnetId, UserData })).Instances![0].InstanceId;
  const [script, zipped] = ["#!/bin/sh\nmysql -phunter2\n", gzipSync("hunter3").toBase64()];
  await aws.client(SSM).putParameter({ Name: "/db/password", Type: "String", Value: "hunter4" });
  cli.write(
    "terraform.tfstate",
    stateOf(
      tf("aws_instance.web", { id: await launch(btoa(script)) }),
      tf("aws_instance.zipped", { id: await launch(zipped) }),
      tf("aws_instance.telling", { id: await launch(btoa("TOKEN=hunter5")) }),
      tf("aws_ssm_parameter.db", { name: "/db/password" }),
    ),
  );

  const { stdout: kept } = await cli.ok("import", "terraform", "terraform.tfstate", "--keep-text");
  assert.deepEqual(kept.match(/hunter\d|fromBase64\)/g)!.sort(), ["fromBase64)", "hunter2", "hunter4"]);

  const { stderr } = await cli.ok("import", "terraform", "terraform.tfstate", "--out", "deploy.ts");
  assert.doesNotMatch(cli.read("deploy.ts") + stderr, /hunter|H4sI/);
  assert.match(stderr, /seems to hold a credential.*\n +aws_ssm_parameter\.db/);
  assert.match(stderr, /WEB_USER_DATA: .*, with its final line break/);
  assert.match(stderr, /ZIPPED_USER_DATA: .*, in base64/);
  await cli.vet("fmt");
  using _ = withVariables({ WEB_USER_DATA: script, ZIPPED_USER_DATA: zipped, TELLING_USER_DATA: "TOKEN=hunter5" });
  assert.equal((await cli.adoptAll()).length, 3);
  assert.doesNotMatch((await cli.ok("state", "export")).stdout, /hunter|"base64"/);
});

Deno.test("a second import neither drops what the first adopted nor takes what is inside it", async () => {
  await using aws = await startAws();
  await using cli = await startImport(aws.env);
  const { RouteTableId, InternetGatewayId: GatewayId, GroupId } = await network(aws);
  await aws.ec2.createRoute({ RouteTableId, GatewayId, DestinationCidrBlock: "0.0.0.0/0" });
  const table = tf("aws_route_table.main", { id: RouteTableId, route: [{ cidr_block: "0.0.0.0/0" }] });
  const importTo = (file: string) => cli.run("import", "terraform", "terraform.tfstate", "--out", file);
  cli.write("terraform.tfstate", stateOf(table));
  await importTo("deploy.ts");
  assert.equal((await cli.adoptAll()).length, 2);
  const first = cli.read("deploy.ts");

  cli.write("terraform.tfstate", stateOf(table, tf("aws_security_group.web", { id: GroupId })));
  assertFails(await importTo("deploy.ts"), 1, /deploy.ts adopts rtb-.*which this import leaves out/);
  assert.equal(cli.read("deploy.ts"), first);
  assert.match((await importTo("more.ts")).stderr, /inside an object of another deployment[^]*Wrote 1 resource/);
});

Deno.test("a route is not imported out of another deployment's table, even if the table is not named", async () => {
  await using aws = await startAws();
  await using cli = await startImport(aws.env);
  const { RouteTableId, InternetGatewayId: GatewayId, GroupId } = await network(aws);
  await aws.ec2.createRoute({ RouteTableId, GatewayId, DestinationCidrBlock: "0.0.0.0/0" });
  const route = tf("aws_route.out", { route_table_id: RouteTableId, destination_cidr_block: "0.0.0.0/0" });
  cli.write("terraform.tfstate", stateOf(route, tf("aws_security_group.web", { id: GroupId })));
  assert.match((await cli.ok("import", "terraform", "terraform.tfstate")).stdout, /aws\.route\(/);

  await aws.ec2.createTags({ Resources: [RouteTableId!], Tags: [{ Key: OWNER_TAG, Value: "other/default" }] });
  const { stdout, stderr } = await cli.ok("import", "terraform", "terraform.tfstate");
  assert.doesNotMatch(stdout, /aws\.route\(/);
  assert.match(stderr, /inside an object of another deployment \(other\/default\)/);
});
