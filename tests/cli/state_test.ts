import { assert } from "../harness/assert.ts";
import { assertFails, filesOf, startInProcess } from "./support.ts";

const OUTPUTS = `export const plain = "a\\x1b[2Jb", list = [1, "x"], token = secret("hunter2"), odd = "(secret)";`;

Deno.test("output prints bare values, and secrets only when asked", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({}, OUTPUTS) });
  await cli.ok("apply", "--yes");
  assert.equal((await cli.ok("output", "plain")).stdout, "a\x1b[2Jb\n");
  assert.equal((await cli.call(["output", "plain"], { terminal: true })).stdout, "a\\u001b[2Jb\n");
  assert.equal((await cli.ok("output", "list")).stdout, '[1,"x"]\n');
  assert.equal((await cli.ok("output", "odd")).stdout, "(secret)\n");
  assert.match((await cli.ok("output")).stdout, /^token +\(secret\)$/m);
  assertFails(await cli.run("output", "token"), 1, /Pass --show-secrets/);
  assertFails(await cli.run("output", "tokn"), 1, /Did you mean "token"\?/);
  assertFails(await cli.run("output", "constructor"), 1, /no output "constructor"/);
  assert.equal((await cli.ok("output", "token", "--show-secrets")).stdout, "hunter2\n");
  assert.deepEqual(await cli.json("output", "list"), { version: 1, name: "list", value: [1, "x"] });
  assert.equal((await cli.json("output")).outputs.token, "(secret)");
});

Deno.test("list, show and history read state", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1", b: "2" }) });
  await cli.ok("apply", "--yes");
  await cli.ok("destroy", "--yes", "--target", "*.b");
  assert.equal((await cli.ok("list")).stdout, "local.file.a  a.txt\n");
  assert.equal((await cli.json("list")).resources[0].status, "ready");
  assert.match((await cli.ok("show", "local.file.a")).stdout, /Props:\n +path +"a.txt"\n +content +"1"/);
  assert.equal((await cli.json("show", "local.file.a")).props.content, "1");
  assertFails(await cli.run("show", "local.fil.a"), 1, /Did you mean "local.file.a"\?/);
  assert.match((await cli.ok("history")).stdout, /tester@.* destroy +done .* delete 1\n.* apply +done .* create 2\n$/);
  assert.equal((await cli.json("history", "--limit", "1")).history.length, 1);
  assert.match((await cli.ok("list", "--stage", "defualt")).stderr, /holds deploy \(stage default\)/);
});

Deno.test("state is carried by export and import, through a file or a pipe", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "\u202e\x9b" }) });
  await cli.ok("apply", "--yes");
  const { stdout } = await cli.ok("state", "export");
  assert.equal((await cli.call(["state", "import", "--state", "piped.db"], { stdin: stdout })).code, 0);
  await cli.ok("state", "export", "--out", "backup.json");
  await cli.ok("state", "import", "backup.json", "--state", "filed.db");
  for (const state of ["piped.db", "filed.db"]) await cli.ok("plan", "--detailed-exitcode", "--state", state);

  assertFails(await cli.run("state", "import", "backup.json"), 3, /--force/);
  assertFails(await cli.call(["state", "import", "--force"], { stdin: stdout.slice(0, 99) }), 1, /cut short/);
  assertFails(await cli.run("state", "import", "nope.json"), 1, /Cannot read nope.json/);
  await cli.ok("state", "import", "backup.json", "--force");
});

Deno.test("move and forget change state and no object", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1", b: "2" }) });
  await cli.ok("apply", "--yes");
  assert.match((await cli.ok("state", "move", "local.file.a", "z")).stdout, /to local.file.z/);
  assert.deepEqual((await cli.json("state", "forget", "local.file.b")).addresses, ["local.file.b"]);
  assert.equal((await cli.ok("list")).stdout, "local.file.z  a.txt\n");
  assert.ok(cli.exists("b.txt"));
  assert.match((await cli.ok("unlock")).stdout, /is not locked/);
});

Deno.test("graph draws what stays, comes and goes", async () => {
  const user = (name: string) => `export const ${name} = local.command("${name}", { run: "true", triggers: [a] });`;
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1" }, user("old")) });
  await cli.ok("apply", "--yes");
  cli.write("deploy.ts", filesOf({ a: "1" }, user("fresh")));
  assert.match((await cli.ok("graph")).stdout, /n0.*:::keep\n.*:::create\n.*:::delete\n {2}n1 --> n0\n {2}n2 --> n0\n/);
  const { stdout } = await cli.ok("graph", "--format", "dot");
  assert.match(stdout, /label="- local.command.old", fillcolor="#ffebe9"/);
  assert.match(stdout, /"local.command.fresh" -> "local.file.a";/);
  assert.doesNotMatch((await cli.ok("graph", "--no-plan")).stdout, /create|delete/);
});

Deno.test("a resource's bare name gets its address as a hint", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ page: "1" }) });
  await cli.ok("apply", "--yes");
  for (const command of [["show"], ["state", "forget"], ["plan", "--target"], ["plan", "--replace"]]) {
    assertFails(await cli.run(...command, "page"), 1, /Did you mean "local.file.page"/);
  }
});
