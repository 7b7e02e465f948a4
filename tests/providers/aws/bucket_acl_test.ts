import { secret } from "davit";
import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { Bucket, startS3Project } from "./s3_support.ts";

/** A bucket with ACLs, in which everyone may read `a.txt`. */
async function startPublic() {
  const project = await startS3Project();
  const { s3 } = project;
  await s3.createBucket({ Bucket, ObjectOwnership: "ObjectWriter" });
  await s3.deletePublicAccessBlock({ Bucket });
  await s3.putObject({ Bucket, Key: "a.txt", Body: "1", ACL: "public-read" });
  const grants = async () =>
    (await s3.getObjectAcl({ Bucket, Key: "a.txt" })).Grants!
      .map(({ Grantee, Permission }) => `${Grantee!.URI?.split("/").at(-1) ?? "owner"} ${Permission}`).sort();
  return { ...project, grants };
}

const PUBLIC = ["AllUsers READ", "owner FULL_CONTROL"];
const place = { bucket: Bucket, key: "a.txt" };

Deno.test("an object keeps its ACL when it is adopted, edited and retained", async () => {
  await using project = await startPublic();
  const code = (content: string) => () => aws.bucketObject("a", { ...place, content }, { adopt: true, retain: true });
  await project.deploy(code("1"));
  assert.deepEqual(await project.grants(), PUBLIC);
  await project.deploy(code("2"));
  await project.destroy();
  assert.deepEqual([await project.text("a.txt"), await project.grants()], ["2", PUBLIC]);
});

Deno.test("a folder keeps the ACL of an object that it writes over", async () => {
  await using project = await startPublic();
  await project.write({ "a.txt": "2" });
  await project.deploy(() => aws.bucketFolder("site", { bucket: Bucket, source: "site", overwrite: true }));
  assert.deepEqual([await project.text("a.txt"), await project.grants()], ["2", PUBLIC]);
});

Deno.test("a secret does not get the ACL of somebody else's object", async () => {
  await using project = await startPublic();
  await project.deploy(() => aws.bucketObject("a", { ...place, content: secret("hunter2-hunter2"), overwrite: true }));
  assert.deepEqual(await project.grants(), ["owner FULL_CONTROL"]);
});

Deno.test("an object whose ACL cannot be kept is left as it is, and the error says why", async () => {
  await using project = await startPublic();
  project.cloud.faults.fail("CopyObject", "AccessDenied", { times: Infinity });
  const code = () => aws.bucketObject("a", { ...place, content: "1" }, { adopt: true });
  await assert.rejects(project.apply(code), /a\.txt with the ACL that it has.*s3:PutObjectAcl/s);
  assert.deepEqual(await project.grants(), PUBLIC);
});
