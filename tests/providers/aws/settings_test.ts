// Parameters, secrets and log groups.
import { globSync } from "node:fs";
import { SecretsManager } from "@aws-sdk/client-secrets-manager";
import { SSM } from "@aws-sdk/client-ssm";
import { secret, text } from "davit";
import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import * as read from "./read_back/settings.ts";
import { startAwsProject } from "./support.ts";

Deno.test("secret values appear nowhere in the clear: declared, drifted, adopted or quoted by AWS", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const [ssm, secrets] = [cloud.client(SSM), cloud.client(SecretsManager)];
  await ssm.putParameter({ Name: "url", Type: "SecureString", Value: "canary-found" });
  await secrets.createSecret({ Name: "key", SecretString: "canary-found" });
  const code = (value: string) => () => [
    aws.parameter("url", { name: "url", value }, { adopt: true }),
    aws.secret("key", { name: "key", value }, { adopt: true }),
    aws.secret("new", { value }),
  ];
  const seen: unknown[] = [await project.deploy(code("canary-first")), [...project.events]];
  await ssm.putParameter({ Name: "url", Type: "String", Value: "canary-drifted", Overwrite: true });
  await secrets.putSecretValue({ SecretId: "key", SecretString: "canary-drifted" });
  const report = await project.check();
  assert.equal(report.drift.length, 2);
  cloud.faults.fail("PutParameter", { code: "ValidationException", message: "Bad value canary-second" });
  await assert.rejects(project.apply(code("canary-second")), (error: Error) => seen.push(error.message) > 0);
  seen.push(report, [...project.events], await project.deploy(code("canary-second")), project.events);
  assert.equal((await read.parameter(cloud, "url")).value, "canary-second");
  {
    await using site = await project.open();
    seen.push(
      await site.exportState(),
      await site.history(),
      Deno.inspect(await site.show("aws.secret.key"), { depth: 9 }),
    );
  }
  const files = globSync(project.folder.at("{.davit/,}**")).filter((path) => Deno.statSync(path).isFile);
  assert.ok(files.length > 0);
  for (const each of [JSON.stringify(seen), ...files.map((path) => Deno.readTextFileSync(path))]) {
    assert.doesNotMatch(each, /canary/);
  }
});

Deno.test("a secret is refused as a plain value, as is a value that is too long", async () => {
  await using project = await startAwsProject();
  await assert.rejects(project.plan(() => aws.parameter("a", { plainValue: secret("hunter22") })), /Use `value`/);
  await assert.rejects(project.plan(() => aws.parameter("a", { value: "é".repeat(2049) })), /up to 4096 bytes/);
});

Deno.test("a value that the code ignores survives a change to the description", async () => {
  await using project = await startAwsProject();
  const code = (description: string) => () =>
    aws.parameter("url", { name: "url", value: "placeholder", description }, { ignore: ["value"] });
  await project.deploy(code("one"));
  await project.cloud.client(SSM).putParameter({ Name: "url", Value: "rotated", Overwrite: true });
  await project.deploy(code("two"));
  const { value, description } = await read.parameter(project.cloud, "url");
  assert.deepEqual([value, description], ["rotated", "two"]);
});

Deno.test("a value that only apply can tell changes a parameter in place", async () => {
  await using project = await startAwsProject();
  const code = (name: string) => () =>
    aws.parameter("url", { name: "url", value: text`${aws.logGroup(name, {}).arn}` });
  await project.deploy(code("one"));
  assert.ok(actions(await project.deploy(code("two"))).includes("update aws.parameter.url"));
});

Deno.test("a secret that was removed comes back with its value, even if the restore is cut short", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const code = () => aws.secret("key", { name: "key" });
  await project.deploy(code);
  await cloud.client(SecretsManager).putSecretValue({ SecretId: "key", SecretString: "set by hand" });
  await project.destroy();
  cloud.faults.fail("UpdateSecret", { code: "AccessDeniedException" });
  await assert.rejects(project.apply(code), /AccessDenied/);
  await project.deploy(code);
  assert.equal((await read.secret(cloud, "key")).value, "set by hand");
  assert.equal(cloud.count("BatchGetSecretValue"), 0);
});

Deno.test("a secret that somebody else deleted is not restored", async () => {
  await using project = await startAwsProject();
  const secrets = project.cloud.client(SecretsManager);
  await secrets.createSecret({ Name: "key", SecretString: "theirs" });
  await secrets.deleteSecret({ SecretId: "key" });
  await assert.rejects(project.apply(() => aws.secret("key", { name: "key" })), /still holds the name key/);
  assert.deepEqual(await project.cloud.inventory(), []);
});

Deno.test("values and settings are read in batches", async () => {
  await using project = await startAwsProject();
  const value = "some value";
  const code = () =>
    Array.from({ length: 12 }, (_, n) => `n${n}`)
      .map((name) => [aws.parameter(name, { value }), aws.secret(name, { value }), aws.logGroup(name, {})]);
  await project.apply(code);
  project.cloud.calls.length = 0;
  assert.deepEqual(actions(await project.plan(code)), []);
  const batched = ["GetParameters", "DescribeParameters", "BatchGetSecretValue", "DescribeLogGroups"];
  // The stand-in describes ten parameters a page.
  assert.deepEqual(batched.map(project.cloud.count), [2, 2, 1, 1]);
});

Deno.test("a renamed parameter is taken over with its history, also after a run that failed half way", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const code = (name: string) => () => [aws.parameter(name, { name: "/shop/url", value: name, tags: { [name]: "" } })];
  const current = async () => (await cloud.client(SSM).getParameter({ Name: "/shop/url", WithDecryption: true }));
  await project.deploy(code("one"));
  await project.deploy(code("two"));
  assert.partialDeepStrictEqual(await current(), { Parameter: { Value: "two", Version: 2 } });

  const denied = { code: "AccessDeniedException", message: "Denied" };
  for (
    const [name, forward, next] of [["three", false, "three"], ["four", true, "four"], ["five", true, "four"]] as const
  ) {
    cloud.faults.fail("AddTagsToResource", denied, { forward });
    await assert.rejects(project.apply(code(name)), /Denied/);
    await project.deploy(code(next));
    assert.equal((await current()).Parameter!.Value, next);
  }
  assert.equal(cloud.count("DeleteParameter"), 0);
  await project.apply(code("four"), { replace: ["aws.parameter.four"] });
  assert.partialDeepStrictEqual(await current(), { Parameter: { Value: "four", Version: 1 } });
  await project.destroy();
  assert.deepEqual(await cloud.inventory(), []);
});
