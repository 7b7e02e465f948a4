import { S3 } from "@aws-sdk/client-s3";
import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { Bucket, startS3Project } from "./s3_support.ts";

const bucket = (props: Parameters<typeof aws.bucket>[1] = {}) => aws.bucket("assets", { name: Bucket, ...props });
const site = (props = {}) => () => {
  const assets = bucket({ versioning: true, ...props });
  return [
    aws.bucketFolder("site", { bucket: assets, source: "site" }),
    aws.bucketObject("config", { bucket: assets, key: "config.json", content: "{}" }),
  ];
};

Deno.test("a bucket with a drawn name can have a policy, and a plain one costs a plan one call", async () => {
  await using project = await startS3Project();
  const Statement = {
    Effect: "Deny",
    Principal: "*",
    Action: ["s3:*"],
    Condition: { Bool: { "aws:SecureTransport": false } },
  };
  await project.deploy(() => aws.bucket("Web_Assets", { policy: { Version: "2012-10-17", Statement } }));
  const [{ Name }] = (await project.s3.listBuckets()).Buckets!;
  assert.match(Name!, /^web-assets-[0-9a-f]{16}$/);
  assert.match((await project.s3.getBucketPolicy({ Bucket: Name })).Policy!, new RegExp(`arn:aws:s3:::${Name}/\\*`));

  await project.deploy(() => aws.bucket("Web_Assets", {}));
  project.cloud.calls.length = 0;
  await project.plan(() => aws.bucket("Web_Assets", {}));
  assert.deepEqual(project.cloud.calls.filter(({ service }) => service === "s3").map(({ action }) => action), [
    "GetBucketTagging",
  ]);

  const policy = { Statement: { Effect: "Allow", Principal: { AWS: "*" }, Action: "s3:GetObject" } };
  await assert.rejects(project.plan(() => bucket({ policy })), /makes the bucket public/);
});

Deno.test("a name that is taken stops the plan, in whichever region or account", async () => {
  await using project = await startS3Project();
  await project.s3.createBucket({ Bucket });
  await project.cloud.at({ account: "210987654321" }).client(S3).createBucket({ Bucket: "not-ours" });
  const provider = aws.config({ region: "eu-west-1" });
  await assert.rejects(project.plan(() => bucket()), /shop-assets exists already.*adopt: true/s);
  await assert.rejects(
    project.plan(() => aws.bucket("a", { name: Bucket }, { provider })),
    /exists already in us-east-1/,
  );
  await assert.rejects(project.plan(() => bucket({ name: "not-ours" })), /Another account/);
  await assert.rejects(
    project.plan(() => [bucket({ name: "twice" }), aws.bucket("b", { name: "twice" }, { provider })]),
    /same bucket name/,
  );
  assert.deepEqual(actions(await project.deploy(() => aws.bucket("a", { name: Bucket }, { adopt: true }))), [
    "adopt aws.bucket.a",
  ]);
});

Deno.test("a name that is taken between the plan and the apply is not taken over", async () => {
  await using project = await startS3Project();
  await using here = await project.open(() => bucket());
  const plan = await here.plan();
  await project.s3.createBucket({ Bucket });
  await assert.rejects(here.apply(plan), /exists already/);
  assert.equal(project.cloud.count("CreateBucket"), 0);
});

Deno.test("a bucket keeps its name when it moves to another region", async () => {
  await using project = await startS3Project();
  await project.deploy(() => bucket());
  const moved = () => aws.bucket("assets", { name: Bucket }, { provider: aws.config({ region: "eu-west-1" }) });
  await project.apply(moved, { replace: ["aws.bucket.assets"] });
  assert.deepEqual(await project.cloud.inventory(), ["bucket shop-assets eu-west-1 123456789012/global"]);
});

Deno.test("a run that is killed as soon as the bucket is made leaves no orphan", async () => {
  await using project = await startS3Project();
  await using next = await project.killAfter("CreateBucket", 0, () => aws.bucket("assets", {}), () => ({}));
  assert.equal((await project.cloud.inventory()).length, 1);
  await next.destroy();
  assert.deepEqual(await project.cloud.inventory(), []);
});

