import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { startAwsProject } from "./support.ts";

const vpc = () => [aws.vpc("main", { cidrBlock: "10.0.0.0/16" })];
const bucket = () => [aws.bucket("assets", {})];
const zone = () => [aws.hostedZone("main", { name: "shop.example" })];
const refused = (message: RegExp) => ({ kind: "refused", message });

Deno.test("lost state refuses code that declares only another service's types", async (t) => {
  for (const [lost, code, address] of [[vpc, bucket, /aws.vpc.main/], [zone, vpc, /aws.hostedZone.main/]] as const) {
    await using project = await startAwsProject();
    const options = { providers: [aws.config({ region: "eu-west-1" })] };
    await using first = await project.open(lost, { ...options, state: ":memory:" });
    await first.apply(await first.plan());
    await using site = await project.open(code, options);
    await t.step(address.source, async () => {
      await assert.rejects(site.plan(), refused(address));
      assert.deepEqual(project.cloud.calls.filter(({ action, error }) => action === "GetResources" && error), []);
    });
    await t.step(`${address.source}, without access to the index`, async () => {
      project.cloud.faults.fail("GetResources", "AccessDeniedException", { times: Infinity });
      await assert.rejects(site.plan(), refused(address));
    });
  }
});

Deno.test("a first plan asks the index once and no other service, and later plans do not ask it", async () => {
  await using project = await startAwsProject();
  await using other = await project.open(bucket, { name: "other", state: ":memory:" });
  await other.apply(await other.plan());
  project.cloud.calls.length = 0;
  await project.deploy(vpc);
  await project.plan(() => [...vpc(), aws.vpc("second", { cidrBlock: "10.1.0.0/16" })]);
  const elsewhere = project.cloud.calls.filter(({ service }) => service !== "ec2" && service !== "sts");
  assert.deepEqual(elsewhere.map(({ action }) => action), ["GetResources"]);
});

Deno.test("what the index still lists after a destroy refuses nothing", async () => {
  await using project = await startAwsProject();
  await project.deploy(vpc);
  await project.destroy();
  const plan = await project.plan(bucket);
  assert.deepEqual([plan.changes.length, plan.warnings], [1, []]);
});

Deno.test("an index that cannot be reached is reported, and stops no plan", async () => {
  await using project = await startAwsProject();
  project.cloud.faults.drop("GetResources", { times: Infinity });
  const plan = await project.plan(vpc);
  assert.match(plan.warnings.join(), /^Only the declared types were searched for marks in .*GetResources/);
});
