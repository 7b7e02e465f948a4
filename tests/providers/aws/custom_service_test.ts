// Services that users declare. The queue is taken from docs/custom-types.md.
import { pathToFileURL } from "node:url";
import { SQS } from "@aws-sdk/client-sqs";
import * as aws from "davit/aws";
import { defineResource, z } from "davit/provider";
import { contract, verifyContract } from "davit/testing";
import { assert } from "../../harness/assert.ts";
import { tempFolder } from "../../harness/folder.ts";
import { hardAws, startAwsProject } from "./support.ts";

async function load() {
  await using folder = await tempFolder();
  const page = await Deno.readTextFile(new URL("../../../docs/custom-types.md", import.meta.url));
  await Deno.writeTextFile(folder.at("queue.ts"), /^```ts\n(\/\/ queue\.ts.*?)^```/ms.exec(page)![1]);
  return (await import(pathToFileURL(folder.at("queue.ts")).href)).queue;
}

Deno.test("the queue in the docs passes the contract", async () => {
  await verifyContract(contract<object, Awaited<ReturnType<typeof hardAws>>>({
    type: await load(),
    setUp: hardAws,
    async readBack(cloud, QueueUrl) {
      const sqs = cloud.client(SQS);
      const { Attributes } = await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ["All"] });
      const { Tags = {} } = await sqs.listQueueTags({ QueueUrl });
      const tags = Object.fromEntries(Object.entries(Tags).filter(([key]) => !key.startsWith("davit:")));
      return { visibilityTimeout: Attributes!.VisibilityTimeout, tags };
    },
    scenario: () => ({
      props: { visibilityTimeout: 60, tags: { Team: "web" } },
      updates: [{ visibilityTimeout: 90 }, { tags: { Tier: "1" } }],
    }),
  }));
});

Deno.test("a user's service gets the provider's role, default tags, marks and retries", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const queue = await load();
  const provider = aws.config({ assumeRole: "arn:aws:iam::222222222222:role/deployer", defaultTags: { Team: "web" } });
  const faults = [cloud.faults.fail("CreateQueue", "RequestThrottled"), cloud.faults.drop("CreateQueue", { skip: 1 })];
  await project.deploy(() => queue("jobs", {}, { provider }));
  assert.deepEqual([...faults.map(({ hits }) => hits), cloud.count("CreateQueue")], [1, 1, 2]);
  assert.match((await cloud.inventory()).join(), /^queue jobs-\w+ 222222222222\/us-east-1$/);
  const QueueUrl = (await project.show("my.queue.jobs")).id;
  const { Tags } = await cloud.at({ account: "222222222222" }).client(SQS).listQueueTags({ QueueUrl });
  assert.deepEqual([Tags!.Team, Tags!["davit:address"]], ["web", "my.queue.jobs"]);
});

Deno.test("a service's own codes mean absent or throttled, a Head call reads, and a global type keeps its object", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const s3 = aws.defineService({
    name: "s3",
    id: "S3",
    load: () => import("@aws-sdk/client-s3"),
    client: "S3Client",
    absent: /^(NoSuchBucket|NotFound):/,
  });
  const home = { region: "us-east-1" };
  const bucket = defineResource({
    type: "my.bucket",
    provider: aws.provider,
    spans: ["region"],
    props: z.strictObject({}),
    read: (ctx, all) =>
      Promise.all(all.map(async ({ id }) => await s3.get(ctx, "HeadBucket", { Bucket: id }, home) && { props: {} })),
    create: (ctx, { uniqueName: id }) => s3(ctx, "CreateBucket", { Bucket: id }).then(() => ({ id })),
    delete: async (ctx, { id }) => void await s3.remove(ctx, "DeleteBucket", { Bucket: id }, home),
  });
  const code = () => bucket("assets", {});
  const faults = [cloud.faults.fail("CreateBucket", "SlowDown"), cloud.faults.fail("HeadBucket", "InternalError")];
  await project.deploy(code);
  assert.deepEqual(faults.map(({ hits }) => hits), [1, 1]);

  cloud.faults.fail("HeadBucket", "AccessDenied");
  await assert.rejects(project.plan(code), /HeadBucket: HTTP 40\d: The answer gives no reason/);
  await using site = await project.open(code, { env: cloud.at({ region: "eu-west-1" }).env });
  assert.deepEqual((await site.plan()).changes, []);
  cloud.faults.fail("DeleteBucket", "NoSuchBucket", { forward: true });
  await site.destroy();
  assert.equal(cloud.count("DeleteBucket"), 1);
});