Deno.test("a bucket with only Davit's objects and their old versions is destroyed in one command", async () => {
  await using project = await startS3Project();
  for (const files of [{ "a.txt": "1", "gone.txt": "1" }, { "a.txt": "2" }] as Record<string, string>[]) {
    await project.write(files);
    await project.deploy(site());
  }
  await project.destroy();
  assert.deepEqual(await project.cloud.inventory(), []);
});

Deno.test("objects and versions that Davit did not put there stop the plan, unless deleteObjects is set", async () => {
  await using project = await startS3Project();
  await project.write({ "a.txt": "1" });
  await project.deploy(site());
  await project.put("upload.jpg");
  await assert.rejects(project.plan(site(), { destroy: true }), /upload\.jpg.*deleteObjects: true/s);
  await project.s3.deleteObject({ Bucket, Key: "upload.jpg" });
  await assert.rejects(project.plan(() => ({})), /versions that Davit did not put there.*upload\.jpg/s);
  await project.destroy(site({ deleteObjects: true }));
  assert.deepEqual(await project.cloud.inventory(), []);
});

Deno.test("an object that arrives after the plan is not deleted with the bucket", async () => {
  await using project = await startS3Project();
  await project.deploy(() => bucket());
  await using here = await project.open();
  const plan = await here.plan({ destroy: true });
  await project.put("late.txt");
  await assert.rejects(here.apply(plan), /late\.txt/);
  assert.deepEqual(await project.keys(), ["late.txt"]);
});

Deno.test("a bucket that holds objects is replaced only when that is asked for by name", async () => {
  await using project = await startS3Project();
  await project.write({ "a.txt": "1" });
  await project.deploy(site({ deleteObjects: true }));
  const renamed = site({ deleteObjects: true, name: "shop-files" });
  await assert.rejects(project.plan(renamed), /holds objects.*--replace/s);
  await project.apply(renamed, { replace: ["aws.bucket.assets"] });
  const lines = (await project.cloud.inventory()).map((line) => line.split(" ")[1]);
  assert.deepEqual(lines, ["shop-files", "shop-files/a.txt", "shop-files/config.json"]);
});

Deno.test("recovery does not take a file in our bucket that somebody else put there", async () => {
  await using project = await startS3Project();
  await project.write({ "a.txt": "1" });
  await project.deploy(() => bucket({ versioning: true }));
  for (const Metadata of [{}, { "davit-owner": "other", "davit-state": "theirs" }] as Record<string, string>[]) {
    for (const Key of ["a.txt", "config.json"]) await project.s3.putObject({ Bucket, Key, Body: "theirs", Metadata });
    await using lost = await project.open(site(), { state: ":memory:" });
    const { recovered, unrecovered } = await lost.recoverState();
    assert.deepEqual(recovered.map(({ address }) => address), ["aws.bucket.assets"]);
    assert.deepEqual(unrecovered.map(({ reason }) => /does not carry this state's mark/.test(reason)), [true, true]);
    await assert.rejects(lost.plan(), /a\.txt|config\.json/);
  }
});

Deno.test("lost state is rebuilt for a bucket and what Davit put in it", async () => {
  await using project = await startS3Project();
  await project.write({ "a.txt": "1", "b/c.css": "2" });
  await project.deploy(site());
  await project.write({ "a.txt": "1" });
  await using lost = await project.open(site(), { state: project.folder.at("new.db") });
  await assert.rejects(lost.plan(), /state recover/);
  assert.deepEqual((await lost.recoverState()).unrecovered, []);
  const plan = await lost.plan();
  assert.deepEqual(actions(plan), ["update aws.bucketFolder.site"]);
  await lost.apply(plan);
  assert.deepEqual(await project.keys(), ["a.txt", "config.json"]);
  await lost.destroy();
  assert.deepEqual(await project.cloud.inventory(), []);
});
