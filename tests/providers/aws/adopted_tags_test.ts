import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { startAwsProject } from "./support.ts";

Deno.test("the tags that adoption finds stay until the code declares them, and later ones are drift", async () => {
  await using project = await startAwsProject();
  const { ec2 } = project.cloud;
  const id = (await ec2.createVpc({ CidrBlock: "10.0.0.0/16" })).Vpc!.VpcId!;
  const tag = (Key: string) => ec2.createTags({ Resources: [id], Tags: [{ Key, Value: "theirs" }] });
  const tags = async () =>
    (await ec2.describeVpcs({ VpcIds: [id] })).Vpcs![0].Tags!.filter(({ Key }) => !Key!.startsWith("davit:"))
      .map(({ Key, Value }) => `${Key}=${Value}`).sort().join();
  const code = (tags?: Record<string, string>) => () => {
    const provider = aws.config({ defaultTags: { Team: "shop" } });
    return { main: aws.vpc("main", { cidrBlock: "10.0.0.0/16", tags }, { adopt: id, provider }) };
  };
  for (const key of ["Cost", "Name", "Team"]) await tag(key);
  await project.deploy(code({ Name: "main" }));
  assert.equal(await tags(), "Cost=theirs,Name=main,Team=shop");
  assert.deepEqual((await project.check(code({ Name: "main" }))).drift, []);

  // `adopt` has left the code by the time that state is lost.
  const plain = () => [aws.vpc("main", { cidrBlock: "10.0.0.0/16", tags: { Name: "main", Team: "shop" } })];
  await using lost = await project.open(plain, { state: ":memory:" });
  await lost.recoverState();
  assert.deepEqual(actions(await lost.plan()), []);

  await tag("Later");
  assert.deepEqual(actions(await lost.plan()), ["update aws.vpc.main"]);
  assert.deepEqual(actions(await project.deploy(code())), ["update aws.vpc.main"]);
  assert.equal(await tags(), "Cost=theirs,Team=shop");
  await project.deploy(code({ Cost: "ours" }));
  assert.equal(await tags(), "Cost=ours,Team=shop");
});
