import { SSM } from "@aws-sdk/client-ssm";
import { assert } from "../harness/assert.ts";
import { startAws } from "../harness/aws/mod.ts";
import { DENO_RUN, startCli, succeeded } from "../harness/cli.ts";
import { shop } from "./shop/files.ts";

Deno.test("a whole service is planned, applied, edited, recovered and destroyed, each in one command", async (t) => {
  await using cloud = await startAws();
  await using cli = await startCli({ files: shop, env: cloud.env });
  const printed: string[] = [];
  async function davit(line: string, expected = 0) {
    const { code, stdout, stderr } = await cli.run(...line.split(" "));
    printed.push(stdout + stderr);
    assert.equal(code, expected, stdout + stderr);
    return stdout + stderr;
  }
  const edit = (from: string, to: string) => cli.write("deploy.ts", cli.read("deploy.ts").replace(from, to));

  const passwords = new Set<string>();
  async function sharedPassword() {
    const password = (await cloud.inventory()).find((line) => line.startsWith("db-instance"))!.split(" ")[2];
    const { Parameter } = await cloud.client(SSM).getParameter({ Name: "/shop/db-url", WithDecryption: true });
    assert.equal(new URL(Parameter!.Value!).password, password);
    return password;
  }
  async function assertNewPassword() {
    const password = await sharedPassword();
    assert.ok(password.length >= 32 && !passwords.has(password));
    passwords.add(password);
  }
  const kinds = async () => (await cloud.inventory()).map((line) => line.split(" ")[0]).sort();

  await t.step("apply", async () => {
    await davit("plan --detailed-exitcode", 2);
    await davit("apply --yes");
    await assertNewPassword();
    await davit("plan --detailed-exitcode");
  });
  const deployed = await kinds();

  await t.step("a new password reaches the database and the parameter in one apply", async () => {
    edit("length: 32", "length: 32, triggers: [2]");
    edit("v=spf1 -all", "v=spf1 mx -all");
    cli.write("public/index.html", "New");
    await davit("plan --out saved.plan");
    await davit("apply --yes --plan saved.plan");
    await assertNewPassword();
  });

  await t.step("a password that the database took just before a kill is the one that the parameter gets", async () => {
    edit("triggers: [2]", "triggers: [3]");
    const child = cli.spawn(["apply", "--yes"]);
    cloud.faults.withhold("ModifyDBInstance", { hook: () => child.kill("SIGKILL") });
    assert.equal((await child.result).code, 137);
    const taken = cloud.calls.findLast(({ action }) => action === "ModifyDBInstance")!.params.MasterUserPassword;
    await davit("apply --yes");
    await assertNewPassword();
    assert.equal([...passwords].at(-1), taken);
  });

  await t.step("no password is anywhere in the clear", async () => {
    for (const line of ["history --json", "show aws.dbInstance.main", "state export"]) await davit(line);
    const files = cli.folder.files().map((path) =>
      new TextDecoder("latin1").decode(Deno.readFileSync(cli.folder.at(path)))
    );
    assert.ok(cli.exists(".davit/state.db") && cli.exists("saved.plan"));
    for (const password of passwords) assert.ok(![...printed, ...files].some((text) => text.includes(password)));
  });

  await t.step("lost state is refused, and recovered", async () => {
    await Deno.remove(cli.folder.at(".davit"), { recursive: true });
    assert.match(await davit("apply --yes", 3), /state recover/);
    await davit("state recover --yes");
    await davit("apply --yes");
    assert.equal(await sharedPassword(), [...passwords].at(-1));
    await davit("plan --detailed-exitcode");
    assert.deepEqual(await kinds(), deployed);
  });

  await t.step("destroy", async () => {
    await davit("destroy --yes");
    assert.deepEqual(await cloud.inventory(), []);
  });
});

Deno.test("only the SDKs that a deployment uses are loaded", async () => {
  await using cloud = await startAws();
  const script = `import { createRequire } from "node:module";
    import { open } from "davit";
    import * as aws from "davit/aws";
    const loaded = () => Object.keys(createRequire(import.meta.url).cache).flatMap((path) =>
      path.match(/@aws-sdk.client-([\\w-]+)|(@google-cloud|ssh2)/)?.slice(1).find(Boolean) ?? []);
    const before = loaded();
    await using site = await open({ assets: aws.bucket("assets", {}) }, { name: "small", state: ":memory:" });
    await site.apply(await site.plan());
    console.log(JSON.stringify([before, [...new Set(loaded())].sort()]));`;
  await using cli = await startCli({ files: { "script.ts": script }, env: cloud.env });
  const { stdout } = succeeded(await cli.spawn(["script.ts"], { program: DENO_RUN }).result);
  assert.deepEqual(JSON.parse(stdout), [[], ["resource-groups-tagging-api", "s3", "sts"]]);
});
