import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { Bucket, startS3Project } from "./s3_support.ts";

const bucket = () => aws.bucket("assets", { name: Bucket });
const site = (props = {}, name = "site") => () =>
  aws.bucketFolder(name, { bucket: bucket(), source: "site", ...props });

Deno.test("a folder sends what changed, pages last, and removes only its own", async () => {
  await using project = await startS3Project();
  const { cloud, s3 } = project;
  const files = { "a.html": "1", "z.css": "1", "same.js": "1", "logo.PNG": "1", "html": "1" };
  await project.write({ ...files, "old.txt": "1", "edited.txt": "1", ".env": "KEY=1", ".git/HEAD": "1" });
  await project.deploy(site());
  const types = await Promise.all(
    Object.keys(files).map(async (Key) => (await s3.headObject({ Bucket, Key })).ContentType),
  );
  const text = ["html", "css", "javascript"].map((type) => `text/${type}; charset=utf-8`);
  assert.deepEqual(types, [...text, "image/png", "application/octet-stream"]);

  await project.put("upload.jpg");
  await project.put("edited.txt");
  await project.write({ ...files, "a.html": "2", "z.css": "2" });
  cloud.calls.length = 0;
  await project.deploy(site());
  const changes = cloud.calls.filter(({ mutating }) => mutating).map(({ action, params }) => params.Key ?? action);
  assert.deepEqual(changes, ["z.css", "a.html", "DeleteObjects"]);

  cloud.calls.length = 0;
  await project.plan(site());
  assert.equal(cloud.count(/Object/), 1);
  await project.deploy(bucket);
  assert.deepEqual(await project.keys(), ["edited.txt", "upload.jpg"]);
});

Deno.test("a file that somebody has changed or deleted is sent again", async () => {
  await using project = await startS3Project();
  await project.write({ "a.txt": "ours", "b.txt": "ours", "c.txt": "ours" });
  await project.deploy(site());
  await project.put("a.txt");
  await project.s3.deleteObject({ Bucket, Key: "b.txt" });
  await project.deploy(site());
  assert.deepEqual([await project.text("a.txt"), await project.text("b.txt")], ["ours", "ours"]);
});

Deno.test("an object that is there already stops the plan, unless overwrite is set", async () => {
  await using project = await startS3Project();
  await project.deploy(bucket);
  await project.put("a.txt");
  await project.put("b.txt");
  await project.write({ "a.txt": "ours" });
  const object = (overwrite: boolean) => () =>
    aws.bucketObject("b", { bucket: bucket(), key: "b.txt", content: "", overwrite });
  await assert.rejects(project.plan(site()), /a\.txt exists already.*overwrite: true/s);
  await assert.rejects(project.plan(object(false)), /b\.txt exists already/);
  await project.deploy(site({ overwrite: true }));
  await project.write({ "a.txt": "ours", "b.txt": "ours" });
  await assert.rejects(project.plan(site()), /b\.txt exists already/);
  await project.deploy(object(true));
  assert.equal(await project.text("b.txt"), "");

  await using other = await project.open(
    () => aws.bucketFolder("site", { bucket: Bucket, source: "site", overwrite: true }),
    { name: "other", state: ":memory:" },
  );
  await assert.rejects(other.plan(), /belongs to another deployment/);
});

Deno.test("an object that appears during an upload is not written over", async () => {
  await using project = await startS3Project();
  await project.write({ "a.css": "ours", "b.html": "ours" });
  project.cloud.faults.drop("PutObject", { hook: () => project.put("b.html") });
  await assert.rejects(project.apply(site()), /b\.html exists already/);
  assert.deepEqual([await project.text("a.css"), await project.text("b.html")], ["ours", "theirs"]);
});

Deno.test("an upload that breaks off leaves no stray object, though the source changes meanwhile", async () => {
  await using project = await startS3Project();
  await project.write({ "first.css": "1", "kept.css": "1", "page.html": "1" });
  project.cloud.faults.fail("PutObject", "AccessDenied", { skip: 2 });
  await assert.rejects(project.apply(site()));
  await project.write({ "kept.css": "1", "second.css": "1" });
  project.cloud.calls.length = 0;
  await project.deploy(site());
  assert.deepEqual([await project.keys(), project.cloud.count("PutObject")], [["kept.css", "second.css"], 1]);

  await project.write({ "kept.css": "1", "third.css": "1" });
  await using next = await project.killAfter("PutObject", 0, site(), site());
  await project.write({ "kept.css": "1" });
  await next.apply(await next.plan());
  assert.deepEqual(await project.keys(), ["kept.css"]);
});

