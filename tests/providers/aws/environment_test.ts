import * as aws from "davit/aws";
import * as local from "davit/local";
import { verifyContract } from "davit/testing";
import { assert } from "../../harness/assert.ts";
import { startCli } from "../../harness/cli.ts";
import { actions } from "../../harness/project.ts";
import { environmentContracts } from "./contracts/environment.ts";
import { startAwsProject } from "./support.ts";

const assumeRole = "arn:aws:iam::222222222222:role/deployer";
const note = (file: string) => `echo $AWS_REGION $AWS_ACCESS_KEY_ID $STAGE > ${file}`;

Deno.test("aws.environment passes the contract", async () => void await verifyContract(environmentContracts[0]));

Deno.test("a command has the provider's identity, which is never stored and no reason to run again", async () => {
  await using project = await startAwsProject();
  const read = (file: string) => Deno.readTextFileSync(project.folder.at(file)).trim().split(" ");
  const code = () =>
    local.command("job", {
      run: `${note("run")}; echo $AWS_SECRET_ACCESS_KEY $AWS_SESSION_TOKEN`,
      check: note("check"),
      onDelete: note("delete"),
      environment: { ...aws.environment(aws.config({ assumeRole, region: "eu-west-1" })), STAGE: "test" },
    });
  await project.apply(code);
  assert.deepEqual(project.events.flatMap((event) => event.type === "step-log" ? event.line : []), [
    "(secret) (secret)",
  ]);
  assert.deepEqual(actions(await project.plan(code)), []);
  assert.equal((await project.show("local.command.job")).outputs.stdout, "(secret) (secret)");
  {
    await using site = await project.open();
    assert.ok(!(await site.exportState()).includes(read("run")[1]));
  }
  // With the code gone, the record still leads to the role.
  await project.destroy();
  const seen = ["run", "check", "delete"].map(read);
  const assumed = project.cloud.calls.filter(({ action }) => action === "GetCallerIdentity").map((call) =>
    call.accessKey
  );
  for (const [region, key, stage] of seen) {
    assert.deepEqual([region, stage], ["eu-west-1", "test"]);
    assert.ok(key.startsWith("ASIA") && assumed.includes(key), key);
  }
  assert.notEqual(seen[0][1], seen[1][1]);
});

Deno.test("lent credentials are masked in base64 too", async () => {
  await using project = await startAwsProject();
  const run = 'echo "$AWS_SECRET_ACCESS_KEY" | base64';
  await project.apply(() => local.command("job", { run, environment: aws.environment(aws.config({ assumeRole })) }));
  assert.deepEqual(project.events.flatMap((event) => event.type === "step-log" ? event.line : []), ["(secret)"]);
  assert.equal((await project.show("local.command.job")).outputs.stdout, "(secret)");
});

Deno.test("a command inherits no profile beside the lent keys, and does not run in a refused account", async () => {
  await using project = await startAwsProject();
  const deploy = (account: string) =>
    `import { deployment } from "davit";
    import * as aws from "davit/aws";
    import * as local from "davit/local";
    export default deployment({ providers: [aws.config({ account: "${account}" })] });
    export const job = local.command("job", { run: "env > seen", environment: aws.environment() });`;
  const env = { ...project.cloud.env, AWS_PROFILE: "other" };
  await using cli = await startCli({ files: { "deploy.ts": deploy("222222222222") }, env });
  assert.match((await cli.run("apply", "--yes")).stderr, /credentials are for account 123456789012/);
  assert.ok(!cli.exists("seen"));
  cli.write("deploy.ts", deploy("123456789012"));
  await cli.ok("apply", "--yes");
  assert.match(cli.read("seen"), /^AWS_ACCESS_KEY_ID=DUMMY123456789012$/m);
  assert.doesNotMatch(cli.read("seen"), /AWS_PROFILE/);
});