Deno.test("files survive a rename of their folder, and a move to another resource", async () => {
  await using project = await startS3Project();
  await project.write({ "a.css": "1", "b.html": "1" });
  await project.deploy(site());
  project.cloud.calls.length = 0;
  await project.deploy(site({}, "renamed"));
  assert.deepEqual(await project.keys(), ["a.css", "b.html"]);
  const split = (first: string[], second: string[]) => () => {
    const common = { bucket: bucket(), source: "site" };
    return [
      aws.bucketFolder("renamed", { ...common, exclude: first }),
      aws.bucketFolder("pages", { ...common, exclude: second }),
    ];
  };
  await assert.rejects(project.plan(split([], ["*.css"])), /same key in the bucket/);
  await project.deploy(split(["*.html"], ["*.css"]));
  assert.deepEqual(await project.keys(), ["a.css", "b.html"]);
  await project.deploy(site({}, "renamed"));
  assert.deepEqual(await project.keys(), ["a.css", "b.html"]);
  assert.equal(project.cloud.count(/PutObject|DeleteObject/), 0);

  await project.write({ "a.css": "2", "c.html": "1" });
  await project.deploy(site());
  assert.deepEqual([await project.keys(), await project.text("a.css")], [["a.css", "c.html"], "2"]);
  await project.destroy();
  assert.deepEqual(await project.cloud.inventory(), []);
});

Deno.test("a renamed object is never deleted, and its key passes to a folder and back", async () => {
  await using project = await startS3Project();
  const object = (name: string) => () => aws.bucketObject(name, { bucket: bucket(), key: "a.txt", content: name });
  await project.deploy(object("one"));
  await project.deploy(object("two"));
  assert.deepEqual([await project.text("a.txt"), project.cloud.count(/DeleteObject/)], ["two", 0]);
  await project.write({ "a.txt": "file" });
  await project.deploy(site());
  assert.equal(await project.text("a.txt"), "file");
  await project.deploy(object("one"));
  assert.equal(await project.text("a.txt"), "one");
});

Deno.test("after lost state, what was sent to somebody else's bucket is taken back as the manual says", async () => {
  await using project = await startS3Project();
  await project.s3.createBucket({ Bucket });
  await project.put("upload.jpg");
  await project.write({ "a.txt": "1", "b.txt": "1" });
  const code = (adopt: boolean) => () => [
    aws.bucketFolder("site", { bucket: Bucket, source: "site" }, { adopt }),
    aws.bucketObject("robots", { bucket: Bucket, key: "robots.txt", content: "", overwrite: adopt }),
  ];
  await project.deploy(code(false));
  await using lost = await project.open(code(true), { state: ":memory:" });
  await lost.apply(await lost.plan());
  assert.deepEqual([await project.keys(), (await lost.plan()).changes], [
    ["a.txt", "b.txt", "robots.txt", "upload.jpg"],
    [],
  ]);
  await lost.destroy();
  assert.deepEqual(await project.keys(), ["upload.jpg"]);
});

Deno.test("a source that is empty or holds a link is refused", async () => {
  await using project = await startS3Project();
  await project.write({ ".env": "KEY=1" });
  await assert.rejects(project.plan(site()), /has no files to send/);
  await Deno.symlink(".env", project.folder.at("site/link"));
  await assert.rejects(project.plan(site()), /is a link/);
});

Deno.test("a new object at the key of a retained one fails the plan", async () => {
  await using project = await startS3Project();
  const object = (name: string) => () =>
    aws.bucketObject(name, { bucket: bucket(), key: "a.txt", content: name }, { retain: true });
  await project.apply(object("one"));
  await assert.rejects(project.plan(object("two")), /clashes with aws.bucketObject.one.*is retained/);
});
